#!/usr/bin/env bash
# A one-node Kubernetes with real pods, sealed in namespaces of its own, with no route out.
# STATE is a directory for its data and logs; nodes with different ones can run side by side.
#
#   node.sh STATE up [DOMAIN]       start it afresh, with that cluster domain
#   node.sh STATE running           succeed if it is up
#   node.sh STATE import            load the image archive on standard input
#   node.sh STATE exec COMMAND...   run a command that reaches its API, pods, Services and DNS
#   node.sh STATE start COMMAND...  the same in the background, until the node goes down
#   node.sh STATE down              end all that runs in it, and keep only STATE/logs
set -euo pipefail

usage() { sed -n '2,10s/^# \?//p' "$0" >&2; exit 2; }
[ $# -ge 2 ] || usage
here=$(cd "$(dirname "$0")" && pwd)
NODE_STATE=$(realpath -m "$1")
NODE_TOOLS=$(realpath -m "$here/../../../.local/node")
export NODE_STATE NODE_TOOLS
action=$2
shift 2

fail() { echo "$*" >&2; exit 1; }

# Prints the ID of the node's first process. IDs are reused, so its environment must agree.
first_process() {
  local parent child
  parent=$(cat "$NODE_STATE/pid" 2>/dev/null) || return
  child=$(cut -d' ' -f1 "/proc/$parent/task/$parent/children" 2>/dev/null) || return
  grep -qzxF "NODE_STATE=$NODE_STATE" "/proc/$child/environ" 2>/dev/null && echo "$child"
}

inside() {
  local pid
  pid=$(first_process) || fail "No node is up in $NODE_STATE"
  nsenter --target "$pid" --net --mount --pid --uts --ipc --wdns="$PWD" \
    env KUBECONFIG=/etc/kubernetes/super-admin.conf KUBECACHEDIR=/run/kubectl PATH="$NODE_TOOLS/bin:$PATH" "$@"
}

up() {
  bash "$here/check.sh"
  if first_process >/dev/null; then fail "A node is already up in $NODE_STATE"; fi
  [ -x "$NODE_TOOLS/bin/kubelet" ] || fail "The node's programs are missing: run test/support/node/install.sh .local"
  [ -e "$NODE_STATE/domain" ] || [ -z "$(ls -A "$NODE_STATE" 2>/dev/null)" ] || fail "$NODE_STATE holds files that are not a node's"
  down
  rm -rf "$NODE_STATE/logs" && mkdir -p "$NODE_STATE"/{logs,data}
  echo "${1:-cluster.local}" >"$NODE_STATE/domain"
  setsid bash "$here/seal.sh" bash "$here/boot.sh" >"$NODE_STATE/logs/boot.log" 2>&1 </dev/null &
  local deadline=$((SECONDS + 300))
  until [ -e "$NODE_STATE/data/ready" ]; do
    if ! kill -0 $! 2>/dev/null || [ $SECONDS -gt $deadline ]; then
      down
      tail "$NODE_STATE/logs/boot.log" >&2
      fail "The node did not come up; its logs are in $NODE_STATE/logs"
    fi
    sleep 0.2
  done
}

down() {
  local pid group
  [ -e "$NODE_STATE/domain" ] || return 0
  # The kernel ends every process of a PID namespace with its first, and the mounts go with them.
  if pid=$(first_process); then kill -KILL "$pid"; fi
  [ ! -e "$NODE_STATE/cgroups" ] || while read -r group; do
    local deadline=$((SECONDS + 60))
    until [ ! -d "$group" ] || find "$group" -depth -type d -delete 2>/dev/null; do
      [ $SECONDS -lt $deadline ] || fail "Processes remain in $group"
      sleep 0.2
    done
  done <"$NODE_STATE/cgroups"
  rm -rf "$NODE_STATE"/{data,pid,cgroups}
}

case $action in
up) up "$@" ;;
running) first_process >/dev/null ;;
import) inside ctr --namespace k8s.io images import - >/dev/null ;;
exec) inside "$@" ;;
start) inside setsid --fork "$@" >"$NODE_STATE/logs/$(basename "$1").log" 2>&1 </dev/null ;;
down) down ;;
*) usage ;;
esac
