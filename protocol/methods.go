package protocol

// Requests from the runtime to a bridge.
const (
	MethodInitialize         = "initialize"
	MethodThreadStart        = "thread/start"
	MethodThreadResume       = "thread/resume"
	MethodThreadFork         = "thread/fork"
	MethodThreadStop         = "thread/stop"
	MethodThreadDiscard      = "thread/discard"
	MethodThreadArchive      = "thread/archive"
	MethodThreadUnarchive    = "thread/unarchive"
	MethodThreadNameSet      = "thread/name/set"
	MethodThreadGoalClear    = "thread/goal/clear"
	MethodTurnStart          = "turn/start"
	MethodTurnSteer          = "turn/steer"
	MethodSkillsConfigure    = "skills/configure"
	MethodModelList          = "model/list"
	MethodCommandsList       = "commands/list"
	MethodProviderHealth     = "provider/health"
	MethodProviderUsage      = "provider/usage"
	MethodInstallationStatus = "provider/installation/status"
	MethodInstallationRun    = "provider/installation/run"
)

// Notifications from a bridge.
const (
	MethodThreadDelta      = "thread/delta"
	MethodThreadIdentity   = "thread/identity"
	MethodSessionReplaced  = "session/replaced"
	MethodProviderRecovery = "provider/recovery"
	MethodProviderRaw      = "provider/raw"
	MethodError            = "error"
	MethodCancelled        = "notifications/cancelled"
)

// Requests from a bridge to the runtime.
const (
	MethodToolCall           = "item/tool/call"
	MethodInteractionRequest = "interaction/request"
)
