# One address for inserts and one for queries. A template's selector narrows its Service,
# and a template without ports gets those of the hosts.
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: orders
spec:
  defaults:
    templates:
      dataVolumeClaimTemplate: data
      serviceTemplates: [writer, reader]
  configuration:
    zookeeper:
      keeper:
        name: keeper
    clusters:
      - name: main
        layout:
          replicasCount: 3
  templates:
    serviceTemplates:
      - name: writer
        generateName: "{chi}-writer"
        spec:
          selector:
            gatehouse.dev/role: primary
      - name: reader
        generateName: "{chi}-reader"
        spec:
          selector:
            gatehouse.dev/role: replica
    volumeClaimTemplates:
      - name: data
        reclaimPolicy: Retain
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 10Gi
