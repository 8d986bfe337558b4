apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: gatehouse
spec:
  groups:
    - name: gatehouse
      rules:
        - alert: GatehouseResourceStalled
          expr: gatehouse_stalled_seconds > 600
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} needs help: {{ $labels.reason }}"
            description: kubectl gatehouse status says what it waits for.
        - alert: GatehouseHostsDown
          expr: gatehouse_hosts_ready < gatehouse_hosts
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has had hosts that do not serve for 15 minutes"
        - alert: GatehouseHostOutOfService
          expr: gatehouse_hosts_degraded{cause="HostOutOfService"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has a host that is out of service"
        - alert: GatehouseServerSilent
          expr: gatehouse_hosts_degraded{cause="NoAnswer"} > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has a server that is ready but does not answer"
        - alert: GatehouseMetadataLost
          expr: gatehouse_hosts_degraded{cause="MetadataLost"} > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has tables that Keeper has forgotten, so inserts fail"
        - alert: GatehouseNoKeeperSession
          expr: gatehouse_hosts_degraded{cause="NoKeeperSession"} > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has no session with Keeper, so inserts fail"
        - alert: GatehouseReadOnlyTables
          expr: gatehouse_hosts_degraded{cause="ReadOnlyTables"} > 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has read-only tables, although Keeper answers"
        - alert: GatehouseDiskFull
          expr: gatehouse_hosts_degraded{cause="DiskFull"} > 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has a full disk, so inserts fail"
        - alert: GatehouseDiskNearlyFull
          expr: gatehouse_hosts_degraded{cause="DiskNearlyFull"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has a disk with less than a tenth free"
        - alert: GatehouseReplicationLag
          expr: gatehouse_hosts_degraded{cause="ReplicationLag"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has a replica that is behind its shard"
        - alert: GatehouseRolloutStuck
          expr: gatehouse_hosts_outdated > 0 and changes(gatehouse_hosts_outdated[1h]) == 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "No host of {{ $labels.kind }}/{{ $labels.resource }} in {{ $labels.resource_namespace }} has been replaced for an hour"
        - alert: GatehouseKeeperWithoutQuorum
          expr: gatehouse_keeper_quorum == 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "The Keeper {{ $labels.resource }} in {{ $labels.resource_namespace }} has no quorum, so replicated tables are read-only"
        - alert: GatehouseKeeperAtRisk
          expr: gatehouse_keeper_members_in_quorum == floor(gatehouse_hosts / 2) + 1 and gatehouse_hosts > 2
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The Keeper {{ $labels.resource }} in {{ $labels.resource_namespace }} cannot lose another member"
        - alert: GatehouseBackupFailing
          expr: gatehouse_backup_trouble > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The backup schedule {{ $labels.schedule }} in {{ $labels.resource_namespace }} is not ready: {{ $labels.reason }}"
        - alert: GatehouseBackupOld
          expr: gatehouse_backup_age_seconds > 2 * gatehouse_backup_period_seconds
          for: 30m
          labels: {severity: critical}
          annotations:
            summary: "chi/{{ $labels.resource }} in {{ $labels.resource_namespace }} has gone two periods without a good backup"
        - alert: GatehouseBackupUnverified
          expr: gatehouse_backup_verified_age_seconds > 2 * gatehouse_backup_verify_period_seconds
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: "chi/{{ $labels.resource }} in {{ $labels.resource_namespace }} has gone two periods without a verified backup"
        - alert: GatehouseServerUnreachable
          expr: chi_clickhouse_metric_fetch_errors{fetch_type="system.metrics"} > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "The reconciler cannot read the metrics of {{ $labels.hostname }}"
        - alert: GatehouseAdmissionFailing
          expr: sum(rate(gatehouse_admission_verdicts_total{verdict="error"}[5m])) > 0
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: The webhook cannot reach a verdict, so edits are being turned away
        - alert: GatehouseAdmissionSlow
          expr: histogram_quantile(0.99, sum by (le) (rate(gatehouse_admission_duration_seconds_bucket[10m]))) > 2
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Admission takes more than two seconds, and the API server gives up after ten
