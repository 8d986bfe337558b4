#!/usr/bin/env bash
# Gives new namespaces the file systems and the network of a machine of their own. Started by boot.sh.
# usage: isolate.sh ADDRESS
set -euo pipefail

[ $PPID = 1 ] && [ -n "${NODE_STATE:-}" ] || { echo "isolate.sh runs only inside a node; use node.sh" >&2; exit 1; }
data=$NODE_STATE/data

mount --make-rprivate /
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
while IFS=: read -r _ controllers _; do
  directory=/sys/fs/cgroup/${controllers#name=}
  mkdir "$directory"
  mount -t cgroup -o "${controllers/#name=/none,name=}" cgroup "$directory"
done < <(grep -v '^0::' /proc/self/cgroup)

mkdir -p "$data"/{lib,etc,etc.work} "$NODE_STATE/logs/var"
mount -t tmpfs tmpfs /run
mount --bind "$data/lib" /var/lib
mount --bind "$NODE_STATE/logs/var" /var/log
mount -t overlay -o "lowerdir=/etc,upperdir=$data/etc,workdir=$data/etc.work" overlay /etc

# No namespace covers these settings, and the kubelet insists on its values: it gets copies.
while read -r setting value; do
  [ -e "/proc/sys/$setting" ] || continue
  copy=/run/sysctl.${setting//\//.}
  echo "$value" >"$copy"
  mount --bind "$copy" "/proc/sys/$setting"
done <<SETTINGS
kernel/keys/root_maxbytes 25000000
kernel/keys/root_maxkeys 1000000
kernel/panic 10
kernel/panic_on_oops 1
vm/overcommit_memory 1
vm/panic_on_oom 0
SETTINGS
mount --make-rshared /

# Service addresses need a default route. It leads to a bridge with nothing attached.
echo node >/proc/sys/kernel/hostname
ip link set lo up
ip link add name nowhere type bridge
ip address add "$1/24" dev nowhere
ip link set nowhere up
ip route add default dev nowhere
echo 1 >/proc/sys/net/ipv4/ip_forward
echo 1 >/proc/sys/net/bridge/bridge-nf-call-iptables
rm -f /etc/resolv.conf
echo "nameserver $1" >/etc/resolv.conf
