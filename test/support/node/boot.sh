#!/usr/bin/env bash
# The node's first process: it starts Kubernetes, and ends, with everything else, if a part of it does.
# Started by node.sh, through seal.sh.
set -euo pipefail

here=$(dirname "$0")
address=10.77.0.1 pods=10.78.0.0/16 services=10.79.0.0/16
domain=$(cat "$NODE_STATE/domain")
config=/etc/kubernetes pki=/etc/kubernetes/pki
libraries=$NODE_TOOLS/debian/usr/lib/x86_64-linux-gnu
export PATH=$NODE_TOOLS/bin:$PATH LD_LIBRARY_PATH=$libraries XTABLES_LIBDIR=$libraries/xtables
export KUBECONFIG=$config/super-admin.conf KUBECACHEDIR=/run/kubectl
unset {http,https,all}_proxy {HTTP,HTTPS,ALL}_PROXY

declare -A parts
start() {
  "$@" >"$NODE_STATE/logs/$(basename "$1").log" 2>&1 &
  parts[$!]=$(basename "$1")
}
check_parts() {
  for pid in "${!parts[@]}"; do
    kill -0 "$pid" 2>/dev/null && continue
    echo "${parts[$pid]} has ended:"
    tail -n 5 "$NODE_STATE/logs/${parts[$pid]}.log"
    exit 1
  done
}
await() {
  echo "Waiting for: $*"
  until "$@" >/dev/null 2>&1; do check_parts; sleep 0.5; done
}

bash "$here/isolate.sh" $address
rm -rf $config && mkdir -p $config
for file in "$here"/config/*; do
  sed "s|@ADDRESS@|$address|; s|@PODS@|$pods|; s|@DOMAIN@|$domain|; s|@TOOLS@|$NODE_TOOLS|" "$file" >"$config/$(basename "$file")"
done
cat >$config/kubeadm.yaml <<KUBEADM
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: $address}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: $(kubeadm version -o short)
encryptionAlgorithm: ECDSA-P256
networking: {serviceSubnet: $services, dnsDomain: $domain}
KUBEADM

start containerd --config $config/containerd.toml
start etcd --data-dir /var/lib/etcd --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
kubeadm init phase certs all --config $config/kubeadm.yaml
kubeadm init phase kubeconfig super-admin --config $config/kubeadm.yaml
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address --service-cluster-ip-range $services \
  --tls-cert-file $pki/apiserver.crt --tls-private-key-file $pki/apiserver.key --client-ca-file $pki/ca.crt \
  --service-account-issuer "https://kubernetes.default.svc.$domain" \
  --service-account-key-file $pki/sa.pub --service-account-signing-key-file $pki/sa.key \
  --kubelet-client-certificate $pki/apiserver-kubelet-client.crt --kubelet-client-key $pki/apiserver-kubelet-client.key \
  --kubelet-preferred-address-types InternalIP --authorization-mode RBAC \
  --enable-admission-plugins PodSecurity,OwnerReferencesPermissionEnforcement \
  --audit-policy-file $config/audit.yaml --audit-log-path "$NODE_STATE/logs/audit.log" --audit-log-maxsize 4096
await kubectl get --raw /readyz

start kube-controller-manager --kubeconfig $KUBECONFIG --leader-elect=false --secure-port 0 --kube-api-qps 200 --kube-api-burst 400 \
  --root-ca-file $pki/ca.crt --service-account-private-key-file $pki/sa.key --flex-volume-plugin-dir /var/lib/kubelet/flex
start kube-scheduler --kubeconfig $KUBECONFIG --leader-elect=false --secure-port 0
start kubelet --kubeconfig $KUBECONFIG --config $config/kubelet.yaml --node-ip $address
# The zeros keep kube-proxy from changing the machine's connection tracking.
start kube-proxy --kubeconfig $KUBECONFIG --proxy-mode iptables --cluster-cidr $pods --oom-score-adj 0 \
  --conntrack-max-per-core 0 --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0
start coredns -conf $config/Corefile
start "$here/provision.sh"
await kubectl wait node/node --for condition=Ready --timeout 5s
await kubectl get storageclass standard
await kubectl get serviceaccount default

touch "$NODE_STATE/data/ready"
while sleep 2; do check_parts; done
