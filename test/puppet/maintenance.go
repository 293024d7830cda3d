package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"bobbin.dev/bobbin/protocol"
)

// handleMaintenance lists the models small and large, and local in a workspace that has a file of that
// name. Its agent is the program puppet-agent, which the provider option installer is a script for.
func (p *puppet) handleMaintenance() {
	handle(p, protocol.MethodModelList, func(_ context.Context, r protocol.ModelListParams) (protocol.ModelListResult, error) {
		models := protocol.Models{model("small"), model("large")}
		if _, err := os.Stat(filepath.Join(r.Cwd, "local")); r.Cwd != "" && err == nil {
			models = append(models, model("local"))
		}
		return protocol.ModelListResult{Models: models}, nil
	})
	handle(p, protocol.MethodProviderHealth, func(_ context.Context, r protocol.MaintenanceParams) (protocol.HealthResult, error) {
		if _, crash := r.ProviderOptions["crash"]; crash {
			must(errors.New("told to crash"))
		}
		return protocol.HealthResult{Supported: true, Health: &protocol.Health{Status: cmp.Or(os.Getenv("PUPPET_HEALTH"), protocol.HealthReady)}}, nil
	})
	handle(p, protocol.MethodProviderUsage, func(context.Context, protocol.MaintenanceParams) (protocol.UsageResult, error) {
		return protocol.UsageResult{Supported: true, Usage: &protocol.AccountUsage{
			Status: protocol.AccountUsageOK, PlanLabel: "Team", Windows: []protocol.UsageWindow{{Label: "Week", UsedPercent: 41.5}},
		}}, nil
	})
	handle(p, protocol.MethodInstallationStatus, func(_ context.Context, r protocol.InstallationStatusParams) (protocol.InstallationStatusResult, error) {
		status := protocol.InstallationStatusResult{ExecutableName: "puppet-agent", InstallSource: "notInstalled", VersionUnsupported: r.Requirement != ""}
		if _, err := exec.LookPath(status.ExecutableName); err != nil {
			status.InstallAction = &protocol.InstallAction{Kind: "install", Label: "Install", Command: "the installer"}
		} else {
			status.Installed = true
			status.InstallSource = "npmGlobal"
			status.CurrentVersion = "1.0.0"
		}
		return status, nil
	})
	handle(p, protocol.MethodInstallationRun, func(_ context.Context, r protocol.InstallationRunParams) (protocol.InstallationRunResult, error) {
		var script string
		err := protocol.Unmarshal(r.ProviderOptions["installer"], &script)
		return protocol.InstallationRunResult{
			Available: true, Command: &protocol.InstallCommand{Command: "sh", Args: []string{"-c", script}, DisplayCommand: "the installer"},
			Verification: &protocol.InstallVerification{Kind: "version_at_least", Version: "1.0.0"},
		}, err
	})
}

func model(id string) protocol.Model {
	return protocol.Model{
		ID: id, Model: id, DisplayName: "Acme " + id, IsDefault: id == "small", DefaultReasoningEffort: "low",
		SupportedReasoningEfforts: []protocol.ReasoningEffort{{ReasoningEffort: "low"}, {ReasoningEffort: "high"}},
	}
}
