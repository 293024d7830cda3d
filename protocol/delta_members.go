package protocol

// member returns a pointer to the field with the given wire name, or nil, and
// the field's own bit index.
func (d *Delta) member(name string) (field any, index uint) {
	switch name {
	case "kind":
		return (*string)(&d.Kind), 0
	case "text":
		return &d.Text, 1
	case "key":
		return &d.Key, 2
	case "channel":
		return &d.Channel, 3
	case "providerTurnId":
		return &d.ProviderTurnID, 4
	case "noTurnFallback":
		return &d.NoTurnFallback, 5
	case "parentRef":
		return &d.ParentRef, 6
	case "item":
		return &d.Item, 7
	case "presentation":
		return &d.Presentation, 8
	case "attach":
		return &d.Attach, 9
	case "status":
		return &d.Status, 10
	case "resultText":
		return &d.ResultText, 11
	case "exitCode":
		return &d.ExitCode, 12
	case "aggregatedOutput":
		return &d.AggregatedOutput, 13
	case "approvalStatus":
		return &d.ApprovalStatus, 14
	case "message":
		return &d.Message, 15
	case "snapshot":
		return d.snapshotField(), 16
	case "flush":
		return &d.Flush, 17
	case "clientRequestId":
		return &d.ClientRequestID, 18
	case "state":
		return &d.State, 19
	case "error":
		return &d.Error, 20
	case "providerCheckpointId":
		return &d.ProviderCheckpointID, 21
	case "claimIfIdle":
		return &d.ClaimIfIdle, 22
	case "diff":
		return &d.Diff, 23
	}
	return d.threadMember(name)
}

func (d *Delta) threadMember(name string) (field any, index uint) {
	switch name {
	case "total":
		return &d.Total, 24
	case "last":
		return &d.Last, 25
	case "modelContextWindow":
		return &d.ModelContextWindow, 26
	case "promptCacheTtlMs":
		return &d.PromptCacheTTLMs, 27
	case "used":
		return &d.Used, 28
	case "size":
		return &d.Size, 29
	case "estimated":
		return &d.Estimated, 30
	case "cost":
		return &d.Cost, 31
	case "providerThreadId":
		return &d.ProviderThreadID, 32
	case "name":
		return &d.Name, 33
	case "source":
		return &d.Source, 34
	case "extensionKind":
		return &d.ExtensionKind, 35
	case "payload":
		return &d.Payload, 36
	case "rateLimits":
		return &d.RateLimits, 37
	case "detail":
		return &d.Detail, 38
	case "willRetry":
		return &d.WillRetry, 39
	case "category":
		return &d.Category, 40
	case "errorInfo":
		return &d.ErrorInfo, 41
	case "settlesTurn":
		return &d.SettlesTurn, 42
	case "threadScoped":
		return &d.ThreadScoped, 43
	case "summary":
		return &d.Summary, 44
	case "details":
		return &d.Details, 45
	case "vouchedTurn":
		return &d.VouchedTurn, 46
	case "onlyIfNoTurn":
		return &d.OnlyIfNoTurn, 47
	case "originalModel":
		return &d.OriginalModel, 48
	case "fallbackModel":
		return &d.FallbackModel, 49
	case "reason":
		return &d.Reason, 50
	case "raw":
		return &d.Raw, 51
	case "rawType":
		return &d.RawType, 52
	}
	return nil, 63
}

func (d *Delta) snapshotField() any {
	if d.Kind == KindContextWindow {
		return &d.Context
	}
	return &d.Snapshot
}

// member returns a pointer to the field with the given wire name, or nil, and
// the field's own bit index.
func (i *Item) member(name string) (field any, index uint) {
	switch name {
	case "type":
		return &i.Type, 0
	case "text":
		return &i.Text, 1
	case "summary":
		return i.summaryField(), 2
	case "content":
		return &i.Content, 3
	case "command":
		return &i.Command, 4
	case "cwd":
		return &i.Cwd, 5
	case "aggregatedOutput":
		return &i.AggregatedOutput, 6
	case "exitCode":
		return &i.ExitCode, 7
	case "durationMs":
		return &i.DurationMs, 8
	case "changes":
		return &i.Changes, 9
	case "path":
		return &i.Path, 10
	case "cmd":
		return &i.Cmd, 11
	case "mode":
		return &i.Mode, 12
	case "query":
		return &i.Query, 13
	case "queries":
		return &i.Queries, 14
	case "url":
		return &i.URL, 15
	case "pattern":
		return &i.Pattern, 16
	case "prompt":
		return &i.Prompt, 17
	case "transparentBackground":
		return &i.TransparentBackground, 18
	case "tool":
		return &i.Tool, 19
	case "server":
		return &i.Server, 20
	case "args":
		return &i.Args, 21
	case "result":
		return &i.Result, 22
	case "error":
		return &i.Error, 23
	case "steps":
		return &i.Steps, 24
	case "explanation":
		return &i.Explanation, 25
	}
	return i.taskMember(name)
}

func (i *Item) taskMember(name string) (field any, index uint) {
	switch name {
	case "childRef":
		return &i.ChildRef, 26
	case "label":
		return &i.Label, 27
	case "background":
		return &i.Background, 28
	case "familyId":
		return &i.FamilyID, 29
	case "taskType":
		return &i.TaskType, 30
	case "description":
		return &i.Description, 31
	case "status":
		return &i.Status, 32
	case "taskStatus":
		return &i.TaskStatus, 33
	case "skipTranscript":
		return &i.SkipTranscript, 34
	case "foreground":
		return &i.Foreground, 35
	case "workflowName":
		return &i.WorkflowName, 36
	case "outputFile":
		return &i.OutputFile, 37
	case "workflow":
		return &i.Workflow, 38
	case "usage":
		return &i.Usage, 39
	case "kind":
		return &i.Kind, 40
	case "payload":
		return &i.Payload, 41
	}
	return nil, 63
}

func (i *Item) summaryField() any {
	if i.Type == ItemReasoning {
		return &i.ReasoningSummary
	}
	return &i.Summary
}
