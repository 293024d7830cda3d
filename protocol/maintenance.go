package protocol

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// MaintenanceParams are the params of provider/health and provider/usage.
type MaintenanceParams struct {
	ProviderID      string                    `json:"providerId"`
	Cwd             string                    `json:"cwd,omitzero"`
	ProviderOptions map[string]jsontext.Value `json:"providerOptions,omitempty"`
	EnvVars         map[string]string         `json:"envVars,omitempty"`
}

// Validate implements Validator.
func (p MaintenanceParams) Validate() error { return nonEmpty("providerId", p.ProviderID) }

// Statuses of Health.
const (
	HealthReady              = "ready"
	HealthNotInstalled       = "not_installed"
	HealthUnauthenticated    = "unauthenticated"
	HealthExpired            = "expired"
	HealthUnsupportedVersion = "unsupported_version"
	HealthUnknown            = "unknown"
)

// HealthResult is the answer to a health check. Health is set only if Supported is true.
type HealthResult struct {
	Supported bool    `json:"supported"`
	Health    *Health `json:"health,omitzero"`
}

// Health says whether the agent can work.
type Health struct {
	Status                  string     `json:"status"`
	CanInstall              bool       `json:"canInstall"`
	CanUpdate               bool       `json:"canUpdate"`
	AccountEmail            NullString `json:"accountEmail"`
	StatusMessage           NullString `json:"statusMessage"`
	PlanLabel               NullString `json:"planLabel"`
	InstalledVersion        NullString `json:"installedVersion"`
	MinimumSupportedVersion NullString `json:"minimumSupportedVersion"`
	LoginCommand            NullString `json:"loginCommand"`
}

// Statuses of AccountUsage, beside HealthNotInstalled, HealthUnauthenticated and HealthExpired.
const (
	AccountUsageOK    = "ok"
	AccountUsageError = "error"
)

// UsageResult is the answer to a request for account usage. Usage is set only if Supported is true.
type UsageResult struct {
	Supported bool          `json:"supported"`
	Usage     *AccountUsage `json:"usage,omitzero"`
}

// AccountUsage is how much of its plan the account has used. Status says which fields apply.
type AccountUsage struct {
	Status       string        `json:"status"`
	AccountEmail NullString    `json:"accountEmail,omitzero"`
	PlanLabel    NullString    `json:"planLabel,omitzero"`
	Windows      []UsageWindow `json:"windows,omitzero"`
	Message      string        `json:"message,omitzero"`
}

func (u AccountUsage) requiredKeys() []string {
	if u.Status == AccountUsageOK {
		return []string{"accountEmail", "planLabel", "windows"}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (u AccountUsage) MarshalJSON() ([]byte, error) {
	type plain AccountUsage
	return marshalVariant(plain(u), u.requiredKeys())
}

// UsageWindow is one period of a plan's allowance.
type UsageWindow struct {
	Label       string           `json:"label"`
	UsedPercent float64          `json:"usedPercent"`
	ResetsAt    NullString       `json:"resetsAt"`
	Cost        *UsageWindowCost `json:"cost,omitzero"`
}

// UsageWindowCost is a window's spending.
type UsageWindowCost struct {
	UsedUSDCents  int64 `json:"usedUsdCents"`
	LimitUSDCents int64 `json:"limitUsdCents"`
}

// InstallationStatusParams asks how the agent is installed.
type InstallationStatusParams struct {
	MaintenanceParams
	Requirement string `json:"requirement,omitzero"`
	// CheckUpdates is true if unset. False keeps the bridge offline.
	CheckUpdates *bool `json:"checkUpdates,omitzero"`
}

// InstallationStatusResult says whether and how the agent is installed.
type InstallationStatusResult struct {
	ExecutableName          string         `json:"executableName"`
	Installed               bool           `json:"installed"`
	NeedsUpdate             bool           `json:"needsUpdate"`
	VersionUnsupported      bool           `json:"versionUnsupported"`
	InstallSource           string         `json:"installSource"`
	ExecutablePath          NullString     `json:"executablePath"`
	CurrentVersion          NullString     `json:"currentVersion"`
	LatestVersion           NullString     `json:"latestVersion"`
	MinimumSupportedVersion NullString     `json:"minimumSupportedVersion"`
	NpmPackageName          NullString     `json:"npmPackageName"`
	NpmGlobalPackageVersion NullString     `json:"npmGlobalPackageVersion"`
	InstallAction           *InstallAction `json:"installAction"`
}

// InstallAction describes an installation or update to a person. It is never run.
type InstallAction struct {
	Kind    string `json:"kind"`
	Label   string `json:"label"`
	Command string `json:"command"`
}

// InstallationRunParams asks for the command that installs or updates the agent.
type InstallationRunParams struct {
	MaintenanceParams
	Action string `json:"action"`
}

// Validate implements Validator.
func (p InstallationRunParams) Validate() error {
	return errors.Join(p.MaintenanceParams.Validate(), oneOf("action", p.Action, "install", "update"))
}

// InstallationRunResult holds a command for the caller to run if Available, else a message.
type InstallationRunResult struct {
	Available    bool                 `json:"available"`
	Message      string               `json:"message,omitzero"`
	Command      *InstallCommand      `json:"command,omitzero"`
	Verification *InstallVerification `json:"verification,omitzero"`
}

// InstallCommand is a program and its arguments.
type InstallCommand struct {
	Command        string   `json:"command"`
	Args           []string `json:"args"`
	DisplayCommand string   `json:"displayCommand"`
}

// InstallVerification says how to tell that the command worked: Kind is "installed",
// "version_changed" (from PreviousVersion) or "version_at_least" (Version).
type InstallVerification struct {
	Kind            string `json:"kind"`
	PreviousVersion string `json:"previousVersion,omitzero"`
	Version         string `json:"version,omitzero"`
}
