#!/usr/bin/env bash
# The script of make try. It takes the packaged chart, and a directory of its own.
set -euo pipefail
chart=$1 home=$2

say() { printf '\n== %s\n' "$*"; }
show() { printf '$ %s\n' "$*"; "$@"; }

say "Starting a local cluster"
bash test/support/cluster.sh "$home/try" up

# The sealed node can only be reached from within, so both tools go through the same script on either cluster.
mkdir -p "$home/bin"
for tool in kubectl helm; do
  printf '#!/usr/bin/env bash\nexec bash %q %q exec %s "$@"\n' "$PWD/test/support/cluster.sh" "$home/try" $tool >"$home/bin/$tool"
  chmod +x "$home/bin/$tool"
done
export PATH=$home/bin:$PATH

say "Installing Gatehouse"
tag=$(bash test/support/cluster.sh "$home/try" exec printenv E2E_WEBHOOK_IMAGE | cut -d: -f2)
helm upgrade --install gatehouse "$chart" --namespace gatehouse-system --create-namespace --wait \
  --set-string "webhook.image.tag=$tag,reconciler.image.tag=$tag" >/dev/null

say "Starting a Keeper of three members, and two shards of two replicas"
# The API server learns of the webhook's pods a moment after they are ready.
for _ in {1..30}; do
  kubectl apply --dry-run=server -f config/samples/quickstart.yaml >/dev/null 2>&1 && break || sleep 1
done
if [ "$(cat "$home/try.build/provider")" = node ]; then
  kubectl apply --namespace gatehouse-system -f test/support/chdb/template.yaml >/dev/null
fi
show kubectl apply -f config/samples/quickstart.yaml
deadline=$((SECONDS + 900))
until kubectl wait --for condition=Ready --timeout 15s chk/keeper chi/analytics >/dev/null 2>&1; do
  kubectl gatehouse status || true
  if [ $SECONDS -gt $deadline ]; then
    kubectl gatehouse status chk/keeper || true
    kubectl gatehouse status chi/analytics || true
    echo "They are not ready after 15 minutes. The cluster stays up; make try-down removes it." >&2
    exit 1
  fi
done
show kubectl gatehouse status analytics

say "Asking every host its name"
query="SELECT hostName() AS host, version() FROM clusterAllReplicas(main, system.one) ORDER BY host"
echo "\$ kubectl gatehouse sql analytics \"$query\""
kubectl gatehouse sql analytics "$query" </dev/null

say "It is running. To go on:"
cat <<EOF
export PATH=$(printf %q "$home/bin"):\$PATH    # a kubectl for this cluster alone
kubectl gatehouse sql analytics    # a prompt
less docs/tutorial.md
make try-down    # removes the cluster with its data
EOF
