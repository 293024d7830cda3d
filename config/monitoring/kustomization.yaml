# For clusters with the Prometheus Operator and Grafana's dashboard sidecar.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: bobbin-system
resources: [service_monitor.yaml, rules.yaml]
configMapGenerator:
- name: bobbin-dashboard
  files: [bobbin.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    labels: {grafana_dashboard: "1"}
