package agent

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/mod/semver"

	"bobbin.dev/bobbin/protocol"
)

// Outside lends f a Thread that is not a session, with the agent's real home and a scratch workspace.
// It is for a request about a stored session, and has the options of the latest session that was opened.
func (h *Host) Outside(ctx context.Context, f func(context.Context, *Thread) error) error {
	return h.lend(ctx, *cmp.Or(h.latest.Load(), &protocol.Options{}), f)
}

func (h *Host) lend(ctx context.Context, options protocol.Options, f func(context.Context, *Thread) error) error {
	program, err := h.dialect.Program(options.ProviderOptions)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	t, err := newThread(ctx, nil, program, protocol.Build{Options: options})
	if err != nil {
		return err
	}
	defer t.release()
	t.Cwd = t.Scratch
	return f(ctx, t)
}

// probe lends f a Thread that is not a session, with a scratch home and workspace.
func (h *Host) probe(ctx context.Context, providerOptions map[string]jsontext.Value, env map[string]string, f func(context.Context, *Thread) error) error {
	options := protocol.Options{ProviderOptions: providerOptions, EnvVars: env}
	h.latest.CompareAndSwap(nil, &options)
	return h.lend(ctx, options, func(ctx context.Context, t *Thread) error {
		t.Env.moveHome(t.Scratch)
		return f(ctx, t)
	})
}

func (h *Host) listModels(ctx context.Context, p protocol.ModelListParams) (result protocol.ModelListResult, err error) {
	var listed protocol.Models
	err = h.probe(ctx, p.ProviderOptions, p.EnvVars, func(ctx context.Context, t *Thread) (err error) {
		listed, err = h.dialect.Models(ctx, t)
		return err
	})
	for _, model := range listed {
		if model.Model != model.ID && slices.ContainsFunc(listed, func(other protocol.Model) bool { return other.ID == model.Model }) {
			result.SelectedOnlyModels = append(result.SelectedOnlyModels, model)
		} else {
			result.Models = append(result.Models, model)
		}
	}
	return result, err
}

// Model is an entry for Dialect.Models. With no levels it does not reason.
func Model(id, name, description string, levels ...string) protocol.Model {
	if len(levels) == 0 {
		levels = []string{"none"}
	}
	model := protocol.Model{ID: id, Model: id, DisplayName: name, Description: description, DefaultReasoningEffort: levels[0]}
	for _, level := range levels {
		model.SupportedReasoningEfforts = append(model.SupportedReasoningEfforts, protocol.ReasoningEffort{ReasoningEffort: level})
		if level == "medium" {
			model.DefaultReasoningEffort = level
		}
	}
	return model
}

func (h *Host) accountUsage(ctx context.Context, p protocol.MaintenanceParams) (protocol.UsageResult, error) {
	if h.dialect.Usage == nil {
		return protocol.UsageResult{}, nil
	}
	var usage *protocol.AccountUsage
	err := h.lend(ctx, protocol.Options{ProviderOptions: p.ProviderOptions, EnvVars: p.EnvVars}, func(ctx context.Context, t *Thread) (err error) {
		usage, err = h.dialect.Usage(ctx, t)
		return err
	})
	if err != nil {
		usage = &protocol.AccountUsage{Status: protocol.AccountUsageError, Message: err.Error()}
	}
	return protocol.UsageResult{Supported: usage != nil, Usage: usage}, nil
}

// inspect looks at the installed program, and never at the network.
func (h *Host) inspect(ctx context.Context, p protocol.MaintenanceParams) (s protocol.InstallationStatusResult, err error) {
	err = h.probe(ctx, p.ProviderOptions, p.EnvVars, func(ctx context.Context, t *Thread) error {
		program := t.Program
		s = protocol.InstallationStatusResult{
			ExecutableName: filepath.Base(program.Command), InstallSource: "notInstalled",
			NpmPackageName: protocol.NullString(program.Package), MinimumSupportedVersion: protocol.NullString(program.MinimumVersion),
		}
		if path, err := lookPath(program.Command, t.Env); err == nil {
			s.Installed = true
			s.InstallSource = "external"
			s.ExecutablePath = protocol.NullString(path)
			if program.Package != "" { // An unknown program might do anything when given --version.
				s.CurrentVersion = protocol.NullString(t.version(ctx, path))
			}
			if target, _ := filepath.EvalSymlinks(path); program.Package != "" && strings.Contains(target, "/lib/node_modules/"+program.Package+"/") {
				s.InstallSource = "npmGlobal"
				s.NpmGlobalPackageVersion = s.CurrentVersion
			}
		}
		return nil
	})
	s.VersionUnsupported = s.CurrentVersion != "" && semver.Compare("v"+string(s.CurrentVersion), "v"+string(s.MinimumSupportedVersion)) < 0
	s.NeedsUpdate = s.VersionUnsupported
	switch display := installCommand(s).DisplayCommand; {
	case s.NpmPackageName != "" && !s.Installed:
		s.InstallAction = &protocol.InstallAction{Kind: "install", Label: "Install", Command: display}
	case s.InstallSource == "npmGlobal":
		s.InstallAction = &protocol.InstallAction{Kind: "update", Label: "Update", Command: display}
	}
	return s, err
}

func installCommand(s protocol.InstallationStatusResult) *protocol.InstallCommand {
	args := []string{"install", "--global", string(s.NpmPackageName) + "@latest"}
	return &protocol.InstallCommand{Command: "npm", Args: args, DisplayCommand: "npm " + strings.Join(args, " ")}
}

func (h *Host) health(ctx context.Context, p protocol.MaintenanceParams) (protocol.HealthResult, error) {
	s, err := h.inspect(ctx, p)
	health := &protocol.Health{Status: protocol.HealthReady, InstalledVersion: s.CurrentVersion, MinimumSupportedVersion: s.MinimumSupportedVersion}
	health.CanInstall = s.InstallAction != nil && !s.Installed
	health.CanUpdate = s.InstallAction != nil && s.Installed
	switch {
	case err != nil:
		return protocol.HealthResult{}, err
	case !s.Installed:
		health.Status = protocol.HealthNotInstalled
		health.StatusMessage = protocol.NullString(s.ExecutableName + " is not installed in the image, or is not on its PATH")
	case s.VersionUnsupported:
		health.Status = protocol.HealthUnsupportedVersion
		health.StatusMessage = protocol.NullString(fmt.Sprintf("%s is version %s, and the bridge needs %s or later",
			s.ExecutableName, s.CurrentVersion, s.MinimumSupportedVersion))
	}
	return protocol.HealthResult{Supported: true, Health: health}, nil
}

func (h *Host) installationStatus(ctx context.Context, p protocol.InstallationStatusParams) (protocol.InstallationStatusResult, error) {
	return h.inspect(ctx, p.MaintenanceParams)
}

func (h *Host) installationRun(ctx context.Context, p protocol.InstallationRunParams) (protocol.InstallationRunResult, error) {
	s, err := h.inspect(ctx, p.MaintenanceParams)
	if err != nil {
		return protocol.InstallationRunResult{}, err
	}
	if s.InstallAction == nil || s.InstallAction.Kind != p.Action {
		return protocol.InstallationRunResult{Message: fmt.Sprintf("npm cannot %s %s here: change the image", p.Action, s.ExecutableName)}, nil
	}
	verification := &protocol.InstallVerification{Kind: "installed"}
	if s.CurrentVersion != "" {
		verification = &protocol.InstallVerification{Kind: "version_changed", PreviousVersion: string(s.CurrentVersion)}
	}
	return protocol.InstallationRunResult{Available: true, Command: installCommand(s), Verification: verification}, nil
}
