package v1alpha1

// Rule allows, denies or asks about what it matches. It has one of command, path, tool and preset.
// +kubebuilder:validation:XValidation:rule="[has(self.command), has(self.path), has(self.tool), has(self.preset)].exists_one(x, x)",message="set exactly one of command, path, tool and preset"
// +kubebuilder:validation:XValidation:rule="!has(self.preset) || self.decision == 'Allow'",message="a preset's decision is Allow"
// +kubebuilder:validation:XValidation:rule="!has(self.command) || !self.command[0].contains(' ')",message="give each word of the command by itself, as in [git, push]"
type Rule struct {
	// Command is a prefix of whole words, such as [go, test]. It is judged on each simple command of a line.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	Command []string `json:"command,omitempty"`
	// Path is a pattern for files that are changed, such as ".github/**". It is relative to the workspace
	// unless it is absolute, and is judged again before each push.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Path string `json:"path,omitempty"`
	// Tool is a pattern for the names of tools, such as "github_*".
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Tool string `json:"tool,omitempty"`
	// Preset is ReadOnly, for commands that only read and search the workspace or its history.
	// +kubebuilder:validation:Enum=ReadOnly
	// +optional
	Preset string `json:"preset,omitempty"`
	// Decision is Allow, Ask or Deny. Ask and Deny bind in every permission mode.
	// +kubebuilder:validation:Enum=Allow;Ask;Deny
	Decision string `json:"decision"`
}
