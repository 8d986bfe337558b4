# A template that an installation merges in, with a private load balancer and a read-only user.
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallationTemplate
metadata:
  name: standard
spec:
  defaults:
    templates:
      podTemplate: standard
      dataVolumeClaimTemplate: data
  templates:
    podTemplates:
      - name: standard
        podDistribution:
          - type: ShardAntiAffinity
        spec:
          containers:
            - name: clickhouse
              resources:
                requests: {cpu: "1", memory: 4Gi}
                limits: {memory: 4Gi}
    volumeClaimTemplates:
      - name: data
        reclaimPolicy: Retain
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 100Gi
---
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata:
  name: reports
spec:
  useTemplates:
    - name: standard
  defaults:
    templates:
      serviceTemplate: office
  configuration:
    settings:
      logger/level: information
    profiles:
      analyst/readonly: 1
      analyst/max_memory_usage: 2000000000
    users:
      analyst/k8s_secret_password: reports-passwords/analyst
      analyst/profile: analyst
      analyst/networks/ip: 10.0.0.0/8
    clusters:
      - name: main
  templates:
    serviceTemplates:
      - name: office
        spec:
          type: LoadBalancer
          externalTrafficPolicy: Local
          loadBalancerSourceRanges: [10.0.0.0/8]
