package protocol

import "github.com/go-json-experiment/json/jsontext"

// Values of Item.Type.
const (
	ItemAgentMessage    = "agentMessage"
	ItemPlan            = "plan"
	ItemReasoning       = "reasoning"
	ItemCommand         = "command"
	ItemFileChange      = "fileChange"
	ItemFileRead        = "fileRead"
	ItemSearch          = "search"
	ItemWebSearch       = "webSearch"
	ItemWebFetch        = "webFetch"
	ItemImageView       = "imageView"
	ItemImageGeneration = "imageGeneration"
	ItemTool            = "tool"
	ItemCompaction      = "compaction"
	ItemPlanSteps       = "planSteps"
	ItemDelegation      = "delegation"
	ItemBackgroundTask  = "backgroundTask"
	ItemExtension       = "extension"
)

// Item is the shape of a piece of an agent's work. Marshalling writes only the
// fields of its Type (see itemShapes); an empty nullable string becomes null.
type Item struct {
	Type string `wire:"type"`

	Text             string   `wire:"text"` // agentMessage, plan
	ReasoningSummary []string // reasoning's "summary"
	Content          []string `wire:"content"` // reasoning

	Command          string   `wire:"command"`
	Cwd              string   `wire:"cwd"`
	AggregatedOutput *string  `wire:"aggregatedOutput"`
	ExitCode         *float64 `wire:"exitCode"`
	DurationMs       *float64 `wire:"durationMs"` // command, tool

	Changes []FileChange `wire:"changes"`

	Path                  string   `wire:"path"`
	Cmd                   string   `wire:"cmd"`
	Mode                  string   `wire:"mode"`  // search
	Query                 string   `wire:"query"` // search
	Queries               []string `wire:"queries"`
	URL                   string   `wire:"url"`
	Pattern               string   `wire:"pattern"`
	Prompt                string   `wire:"prompt"`
	TransparentBackground bool     `wire:"transparentBackground"`

	Tool   string         `wire:"tool"`
	Server string         `wire:"server"`
	Args   jsontext.Value `wire:"args"`
	Result jsontext.Value `wire:"result"` // for imageGeneration, a JSON string
	Error  string         `wire:"error"`

	Steps       []PlanStep `wire:"steps"`
	Explanation string     `wire:"explanation"`

	ChildRef   string `wire:"childRef"`
	Label      string `wire:"label"`
	Background bool   `wire:"background"`
	Summary    string `wire:"summary"` // delegation, backgroundTask

	FamilyID       string         `wire:"familyId"`
	TaskType       string         `wire:"taskType"`
	Description    string         `wire:"description"`
	Status         string         `wire:"status"`
	TaskStatus     string         `wire:"taskStatus"`
	SkipTranscript bool           `wire:"skipTranscript"`
	Foreground     bool           `wire:"foreground"`
	WorkflowName   string         `wire:"workflowName"`
	OutputFile     string         `wire:"outputFile"`
	Workflow       jsontext.Value `wire:"workflow"`
	Usage          *TaskUsage     `wire:"usage"`

	Kind    string         `wire:"kind"` // extension
	Payload jsontext.Value `wire:"payload"`
}

// OutlivesTurn reports whether the item belongs to its thread and not its turn.
func (i *Item) OutlivesTurn() bool {
	return i.Type == ItemBackgroundTask || i.Type == ItemDelegation && i.Background
}

// FileChange is a change to one file. Without a Diff, the runtime builds one
// from NewText and OldText.
type FileChange struct {
	Path     string  `json:"path"`
	Kind     string  `json:"kind"` // add, update or delete
	MovePath string  `json:"movePath,omitzero"`
	Diff     *string `json:"diff,omitzero"`
	OldText  *string `json:"oldText,omitzero"`
	NewText  *string `json:"newText,omitzero"`
}

// PlanStep is one entry of a planSteps item.
type PlanStep struct {
	Step   string `json:"step"`
	Status string `json:"status,omitzero"` // pending, active, completed or failed
}

// TaskUsage is what a background task has consumed.
type TaskUsage struct {
	TotalTokens float64 `json:"totalTokens"`
	ToolUses    float64 `json:"toolUses"`
	DurationMs  float64 `json:"durationMs"`
}
