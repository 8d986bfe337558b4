<clickhouse>
  <query_log replace="1">
    <database>system</database>
    <engine>Engine = MergeTree PARTITION BY event_date ORDER BY event_time TTL event_date + interval 30 day</engine>
    <flush_interval_milliseconds>7500</flush_interval_milliseconds>
    <table>query_log</table>
  </query_log>
  <query_thread_log remove="1"/>
</clickhouse>
