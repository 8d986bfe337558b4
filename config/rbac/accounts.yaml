apiVersion: v1
kind: Namespace
metadata:
  name: gatehouse-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gatehouse-webhook
  namespace: gatehouse-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gatehouse-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatehouse-webhook}
subjects:
  - {kind: ServiceAccount, name: gatehouse-webhook, namespace: gatehouse-system}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gatehouse-reconciler
  namespace: gatehouse-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gatehouse-reconciler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatehouse-reconciler}
subjects:
  - {kind: ServiceAccount, name: gatehouse-reconciler, namespace: gatehouse-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gatehouse-reconciler
  namespace: gatehouse-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gatehouse-reconciler}
subjects:
  - {kind: ServiceAccount, name: gatehouse-reconciler, namespace: gatehouse-system}
