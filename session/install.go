package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/semver"

	"bobbin.dev/bobbin/bridgepod/stream"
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

func (p *Pod) askInstallation(why string) {
	params := protocol.InstallationStatusParams{MaintenanceParams: p.maintenanceParams(), CheckUpdates: new(p.config.Update && why != requirementRewind)}
	if why == requirementRewind {
		params.Requirement = why
	}
	p.ask(protocol.MethodInstallationStatus, why, params)
}

func (p *Pod) installAnswered(c *call, result jsontext.Value, rejection *protocol.Error) {
	if c.Method == protocol.MethodInstallationRun {
		p.runInstaller(result, rejection)
		return
	}
	status, err := decode[protocol.InstallationStatusResult](result, rejection)
	if err == nil {
		p.noteInstallation(status, c.Subject == requirementRewind)
	}
	needed := err != nil || !status.Installed || status.VersionUnsupported
	switch {
	case c.Subject == checkAfter && err == nil:
		if failed := unverified(p.state.Installing.Verification, status); failed != "" {
			p.installFailed(failed)
			return
		}
		p.state.Stage, p.state.ProbedAt = stageSkills, p.now.Add(-probeEvery)
	case c.Subject != checkBefore && c.Subject != checkAfter:
	case err != nil:
		p.state.Installing.Needed = true
		p.installFailed("the bridge did not say how its agent is installed: " + err.Error())
	case status.InstallAction != nil && (needed || p.config.Update && status.NeedsUpdate):
		p.state.Installing.Needed = needed
		p.ask(protocol.MethodInstallationRun, "", protocol.InstallationRunParams{MaintenanceParams: p.maintenanceParams(), Action: status.InstallAction.Kind})
	default:
		p.state.Stage = stageSkills
	}
}

func (p *Pod) noteInstallation(status protocol.InstallationStatusResult, ofRequirement bool) {
	// A Load shares the old value.
	installed := *cmp.Or(p.state.Bridge.Installation, &Installation{})
	if ofRequirement {
		if installed.Unmet = nil; status.VersionUnsupported {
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
	p.state.Bridge.Installation = &installed
}

func (p *Pod) runInstaller(result jsontext.Value, rejection *protocol.Error) {
	switch run, err := decode[protocol.InstallationRunResult](result, rejection); {
	case err != nil:
		p.installFailed(err.Error())
	case !run.Available || run.Command == nil || run.Verification == nil:
		p.installFailed(cmp.Or(run.Message, "the bridge gave no command"))
	default:
		p.state.Installing.Verification = *run.Verification
		p.runOwnTask(taskInstall, stream.Task{Install: append([]string{run.Command.Command}, run.Command.Args...)})
	}
}

// installFailed lets an agent that only missed an update go on as it is.
func (p *Pod) installFailed(cause string) {
	if p.state.Stage = stageSkills; p.state.Installing.Needed {
		p.refuse(ReasonInstallFailed, "installing the agent: "+cause)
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
