#!/usr/bin/env bash
# Installs the programs of the node into DIR/node, from conda-forge and Debian.
# usage: install.sh DIR
set -euo pipefail

tools=$1/node
conda=(kubernetes-{server,client,node}=1.34.3 etcd=3.4.16 coredns=1.8.4 cni-plugins=1.3.0 runc=1.4.1)

mkdir -p "$tools/bin"
bash "$(dirname "$0")/debian.sh" "$tools/debian" containerd busybox-static iptables &
if [ "$(cat "$tools/conda/packages" 2>/dev/null)" != "${conda[*]}" ]; then
  command -v micromamba >/dev/null || { echo "The node's programs come from conda-forge, and micromamba is not installed" >&2; exit 1; }
  echo "Installing from conda-forge: ${conda[*]}" >&2
  rm -rf "$tools/conda"
  micromamba create -y -q -p "$tools/conda" -c conda-forge "${conda[@]}" >&2
  echo "${conda[*]}" >"$tools/conda/packages"
fi
wait $!

link() { [ "$tools/bin/$2" -ef "$tools/$1" ] || ln -sfn "../$1" "$tools/bin/$2"; }
for name in etcd coredns runc kubeadm kubectl kubelet kube-{apiserver,controller-manager,scheduler,proxy}; do link "conda/bin/$name" "$name"; done
for name in containerd containerd-shim-runc-v2 ctr; do link "debian/usr/bin/$name" "$name"; done
for name in ip{,6}tables{,-save,-restore}; do link debian/usr/sbin/xtables-nft-multi "$name"; done
link debian/bin/busybox ip
