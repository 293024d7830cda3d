apiVersion: v2
name: bobbin-tenant
description: One team's namespace for agents, with its bridges, Providers, roles and quota.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
