#!/usr/bin/env bash
# The node's default storage class: each new claim gets an empty directory. Started by boot.sh.
# A directory has no size, so every volume claims to be larger than any request.
set -euo pipefail

kubectl create -f - <<CLASS
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: test.gatehouse.dev/directory
allowVolumeExpansion: true
CLASS

provision() {
  local uid=$1 namespace=$2 name=$3 directory=/var/lib/volumes/$1
  [ -d "$directory" ] && return
  install -d -m 777 "$directory"
  kubectl create --validate=false -f - <<VOLUME || rmdir "$directory"
apiVersion: v1
kind: PersistentVolume
metadata: {name: pvc-$uid}
spec:
  storageClassName: standard
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Ti}
  claimRef: {namespace: "$namespace", name: "$name", uid: "$uid"}
  hostPath: {path: $directory}
VOLUME
}

# The API server ends a watch now and then.
while sleep 0.2; do
  while read -r uid namespace name class; do
    if [ "$class" = standard ]; then provision "$uid" "$namespace" "$name"; fi
  done < <(kubectl get pvc --all-namespaces --watch \
    -o 'jsonpath={.metadata.uid} {.metadata.namespace} {.metadata.name} {.spec.storageClassName}{"\n"}')
done
