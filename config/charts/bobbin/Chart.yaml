apiVersion: v2
name: bobbin
description: A Kubernetes operator that runs coding agents.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
