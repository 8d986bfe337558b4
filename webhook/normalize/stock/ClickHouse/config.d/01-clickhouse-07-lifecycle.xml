<clickhouse>
  <!-- The server listens, and so its pod is ready, only once its tables are loaded. -->
  <async_load_databases>0</async_load_databases>
  <!-- This outlasts the 30 seconds of an idle connection, with one of which the server would not shut tables down. -->
  <shutdown_wait_unfinished>45</shutdown_wait_unfinished>
  <shutdown_wait_unfinished_queries>1</shutdown_wait_unfinished_queries>
</clickhouse>
