# Installs Gatehouse into gatehouse-system. cert-manager must be there already.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd/clickhouse-keeper.altinity.com_clickhousekeeperinstallations.yaml
  - crd/clickhouse.altinity.com_clickhouseinstallations.yaml
  - crd/clickhouse.altinity.com_clickhouseinstallationtemplates.yaml
  - crd/clickhouse.altinity.com_clickhouseoperatorconfigurations.yaml
  - rbac/accounts.yaml
  - rbac/reconciler.yaml
  - rbac/webhook.yaml
  - deploy/certificate.yaml
  - deploy/reconciler.yaml
  - deploy/webhook.yaml
  - webhook/manifests.yaml
patches:
  - target: {group: admissionregistration.k8s.io}
    patch: |-
      - op: add
        path: /metadata/annotations
        value: {cert-manager.io/inject-ca-from: gatehouse-system/gatehouse-webhook}
