# Codex with a skill, and with services that write titles and commit messages and transcribe audio.
# It needs the BridgeArtifacts "codex" and "openai", an image that has the agent, and a key:
#
#   kubectl create secret generic openai --from-literal=key=YOUR-KEY
apiVersion: v1
kind: ConfigMap
metadata:
  name: changelog-skill
data:
  SKILL.md: |
    ---
    name: changelog
    description: Use it when a change is visible to users.
    ---
    Add one line under "Unreleased" in CHANGELOG.md.
---
apiVersion: bobbin.dev/v1alpha1
kind: Provider
metadata:
  name: codex-with-services
spec:
  artifactRef: {name: codex}
  image: registry.example.com/agents/codex:0.177.4
  credentials: # The agent and the services share it.
  - name: model
    url: https://api.openai.com/v1
    secretKeyRef: {name: openai, key: key}
    header: Authorization
    urlVar: OPENAI_BASE_URL
    keyVar: OPENAI_API_KEY
  skills:
  - {name: changelog, configMapRef: {name: changelog-skill}}
  services:
    artifactRef: {name: openai}
    inference: {model: openai/gpt-6-luna, fallback: openai/gpt-5.6-luna}
    voice: {model: openai/gpt-transcribe}
  maxPermissionMode: auto
