# Values that are easily damaged on their way to the server, and every source of a password.
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: values
spec:
  configuration:
    settings:
      max_server_memory_usage_to_ram_ratio: 0.999
      max_table_size_to_drop: 9007199254740993
      macros:
        team: Données & <Qualité> "数据"
        token:
          valueFrom:
            secretKeyRef: {name: tokens, key: macro}
      query_log: _removed_
    profiles:
      default/log_comment: R&D <team>
      default/totals_auto_threshold: 0.001
      analyst/readonly: true
      analyst/log_queries: "no"
      analyst/max_memory_usage: 2Gi
      analyst/constraints/max_threads/max: 4
    quotas:
      small/interval/duration: 3600
      small/interval/queries: 100
    users:
      etl/password: a&b<c>"d
      etl/networks/ip: [10.0.0.0/8, 127.0.0.1]
      etl/grants/query: [GRANT SELECT ON db.*, GRANT INSERT ON db.*]
      mysql/password_double_sha1_hex: 0123456789ABCDEF0123456789ABCDEF01234567
      mysql/networks/host_regexp: ""
      analyst/k8s_secret_password: passwords/analyst
      analyst/profile: analyst
      analyst/quota: small
    files:
      users.d/guest.xml: |
        <clickhouse><users><guest><no_password/><profile>readonly</profile></guest></users></clickhouse>
      server.crt:
        valueFrom:
          secretKeyRef: {name: tls, key: tls.crt}
