#!/usr/bin/env bash
# Links etcd, kube-apiserver, kube-controller-manager and kubectl into DIR/assets. Each comes from
# $KUBEBUILDER_ASSETS, else from conda-forge if micromamba is there, else from setup-envtest.
# usage: install.sh DIR
set -euo pipefail

kubernetes=1.34.3 etcd=3.4.16
envtest_kubernetes=1.34.1 setup_envtest=v0.25.3
local=$1
conda=$local/kubernetes-$kubernetes
envtest=$local/envtest-$envtest_kubernetes
built=$local/controller-manager-$kubernetes

from_conda() {
  [ -f "$conda/complete" ] && return
  command -v micromamba >/dev/null || return
  echo "Installing Kubernetes $kubernetes from conda-forge" >&2
  rm -rf "$conda"
  micromamba create -y -q -p "$conda" -c conda-forge \
    "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" "etcd=$etcd" >&2 && touch "$conda/complete"
}

from_envtest() {
  [ -e "$envtest/current" ] && return
  echo "Installing Kubernetes $envtest_kubernetes with setup-envtest" >&2
  path=$(go run "sigs.k8s.io/controller-runtime/tools/setup-envtest@$setup_envtest" use "$envtest_kubernetes" --bin-dir "$envtest" -p path)
  ln -sfn "$path" "$envtest/current"
}

# setup-envtest has no controller manager. Kubernetes' module pins its own libraries to v0.0.0,
# so it builds only inside a module that replaces each of them.
from_source() {
  [ -x "$built/kube-controller-manager" ] && return
  echo "Building kube-controller-manager $kubernetes, which takes some minutes" >&2
  rm -rf "$built" && mkdir -p "$built" && cd "$built"
  go mod init controller-manager
  modfile=$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@v$kubernetes")
  awk -v version="v0.${kubernetes#*.}" '$3 ~ /staging/ { print "replace", $1, "=>", $1, version }' "$modfile" >>go.mod
  go mod edit -require "k8s.io/kubernetes@v$kubernetes"
  go build -mod=mod -o . k8s.io/kubernetes/cmd/kube-controller-manager
}

mkdir -p "$local/assets"
for binary in etcd kube-apiserver kubectl kube-controller-manager; do
  if [ -n "${KUBEBUILDER_ASSETS:-}" ] && [ -x "$KUBEBUILDER_ASSETS/$binary" ]; then
    directory=$(cd "$KUBEBUILDER_ASSETS" && pwd -P)
  elif [ ! -e "$envtest/current" ] && from_conda; then
    directory=$conda/bin
  elif [ $binary = kube-controller-manager ]; then
    (from_source)
    directory=$built
  else
    from_envtest
    directory=$envtest/current
  fi
  [ "$directory/$binary" -ef "$local/assets/$binary" ] || ln -sfn "$directory/$binary" "$local/assets/$binary"
done
