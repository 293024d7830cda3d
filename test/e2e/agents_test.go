//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/hack/image"
	"bobbin.dev/bobbin/test/harness"
)

const modelKey = "the-scripted-models-key"

// scriptedModel takes an image and a key.
const scriptedModel = `
apiVersion: v1
kind: Pod
metadata: {name: model, labels: {app: model}}
spec:
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: model
    image: %s
    command: [/model, -listen=:8000, -key=%s]
    readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 1}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: model}
spec:
  selector: {app: model}
  ports: [{port: 8000}]
`

// agentProvider takes an image. Only the sidecar has the model's key.
const agentProvider = `
image: %s
pool: {minPods: 0}
timeouts: {turnStart: 10m}
network:
  denyPublic: true
  egress: [{to: [{podSelector: {matchLabels: {app: model}}}]}]
credentials:
- {name: model, url: "http://model:8000/v1", secretKeyRef: {name: model, key: key}, urlVar: OPENAI_BASE_URL, keyVar: OPENAI_API_KEY}
`

const openCode = `
bridgeOptions:
  acpLaunchSpec: {command: opencode, args: [acp, --pure]}
env:
- {name: OPENCODE_DISABLE_MODELS_FETCH, value: "1"}
- {name: OPENCODE_DISABLE_DEFAULT_PLUGINS, value: "1"}
- {name: OPENCODE_DISABLE_LSP_DOWNLOAD, value: "1"}
- name: OPENCODE_CONFIG_CONTENT
  value: >-
    {"model": "scripted/model", "enabled_providers": ["scripted"],
    "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "models": {"model": {}},
    "options": {"baseURL": "{env:OPENAI_BASE_URL}", "apiKey": "{env:OPENAI_API_KEY}"}}}}
`

var _ = DescribeTable("A real agent asks, runs a command and answers, without seeing the model's key", func(agent, bridge, spec string) {
	t := newTeam()
	model := bobbin.pushImage("model", image.Files{"/model": bobbin.read(filepath.Join(bobbin.Dir, "model"))})
	t.Kubectl(fmt.Sprintf(scriptedModel, model, modelKey), "apply", "--filename=-")
	DeferCleanup(func() { t.Kubectl("", "delete", "pod/model", "--wait=false") })
	t.Secret("model", map[string]string{"key": modelKey})
	t.firstParty(bridge, fmt.Sprintf(agentProvider, bobbin.pushAgent(agent))+spec)
	t.Kubectl("", "wait", "--for=condition=Ready", "pod/model", "--timeout", patience.String())

	t.Thread("work", bridge, "", "[[run touch made && echo $((6*7)) $OPENAI_API_KEY]]")
	Eventually(func() []string {
		status := t.Status("work")
		Expect(harness.Turns(status)).NotTo(ContainElement(ContainSubstring("Failed")), "%+v", status.Turns)
		return status.Interactions
	}, 2*patience).ShouldNot(BeEmpty())
	t.Answer("work", "decision: allow_once")
	status := t.Ready("work")
	Expect(status.LastMessage).To(ContainSubstring("42 bobbin-proxy-adds-the-key"))
	Expect(status.Usage.TotalTokens).To(BeNumerically(">", 0))
},
	Entry("OpenCode, over ACP", "opencode", "acp", openCode),
	Entry("Codex", "codex", "codex", ""),
)
