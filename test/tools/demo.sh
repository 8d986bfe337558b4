#!/usr/bin/env bash
# The script of make demo, which provides the cluster and kubectl.
set -euo pipefail

say() { printf '\n== %s\n' "$*"; }
show() { printf '$ %s\n' "$*"; "$@" 2>&1; }

say "A manifest with three mistakes is refused at once."
if show kubectl apply -f test/testdata/demo-mistakes.yaml; then
  echo "It should have been refused." >&2
  exit 1
fi

say "A Keeper and a ClickHouse installation are accepted."
show kubectl apply -f config/samples/quickstart.yaml
for pod in chk-keeper-main-0-{0,1,2}-0 chi-analytics-main-{0,1}-{0,1}-0; do
  kubectl wait --for=create --timeout=60s "pod/$pod" >/dev/null
done
kubectl wait --for=jsonpath='{.status.hostsWaiting[3].for}=a node' --timeout=60s chi/analytics >/dev/null

say "The reconciler has made their objects."
show kubectl get statefulsets,services,persistentvolumeclaims,poddisruptionbudgets,configmaps,secrets

say "A server-side dry run previews an update."
show kubectl patch chi analytics --dry-run=server --type=merge -p '{"spec":{"configuration":{"settings":{"mark_cache_size":1000000000}}}}'

say "This control plane has no node, so no pod starts, and status says so."
show kubectl gatehouse status analytics

say "Done. Stopping everything."
