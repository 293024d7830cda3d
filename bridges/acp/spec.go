package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// launchSpec is the provider option acpLaunchSpec.
type launchSpec struct {
	DisplayName string            `json:"displayName"`
	Command     string            `json:"command"`
	Args        []string          `json:"args"`
	Env         map[string]string `json:"env"`
	Cwd         string            `json:"cwd"`
	ModelCLI    struct {
		ListArgs      []string `json:"listArgs"`
		PrimaryModels []string `json:"primaryModels"`
		SelectFlag    string   `json:"selectFlag"`
	} `json:"modelCli"`
	ReasoningCLI    reasoning `json:"reasoningCli"`
	NativeReasoning reasoning `json:"nativeReasoning"`
	PermissionCLI   struct {
		Full            []string `json:"full"`
		WorkspaceWrite  []string `json:"workspaceWrite"`
		Readonly        []string `json:"readonly"`
		InsertAfterArgs uint     `json:"insertAfterArgs"`
	} `json:"permissionCli"`
	NativeSkillRoots jsontext.Value `json:"nativeSkillRoots"`

	// dialect is the option acpDialect, or else the command's name.
	dialect string
}

type reasoning struct {
	Flag            string            `json:"flag"`
	ConfigID        string            `json:"configId"`
	SupportedLevels []string          `json:"supportedLevels"`
	LevelValues     map[string]string `json:"levelValues"`
	DefaultLevel    string            `json:"defaultLevel"`
}

// value is the agent's name for a level, or empty if none is chosen.
func (r reasoning) value(level string) string {
	level = cmp.Or(level, r.DefaultLevel)
	return cmp.Or(r.LevelValues[level], level)
}

func readSpec(options map[string]jsontext.Value) (spec launchSpec, err error) {
	if raw, set := options["acpLaunchSpec"]; set {
		err := json.Unmarshal(raw, &spec, json.RejectUnknownMembers(true))
		if misfit, _ := errors.AsType[*json.SemanticError](err); errors.Is(err, json.ErrUnknownName) {
			return spec, protocol.Errorf(protocol.CodeInvalidParams, "the bridge option acpLaunchSpec has no field %q", misfit.JSONPointer.LastToken())
		}
		if err != nil {
			return spec, protocol.Errorf(protocol.CodeInvalidParams, "the bridge option acpLaunchSpec is invalid: %v", err)
		}
	}
	if spec.Command == "" {
		return spec, protocol.Errorf(protocol.CodeInvalidParams, "the bridge option acpLaunchSpec.command must name the agent's program")
	}
	spec.dialect = filepath.Base(spec.Command)
	for name, known := range knownAgents { // As in "npx opencode-ai@latest acp".
		if slices.ContainsFunc(append([]string{spec.Command}, spec.Args...), func(arg string) bool { return namesPackage(arg, known.npmPackage) }) {
			spec.dialect = name
		}
	}
	return spec, agent.Option(options, "acpDialect", "a string", &spec.dialect)
}

func namesPackage(arg, name string) bool {
	return arg == name || strings.HasPrefix(arg, name+"@") || strings.Contains(arg, "/node_modules/"+name+"/")
}

func program(options map[string]jsontext.Value) (agent.Program, error) {
	spec, err := readSpec(options)
	p := agent.Program{Name: cmp.Or(spec.DisplayName, spec.Command), Command: spec.Command, Env: spec.Env}
	if known, ok := knownAgents[filepath.Base(spec.Command)]; ok {
		p.Package = known.npmPackage
		p.MinimumVersion = known.minimumVersion
	}
	return p, err
}

func (s launchSpec) levels() []string {
	return slices.Concat(s.ReasoningCLI.SupportedLevels, s.NativeReasoning.SupportedLevels)
}

// arguments are those of a session with these options.
func (s launchSpec) arguments(o protocol.Options) []string {
	permission := s.PermissionCLI.WorkspaceWrite
	if o.PermissionMode == protocol.PermissionFull {
		permission = s.PermissionCLI.Full
	}
	args := slices.Insert(slices.Clone(s.Args), min(int(s.PermissionCLI.InsertAfterArgs), len(s.Args)), permission...)
	if level := s.ReasoningCLI.value(o.ReasoningLevel); s.ReasoningCLI.Flag != "" && level != "" {
		args = slices.Insert(args, 0, s.ReasoningCLI.Flag, level)
	}
	if s.ModelCLI.SelectFlag != "" && o.Model != "" {
		args = slices.Insert(args, 0, s.ModelCLI.SelectFlag, o.Model)
	}
	return args
}

// fixedAtStart makes a change of the arguments, or of the permission mode in them, restart the agent.
func fixedAtStart(o protocol.Options) any {
	spec, _ := readSpec(o.ProviderOptions) // Opening the session reports a bad one.
	return spec.arguments(o)
}
