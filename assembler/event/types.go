package event

import "strings"

// Type says what an event means and which body it has.
type Type string

// The types that the assembler makes, each with its body if it has one.
const (
	TypeThreadStarted  Type = "thread/started"
	TypeThreadIdentity Type = "thread/identity"
	TypeThreadName     Type = "thread/name/updated"           // ThreadName
	TypeExtensionState Type = "thread/extensionState/updated" // ExtensionState
	TypeCompacted      Type = "thread/compacted"
	TypeContextCleared Type = "thread/context/cleared"
	TypeTokenUsage     Type = "thread/tokenUsage/updated"         // TokenUsage
	TypeContextWindow  Type = "thread/contextWindowUsage/updated" // ContextWindow

	TypeTurnStarted   Type = "turn/started"         // TurnStarted
	TypeInputAccepted Type = "turn/input/accepted"  // InputAccepted
	TypeMainRun       Type = "turn/mainRun/updated" // MainRun
	TypeTurnDiff      Type = "turn/diff/updated"    // TurnDiff
	TypeTurnCompleted Type = "turn/completed"       // TurnCompleted

	TypeItemStarted             Type = "item/started"                  // Item
	TypeItemCompleted           Type = "item/completed"                // Item
	TypeBackgroundTaskProgress  Type = "item/backgroundTask/progress"  // Item
	TypeBackgroundTaskCompleted Type = "item/backgroundTask/completed" // Item
	TypeDelegationProgress      Type = "item/delegation/progress"      // Item
	TypeDelegationCompleted     Type = "item/delegation/completed"     // Item
	TypeToolCallProgress        Type = "item/toolCall/progress"        // ToolCallProgress

	TypeAgentMessageDelta     Type = "item/agentMessage/delta"
	TypePlanDelta             Type = "item/plan/delta"
	TypeReasoningTextDelta    Type = "item/reasoning/textDelta"
	TypeReasoningSummaryDelta Type = "item/reasoning/summaryTextDelta"
	TypeCommandOutputDelta    Type = "item/commandExecution/outputDelta"
	TypeFileChangeOutputDelta Type = "item/fileChange/outputDelta"

	TypeProviderError Type = "provider/error"              // ProviderError
	TypeWarning       Type = "provider/warning"            // Warning
	TypeModelFallback Type = "provider/modelFallback"      // ModelFallback
	TypeRateLimits    Type = "provider/rateLimits/updated" // RateLimits
	TypeUnhandled     Type = "provider/unhandled"          // Unhandled

	TypeSystemError Type = "system/error" // SystemError
)

// IsStream reports whether t is one of the six text and output delta types.
func (t Type) IsStream() bool {
	switch t {
	case TypeAgentMessageDelta, TypePlanDelta, TypeReasoningTextDelta, TypeReasoningSummaryDelta,
		TypeCommandOutputDelta, TypeFileChangeOutputDelta:
		return true
	}
	return false
}

// CarriesItem reports whether t's body holds an Item.
func (t Type) CarriesItem() bool {
	return t == TypeItemStarted || t == TypeBackgroundTaskProgress || t == TypeDelegationProgress || t.CompletesItem()
}

// CompletesItem reports whether t ends the Item in its body.
func (t Type) CompletesItem() bool {
	return t == TypeItemCompleted || t == TypeBackgroundTaskCompleted || t == TypeDelegationCompleted
}

func (t Type) hasProviderThreadID() bool {
	return t != TypeThreadStarted && !strings.HasPrefix(string(t), "system/") && !strings.HasPrefix(string(t), "client/")
}
