package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// defaults come before the Provider's arguments, which can override them.
var defaults = []string{
	"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false",
	"features.plugins=false", "features.apps=false", "features.unbounded_connection_retries=false",
}

func arguments(t *agent.Thread) []string {
	settings := slices.Clone(defaults)
	if url := t.Env["OPENAI_BASE_URL"]; url != "" || t.Env["OPENAI_API_KEY"] != "" {
		// The app-server's own provider reads neither variable.
		settings = append(settings, `model_provider="bobbin"`, `model_providers.bobbin.name="OpenAI API"`,
			"model_providers.bobbin.base_url="+quote(cmp.Or(url, "https://api.openai.com/v1")), `model_providers.bobbin.wire_api="responses"`)
		if t.Env["OPENAI_API_KEY"] != "" {
			settings = append(settings, `model_providers.bobbin.env_key="OPENAI_API_KEY"`)
		}
	}
	args := []string{"app-server"}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	// Codex would otherwise trust the workspace, and load its config, rules, hooks and MCP servers.
	real, _ := filepath.EvalSymlinks(t.Cwd)
	distrust := "projects={" + quote(cmp.Or(real, t.Cwd)) + `={trust_level="untrusted"}}`
	return slices.Concat(args, t.Program.Args, []string{"-c", distrust})
}

// quote makes a TOML string, whose escapes are JSON's.
func quote(text string) string { return string(agent.Encode(text)) }

func connect(ctx context.Context, t *agent.Thread, handle func(protocol.Message)) (rpc agent.RPC, err error) {
	if home := t.Env["CODEX_HOME"]; home != "" { // Codex refuses one that does not exist.
		if err := os.MkdirAll(home, 0o700); err != nil {
			return rpc, err
		}
	}
	if rpc.Child, err = t.Start(arguments(t)...); err != nil {
		return rpc, err
	}
	rpc.Serve(handle)
	_, err = rpc.Request(ctx, "initialize", agent.Object{
		"clientInfo": agent.Object{"name": "bobbin", "version": "1"}, "capabilities": agent.Object{"experimentalApi": true},
	})
	if err != nil {
		return rpc, err
	}
	return rpc, rpc.Notify("initialized", agent.Object{})
}
