# Two shards of two replicas, coordinated by a Keeper of three.
apiVersion: v1
kind: Secret
metadata:
  name: analytics-passwords
stringData:
  app: change-me
---
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata:
  name: keeper
spec:
  defaults:
    templates:
      dataVolumeClaimTemplate: data
  configuration:
    clusters:
      - name: main
        layout:
          replicasCount: 3
  templates:
    volumeClaimTemplates:
      - name: data
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 1Gi
---
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: analytics
spec:
  defaults:
    templates:
      dataVolumeClaimTemplate: data
  configuration:
    zookeeper:
      keeper:
        name: keeper
    users:
      app/password:
        valueFrom:
          secretKeyRef: {name: analytics-passwords, key: app}
      app/networks/ip: 10.0.0.0/8
    clusters:
      - name: main
        secret:
          auto: true
        layout:
          shardsCount: 2
          replicasCount: 2
  templates:
    volumeClaimTemplates:
      - name: data
        reclaimPolicy: Retain
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 10Gi
