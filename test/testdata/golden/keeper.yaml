# A Keeper with TLS beside a custom plain port.
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata:
  name: keeper
spec:
  defaults:
    templates: {dataVolumeClaimTemplate: data}
  configuration:
    settings:
      keeper_server/tcp_port: 9181
      keeper_server/coordination_settings/raft_logs_level: warning
    clusters:
      - name: main
        secure: "yes"
  templates:
    volumeClaimTemplates:
      - name: data
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
