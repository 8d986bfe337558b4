#!/usr/bin/env bash
# Fails, with the reason, on a machine where the node cannot start.
set -euo pipefail

refuse() { echo "The test node cannot start here: $*." >&2; exit 1; }

[ "$(uname -sm)" = "Linux x86_64" ] || refuse "it needs Linux on x86_64, and this is $(uname -sm)"
[ "$(id -u)" = 0 ] || refuse "it needs root, to make namespaces and run containers"
for program in unshare nsenter setsid; do
  command -v $program >/dev/null || refuse "$program, of util-linux, is not installed"
done
for controller in cpu cpuacct cpuset memory devices freezer pids; do
  grep -qE "^[0-9]+:([^:]*,)?${controller}[,:]" /proc/self/cgroup || refuse "it needs cgroup v1, and no v1 hierarchy has the $controller controller"
  [ -w /sys/fs/cgroup/$controller ] || refuse "/sys/fs/cgroup/$controller is not writable"
done
grep -qw overlay /proc/filesystems || refuse "the kernel has no overlay file system (modprobe overlay)"
[ -e /proc/sys/net/bridge/bridge-nf-call-iptables ] || refuse "the kernel does not filter bridged traffic (modprobe br_netfilter)"
fault=$(unshare --net --mount --pid --uts --ipc --cgroup --fork --mount-proc true 2>&1) || refuse "it may not make namespaces ($fault)"
