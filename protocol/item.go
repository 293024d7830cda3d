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
	Type string

	Text             string   // agentMessage, plan
	ReasoningSummary []string // reasoning's "summary"
	Content          []string // reasoning

	Command, Cwd     string
	AggregatedOutput *string
	ExitCode         *float64
	DurationMs       *float64 // command, tool

	Changes []FileChange

	Path, Cmd             string
	Mode, Query           string // search
	Queries               []string
	URL, Pattern, Prompt  string
	TransparentBackground bool

	Tool, Server string
	Args         jsontext.Value
	Result       jsontext.Value // for imageGeneration, a JSON string
	Error        string

	Steps       []PlanStep
	Explanation string

	ChildRef, Label string
	Background      bool
	Summary         string // delegation, backgroundTask

	FamilyID, TaskType, Description string
	Status, TaskStatus              string
	SkipTranscript, Foreground      bool
	WorkflowName, OutputFile        string
	Workflow                        jsontext.Value
	Usage                           *TaskUsage

	Kind    string // extension
	Payload jsontext.Value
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
