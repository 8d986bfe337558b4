<clickhouse>
  <part_log replace="1">
    <database>system</database>
    <engine>Engine = MergeTree PARTITION BY event_date ORDER BY event_time TTL event_date + interval 30 day</engine>
    <flush_interval_milliseconds>7500</flush_interval_milliseconds>
    <table>part_log</table>
  </part_log>
</clickhouse>
