package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// defaults come before the Provider's arguments, which can override them.
var defaults = []string{
	"check_for_update_on_startup=false", "analytics.enabled=false", "feedback.enabled=false",
	"features.plugins=false", "features.apps=false", "features.skill_mcp_dependency_install=false", "features.unbounded_connection_retries=false",
	"allow_login_shell=false", // A login shell's profile resets the image's PATH.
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
	if forbidsSearch(t.Options) {
		settings = append(settings, `web_search="disabled"`)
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

// forbidsSearch reports whether tools need asking about, which the model's own web search cannot do.
func forbidsSearch(o protocol.Options) bool {
	return o.PermissionMode == protocol.PermissionAcceptEdits
}

// quote makes a TOML string, whose escapes are JSON's.
func quote(text string) string { return string(agent.Encode(text)) }

func codexHome(env agent.Env) string {
	return cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex"))
}

func connect(ctx context.Context, t *agent.Thread, handle func(protocol.Message)) (rpc agent.RPC, err error) {
	// Codex's index holds absolute paths. A home that was copied to another place gets a new one, which
	// Codex builds from the sessions' files.
	home := codexHome(t.Env)
	index := filepath.Join(home, fmt.Sprintf("index-%.6x", sha256.Sum256([]byte(home))))
	if err := os.MkdirAll(index, 0o700); err != nil {
		return rpc, err
	}
	t.Env.Default(agent.Env{"CODEX_SQLITE_HOME": index})
	rpc.Child, err = t.Start(arguments(t)...)
	if err != nil {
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
