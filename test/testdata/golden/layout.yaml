# Inheritance, placement, ports and a Service at each level.
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: layout
  labels: {team: data}
  annotations: {meta.helm.sh/release-name: never-copied}
spec:
  defaults:
    replicasUseFQDN: "yes"
    templates:
      podTemplate: spread
      dataVolumeClaimTemplate: data
      clusterServiceTemplate: plain
  configuration:
    zookeeper:
      nodes: [{host: 127.0.0.1, port: 1}]
      session_timeout_ms: 30000
    settings:
      max_connections: 100
    clusters:
      - name: main
        secret: {auto: true}
        layout:
          shards:
            - name: big
              weight: 2
              settings: {max_connections: 200}
              templates: {shardServiceTemplate: plain, logVolumeClaimTemplate: logs}
              replicas:
                - {}
                - {name: odd, tcpPort: 9100}
  templates:
    podTemplates:
      - name: spread
        zone: {values: [east]}
        podDistribution:
          - type: CircularReplication
        metadata:
          labels: {host: "{host}"}
        spec:
          containers:
            - {name: clickhouse, image: "clickhouse/clickhouse-server:25.8"}
    serviceTemplates:
      - name: plain
    volumeClaimTemplates:
      - name: data
        reclaimPolicy: Retain
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}
      - name: logs
        provisioner: Operator
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
