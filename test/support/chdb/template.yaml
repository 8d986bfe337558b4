# chDB cannot reload, so its engine starts again at each change of its files. With this, a rolling
# restart leaves the hosts' priorities alone, and so does not take the other replicas down.
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallationTemplate
metadata: {name: chdb}
spec:
  templating: {policy: auto}
  reconcile:
    host:
      wait: {exclude: "no"}
