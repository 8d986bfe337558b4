apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: minimal
