package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// geminiPolicy outranks every other policy, and the approval mode. Without a pattern, its rule would
// give way for commands that Gemini CLI takes for harmless.
const geminiPolicy = `[[rule]]
argsPattern = "."
toolName = ["run_shell_command", "write_file", "replace", "web_fetch", "google_web_search"]
decision = "ask_user"
priority = 500

[[rule]]
mcpName = "` + agent.ToolServer + `"
toolName = "*"
decision = "allow"
priority = 500
`

func prepareGemini(s *session, args []string) ([]string, error) {
	// Trust lets the repository's settings, hooks and .env act. But without it Gemini CLI connects to
	// no MCP server, so it is given for the sake of tools, and only where there is nothing to load.
	trusted := len(s.DynamicTools) > 0
	if found := geminiSettingsIn(s.Cwd); trusted && found != "" {
		trusted = false
		s.Emit(kit.Warning("Gemini CLI runs without the Provider's tools", "It takes tools only in a folder that it trusts, and this one has "+found+"."))
	}
	s.Env["GEMINI_CLI_TRUST_WORKSPACE"] = strconv.FormatBool(trusted)
	if !trusted {
		s.preamble = s.Instructions("GEMINI.md")
	}
	s.Env.Default(agent.Env{"GEMINI_CLI_NO_RELAUNCH": "true"})
	for _, root := range s.SkillRoots() {
		args = append(args, "--include-directories", root)
	}
	policy, err := s.WriteScratch("ask.toml", []byte(geminiPolicy))
	return append(args, "--admin-policy", policy), err
}

func geminiSettingsIn(dir string) string {
	for _, name := range []string{".gemini", ".agents", ".env"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return name
		}
	}
	return ""
}

// copyGeminiSession puts a copy of a chat's file among those of the new workspace. Gemini CLI keeps a
// folder for each workspace, and finds it by the .project_root in it.
func copyGeminiSession(_ context.Context, s *session, source string) (string, error) {
	projects := filepath.Join(cmp.Or(s.Env["GEMINI_CLI_HOME"], s.Env["HOME"]), ".gemini", "tmp")
	prefix, _, _ := strings.Cut(source, "-")
	paths, _ := filepath.Glob(filepath.Join(projects, "*", "chats", "session-*-"+prefix+".jsonl"))
	var chat []byte
	var name string
	for _, path := range slices.Backward(paths) { // Loading a chat can leave a second, empty file.
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(source)) && len(content) > len(chat) {
			chat, name = content, filepath.Base(path)
		}
	}
	if chat == nil {
		return "", agent.NotRestorable(source, os.ErrNotExist)
	}
	id := uuid.NewString()
	project := filepath.Join(projects, id)
	name = strings.TrimSuffix(name, prefix+".jsonl") + id[:8] + ".jsonl"
	return id, errors.Join(
		os.MkdirAll(filepath.Join(project, "chats"), 0o700),
		os.WriteFile(filepath.Join(project, ".project_root"), []byte(s.Cwd), 0o600),
		os.WriteFile(filepath.Join(project, "chats", name), bytes.ReplaceAll(chat, []byte(source), []byte(id)), 0o600))
}
