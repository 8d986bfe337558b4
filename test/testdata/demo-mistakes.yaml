apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: analytics
spec:
  defaults:
    templates:
      dataVolumeClaimTemplate: dat
  configuration:
    clusters:
      - name: main
        layout:
          shardCount: 2
  templates:
    volumeClaimTemplates:
      - name: data
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 10GB
