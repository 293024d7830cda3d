# What "make demo" applies: the real OpenCode fixes a failing test, and a scripted server stands in
# for its model. The demo fills in the two example URLs. The dev cluster has the BridgeArtifact "acp".
apiVersion: v1
kind: Secret
metadata:
  name: scripted-model
stringData:
  key: scripted-model-key
---
apiVersion: bobbin.dev/v1alpha1
kind: Provider
metadata:
  name: demo
spec:
  artifactRef: {name: acp}
  image: registry.example.com/agents/opencode:1.19.5
  bridgeOptions:
    acpLaunchSpec:
      displayName: OpenCode
      command: opencode
      args: [acp, --pure]
      env:
        OPENCODE_DISABLE_MODELS_FETCH: "1"
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
        OPENCODE_CONFIG_CONTENT: |
          {
            "model": "scripted/model",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": {
              "npm": "@ai-sdk/openai-compatible",
              "models": {"model": {"limit": {"context": 200000, "output": 8000}}},
              "options": {"baseURL": "{env:MODEL_URL}", "apiKey": "{env:MODEL_KEY}"}
            }}
          }
  credentials: # The agent gets a dummy key, and the sidecar's proxy adds the real one.
  - name: model
    url: https://model.example.com/v1
    secretKeyRef: {name: scripted-model, key: key}
    urlVar: MODEL_URL
    keyVar: MODEL_KEY
  maxPermissionMode: auto
  offers: {planMode: true, compaction: true}
  pool: {threadsPerPod: 1, minPods: 0, maxPods: 4}
---
apiVersion: bobbin.dev/v1alpha1
kind: Thread
metadata:
  name: fix-test
spec:
  providerRef: {name: demo}
  permissionMode: auto
  workspace:
    git: {url: "https://git.example.com/shop.git", ref: main}
  turns:
  - name: fix
    prompt: A test of the cart is failing. Find out why, and fix it.
