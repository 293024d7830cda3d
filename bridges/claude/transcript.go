package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"bobbin.dev/bobbin/protocol/kit/agent"
)

func configDir(env agent.Env) string {
	return cmp.Or(env["CLAUDE_CONFIG_DIR"], filepath.Join(env["HOME"], ".claude"))
}

func projectsDir(env agent.Env) string { return filepath.Join(configDir(env), "projects") }

func findTranscript(env agent.Env, id string) (string, error) {
	if err := agent.CheckUUID(id); err != nil {
		return "", err
	}
	paths, _ := filepath.Glob(filepath.Join(projectsDir(env), "*", id+".jsonl"))
	if len(paths) == 0 {
		return "", agent.NotRestorable(id, os.ErrNotExist)
	}
	return paths[0], nil
}

var notInProjectName = regexp.MustCompile(`[^A-Za-z0-9]`)

// copyTranscript forks. Claude Code's own fork saves nothing until its first prompt, and so could
// not be released before one.
func (s *session) copyTranscript(from string, source agent.Source) error {
	project := notInProjectName.ReplaceAllString(s.Cwd, "-")
	to := filepath.Join(projectsDir(s.Env), project[:min(len(project), 200)], s.ID+".jsonl")
	oldID := []byte(`"sessionId":"` + source.ID)
	newID := []byte(`"sessionId":"` + s.ID)
	cut, err := agent.CopyLines(from, to, func(line []byte) ([]byte, bool) {
		last := source.Checkpoint != "" && agent.Decode[struct {
			UUID string `json:"uuid"`
		}](line).UUID == source.Checkpoint
		return bytes.ReplaceAll(line, oldID, newID), last
	})
	if err == nil && source.Checkpoint != "" && !cut {
		return errors.Join(fmt.Errorf("session %s has no message %s to fork from", source.ID, source.Checkpoint), os.Remove(to))
	}
	return err
}
