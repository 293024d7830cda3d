package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/semver"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/conversation"
	"bobbin.dev/bobbin/protocol"
)

// Why the installation's status is asked for.
const (
	checkOnly         = "only"
	checkBefore       = "before"
	checkAfter        = "after"
	requirementRewind = "thread_rewind"
)

// Installation says how the agent is installed.
type Installation struct {
	Source        string   `json:"source"`
	Version       string   `json:"version,omitzero"`
	LatestVersion string   `json:"latestVersion,omitzero"`
	Unsupported   bool     `json:"unsupported,omitzero"`
	Unmet         []string `json:"unmet,omitzero"`
	Action        string   `json:"action,omitzero"`
}

// installing is an install or an update that has begun.
type installing struct {
	// Needed says that the agent cannot work without it.
	Needed       bool                         `json:"needed,omitzero"`
	Verification protocol.InstallVerification `json:"verification,omitzero"`
}

func (c *Claim) askInstallation(why string) {
	params := protocol.InstallationStatusParams{MaintenanceParams: c.maintenanceParams(), CheckUpdates: new(c.config.Update && why != requirementRewind)}
	if why == requirementRewind {
		params.Requirement = why
	}
	c.ask(protocol.MethodInstallationStatus, why, params)
}

func (c *Claim) installAnswered(pending *call, result jsontext.Value, rejection *protocol.Error) {
	if pending.Method == protocol.MethodInstallationRun {
		c.runInstaller(result, rejection)
		return
	}
	status, err := decode[protocol.InstallationStatusResult](result, rejection)
	if err == nil {
		c.noteInstallation(status, pending.Subject == requirementRewind)
	}
	needed := err != nil || !status.Installed || status.VersionUnsupported
	switch {
	case pending.Subject == checkAfter && err == nil:
		if failed := unverified(c.state.Installing.Verification, status); failed != "" {
			c.installFailed(failed)
			return
		}
		c.state.Stage = stageSkills
		c.state.ProbedAt = c.now.Add(-probeEvery)
	case pending.Subject != checkBefore && pending.Subject != checkAfter:
	case err != nil:
		c.state.Installing.Needed = true
		c.installFailed("the bridge did not say how its agent is installed: " + err.Error())
	case status.InstallAction != nil && (needed || c.config.Update && status.NeedsUpdate):
		c.state.Installing.Needed = needed
		c.ask(protocol.MethodInstallationRun, "", protocol.InstallationRunParams{MaintenanceParams: c.maintenanceParams(), Action: status.InstallAction.Kind})
	default:
		c.state.Stage = stageSkills
	}
}

func (c *Claim) noteInstallation(status protocol.InstallationStatusResult, ofRequirement bool) {
	// A Load shares the old value.
	installed := *cmp.Or(c.state.Bridge.Installation, &Installation{})
	if ofRequirement {
		installed.Unmet = nil
		if status.VersionUnsupported {
			installed.Unmet = []string{requirementRewind}
		}
	} else {
		installed = Installation{
			Source: headline(status.InstallSource), Version: headline(string(status.CurrentVersion)), LatestVersion: headline(string(status.LatestVersion)),
			Unsupported: status.VersionUnsupported, Unmet: installed.Unmet,
		}
		if status.InstallAction != nil {
			installed.Action = headline(status.InstallAction.Command)
		}
	}
	c.state.Bridge.Installation = &installed
}

func (c *Claim) runInstaller(result jsontext.Value, rejection *protocol.Error) {
	switch run, err := decode[protocol.InstallationRunResult](result, rejection); {
	case err != nil:
		c.installFailed(err.Error())
	case !run.Available || run.Command == nil || run.Verification == nil:
		c.installFailed(cmp.Or(run.Message, "the bridge gave no command"))
	default:
		c.state.Installing.Verification = *run.Verification
		c.runOwnTask(taskInstall, stream.Task{Install: append([]string{run.Command.Command}, run.Command.Args...)})
	}
}

// installFailed lets an agent that only missed an update go on as it is.
func (c *Claim) installFailed(cause string) {
	c.state.Stage = stageSkills
	if c.state.Installing.Needed {
		c.refuse(conversation.ReasonInstallFailed, "installing the agent: "+cause)
	}
}

// unverified says how an installation falls short of what its command promised, if it does.
func unverified(promise protocol.InstallVerification, status protocol.InstallationStatusResult) string {
	version := string(status.CurrentVersion)
	canonical := func(version string) string { return "v" + strings.TrimPrefix(version, "v") }
	switch {
	case !status.Installed:
		return "the command succeeded, but the agent is still missing"
	case promise.Kind == "version_changed" && version == promise.PreviousVersion:
		return "the command succeeded, but the version is still " + version
	case promise.Kind == "version_at_least" && semver.Compare(canonical(version), canonical(promise.Version)) < 0:
		return fmt.Sprintf("the command succeeded, but the version is %s and not at least %s", version, promise.Version)
	}
	return ""
}
