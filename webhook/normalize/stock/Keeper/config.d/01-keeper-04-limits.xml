<clickhouse>
  <keeper_server>
    <http_control>
      <!-- Without a list of handlers, this port also lets anyone read and change every node. -->
      <handlers>
        <rule>
          <handler>
            <type>ready</type>
          </handler>
        </rule>
      </handlers>
    </http_control>
  </keeper_server>
  <logger>
    <count>3</count>
    <size>100M</size>
  </logger>
</clickhouse>
