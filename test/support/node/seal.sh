#!/usr/bin/env bash
# Runs a command as the first process of new namespaces. Its cgroups lie under the caller's,
# so that the node and its pods stay within the caller's limits. Started by node.sh.
set -euo pipefail

name=gatehouse-node-$(cksum <<<"$NODE_STATE" | cut -d' ' -f1)
memberships=$(grep -v '^0::' /proc/self/cgroup)
while IFS=: read -r _ controllers path; do
  parent=/sys/fs/cgroup/${controllers#name=}${path%/}
  mkdir -p "$parent/$name"
  echo "$parent/$name" >>"$NODE_STATE/cgroups"
  # A new cpuset has no processors and no memory, and takes no process until it has.
  if [ "$controllers" = cpuset ]; then
    for file in cpuset.cpus cpuset.mems; do cat "$parent/$file" >"$parent/$name/$file"; done
  fi
  echo $$ >"$parent/$name/cgroup.procs"
done <<<"$memberships"

echo $$ >"$NODE_STATE/pid"
exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc "$@"
