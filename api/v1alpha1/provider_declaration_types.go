package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Display says how the CLI and the page show a Provider.
type Display struct {
	// Name is for people. The default is the object's name.
	// +kubebuilder:validation:MaxLength=80
	// +optional
	Name string `json:"name,omitempty"`
	// Family groups Providers in pickers.
	// +kubebuilder:validation:MaxLength=80
	// +optional
	Family string `json:"family,omitempty"`
	// Icon is a built-in glyph, such as "Zap", or the artifact's plugin id, "/" and one of its icons.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Icon string `json:"icon,omitempty"`
	// IconTint colours it.
	// +optional
	IconTint *Tint `json:"iconTint,omitempty"`
	// Visibility is Always, or Installed to leave the Provider out of pickers while its agent is not installed.
	// +kubebuilder:validation:Enum=Always;Installed
	// +optional
	Visibility string `json:"visibility,omitempty"`
	// Order sorts pickers, lowest first.
	// +optional
	Order int32 `json:"order,omitempty"`
	// Default has the CLI and the page choose this Provider. Of several in a namespace, the first in order wins.
	// +optional
	Default bool `json:"default,omitempty"`
	// CompletedTurns is Collapse, the default, to fold a finished turn's work into one row, or Flat.
	// +kubebuilder:validation:Enum=Collapse;Flat
	// +optional
	CompletedTurns string `json:"completedTurns,omitempty"`
	// SignInHint is added to conditions when the agent is not signed in.
	// +kubebuilder:validation:MaxLength=400
	// +optional
	SignInHint string `json:"signInHint,omitempty"`
	// ExpiredHint is added to conditions when its sign-in has expired.
	// +kubebuilder:validation:MaxLength=400
	// +optional
	ExpiredHint string `json:"expiredHint,omitempty"`
	// InstallURL is added to conditions when the agent is missing or too old.
	// +kubebuilder:validation:MaxLength=400
	// +kubebuilder:validation:Pattern=`^https://[^\s]+$`
	// +optional
	InstallURL string `json:"installURL,omitempty"`
	// BrandPrefix is cut from the start of models' display names.
	// +kubebuilder:validation:MaxLength=80
	// +optional
	BrandPrefix string `json:"brandPrefix,omitempty"`
	// PlanModeCopy is shown while plan mode is chosen.
	// +kubebuilder:validation:MaxLength=400
	// +optional
	PlanModeCopy string `json:"planModeCopy,omitempty"`
}

// Tint is a CSS colour for each theme.
type Tint struct {
	// Light is for the light theme.
	// +kubebuilder:validation:MaxLength=64
	Light string `json:"light"`
	// Dark is for the dark theme.
	// +kubebuilder:validation:MaxLength=64
	Dark string `json:"dark"`
}

// Capabilities narrow what a bridge's handshake says. One that is unset is as the handshake has it.
type Capabilities struct {
	// Fork is none, tip or checkpoint.
	// +kubebuilder:validation:Enum=none;tip;checkpoint
	// +optional
	Fork string `json:"fork,omitempty"`
	// ThreadArchive allows thread/archive and thread/unarchive.
	// +optional
	ThreadArchive *bool `json:"threadArchive,omitempty"`
	// ThreadRename allows thread/name/set.
	// +optional
	ThreadRename *bool `json:"threadRename,omitempty"`
	// ThreadGoalClear allows the action ClearGoal.
	// +optional
	ThreadGoalClear *bool `json:"threadGoalClear,omitempty"`
}

// Catalog says how the bridge's list of models is used. Running pods list them every ten minutes, and
// no pod is started for that.
type Catalog struct {
	// Scope is Workspace, the default, if a repository's settings can change the list. A turn that names
	// a model is then checked against its own workspace's list. With Host, one list serves all.
	// +kubebuilder:validation:Enum=Workspace;Host
	// +optional
	Scope string `json:"scope,omitempty"`
	// Fallback is shown until the bridge has listed any.
	// +listType=map
	// +listMapKey=id
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:XValidation:rule="self.size() == 0 || self.exists_one(m, has(m.default) && m.default)",message="exactly one model is the default"
	// +optional
	Fallback []Model `json:"fallback,omitempty"`
}

// InstallPolicy says whether Bobbin installs the agent.
// +kubebuilder:validation:Enum=Never;IfMissing;Latest
type InstallPolicy string

// The policies.
const (
	InstallNever     InstallPolicy = "Never"
	InstallIfMissing InstallPolicy = "IfMissing"
	InstallLatest    InstallPolicy = "Latest"
)

// Maintenance says what the bridge is asked beside its health.
type Maintenance struct {
	// Usage shows in status how much of its plan the agent's account has used.
	// +optional
	Usage bool `json:"usage,omitempty"`
	// Installation shows in status how the agent is installed.
	// +optional
	Installation bool `json:"installation,omitempty"`
	// Install has each pod run the bridge's install command onto its volume before it takes a turn:
	// IfMissing when the agent is missing or too old, and Latest also when there is an update. No digest
	// covers what that command fetches. The default is Never.
	// +optional
	Install InstallPolicy `json:"install,omitempty"`
}

