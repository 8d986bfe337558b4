apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
authorization: {mode: AlwaysAllow}
clusterDNS: ["@ADDRESS@"]
clusterDomain: "@DOMAIN@"
resolvConf: ""
cgroupDriver: cgroupfs
volumePluginDir: /var/lib/kubelet/flex
# The machine is somebody else's: its swap and its full disk must not stop pods, and no image can be pulled again.
failSwapOn: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100
oomScoreAdj: 0
featureGates:
  # Tolerates limits and settings that it may not change.
  KubeletInUserNamespace: true
