apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cgroupDriver: cgroupfs
clusterDNS: [192.168.77.1]
clusterDomain: cluster.local
# Nothing outside the guest's network namespace can reach this port.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
# Emulation is slow.
runtimeRequestTimeout: 10m
serializeImagePulls: false
crashLoopBackOff: {maxContainerRestartPeriod: 5s}
featureGates: {KubeletCrashLoopBackOffMax: true}
# Notices soon that a pod has overfilled a volume.
volumeStatsAggPeriod: 3s