// Skill is one source of skills that every agent of a Provider is given.
// +kubebuilder:validation:XValidation:rule="has(self.configMapRef) != has(self.artifactRef)",message="set either configMapRef or artifactRef"
type Skill struct {
	// Name is the skill's, for a ConfigMap, and otherwise only tells the entry from the others.
	// +kubebuilder:validation:MaxLength=48
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// ConfigMapRef holds one skill: the key SKILL.md, and any files that go with it.
	// +optional
	ConfigMapRef *LocalRef `json:"configMapRef,omitempty"`
	// ArtifactRef is a BridgeArtifact whose file is a .tar.gz of folders, each with a SKILL.md.
	// +optional
	ArtifactRef *LocalRef `json:"artifactRef,omitempty"`
}

// NativeRoots says where the agent keeps its own skills and commands, so that they can be listed.
type NativeRoots struct {
	// Skills are folders of skills.
	// +optional
	Skills RootSides `json:"skills,omitzero"`
	// Commands are folders of Markdown commands.
	// +optional
	Commands RootSides `json:"commands,omitzero"`
	// Resolve also asks the artifact for roots that only the pod knows, such as those of vendor plugins.
	// +optional
	Resolve bool `json:"resolve,omitempty"`
}

// RootSides has roots by what they are relative to.
type RootSides struct {
	// User roots are relative to the agent's home.
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(r, !has(r.ancestors) || !r.ancestors)",message="only project roots have ancestors"
	// +optional
	User []NativeRoot `json:"user,omitempty"`
	// Project roots are relative to the workspace.
	// +listType=map
	// +listMapKey=path
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Project []NativeRoot `json:"project,omitempty"`
}

// NativeRoot is one folder to scan.
type NativeRoot struct {
	// Path is relative, and has no "." or ".." in it.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule="!self.matches('^/|(^|/)[.][.]?(/|$)')",message="must be a relative path without dot segments"
	Path string `json:"path"`
	// Recursive finds skills in nested folders too.
	// +optional
	Recursive bool `json:"recursive,omitempty"`
	// Ancestors scans the same path in each folder up to the repository's root.
	// +optional
	Ancestors bool `json:"ancestors,omitempty"`
	// NamePrefix comes before each name.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	NamePrefix string `json:"namePrefix,omitempty"`
	// SkipIfManifest names a file that marks a folder as a vendor plugin, and not a skill.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	SkipIfManifest string `json:"skipIfManifest,omitempty"`
}

// Services are small uses of a model beside the agent. Their artifact runs in the bridge container, as a
// worker that starts on demand and stops after five idle minutes.
// +kubebuilder:validation:XValidation:rule="has(self.inference) || has(self.voice)",message="set inference or voice"
type Services struct {
	// ArtifactRef names the BridgeArtifact that serves them. The default is the Provider's own.
	// +optional
	ArtifactRef *LocalRef `json:"artifactRef,omitempty"`
	// Inference writes the titles of threads, and the messages of commits that have none.
	// +optional
	Inference *ServiceModel `json:"inference,omitempty"`
	// Voice turns the audio of a turn into its prompt.
	// +optional
	Voice *ServiceModel `json:"voice,omitempty"`
}

// ServiceModel is a service's id, "/", and a model.
type ServiceModel struct {
	// Model is asked first, and once more after a passing failure.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[^/\s]+/\S+$`
	Model string `json:"model"`
	// Fallback is asked after that.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[^/\s]+/\S+$`
	// +optional
	Fallback string `json:"fallback,omitempty"`
}

// AccountUsage is how much of its plan the agent's account has used.
type AccountUsage struct {
	// Status is ok, not_installed, unauthenticated, expired or error.
	Status string `json:"status"`
	// Message is the plan's label, or the error.
	// +optional
	Message string `json:"message,omitempty"`
	// Windows are the periods of the allowance.
	// +listType=atomic
	// +optional
	Windows []UsageWindow `json:"windows,omitempty"`
}

// UsageWindow is one period of a plan's allowance.
type UsageWindow struct {
	// Label is such as "Weekly limit".
	Label string `json:"label"`
	// UsedPercent is from 0 to 100.
	UsedPercent int32 `json:"usedPercent"`
	// ResetTime is when it starts over.
	// +optional
	ResetTime *metav1.Time `json:"resetTime,omitempty"`
}

// Installation says how the agent is installed.
type Installation struct {
	// Source is notInstalled, npmGlobal or external.
	Source string `json:"source"`
	// Version is the installed one.
	// +optional
	Version string `json:"version,omitempty"`
	// LatestVersion is set if the bridge has looked.
	// +optional
	LatestVersion string `json:"latestVersion,omitempty"`
	// Unsupported says that the version is too old for the bridge.
	// +optional
	Unsupported bool `json:"unsupported,omitempty"`
	// Unmet lists the typed requirements that the version does not meet. Without thread_rewind, only the
	// latest turn can be forked.
	// +listType=atomic
	// +optional
	Unmet []string `json:"unmet,omitempty"`
	// Action is the command that would install or update it.
	// +optional
	Action string `json:"action,omitempty"`
}
