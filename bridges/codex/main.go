// Codex is the bridge for OpenAI's Codex, through its app-server. The provider options command, args
// and env say how to start it.
package main

import (
	"context"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
	"bobbin.dev/bobbin/protocol/kit/hostentry"
)

func main() { newBridge().Main() }

func newBridge() *kit.Bridge {
	host := agent.NewHost(agent.Dialect{
		Capabilities: protocol.Capabilities{
			SessionRestore: true, ThreadArchive: true, ThreadRename: true, ThreadGoalClear: true, Fork: protocol.ForkCheckpoint, SteerMode: protocol.SteerInject,
		},
		Program:       agent.Program{Name: "Codex", Command: "codex", Package: "@openai/codex", MinimumVersion: "0.177.0"}.Configured,
		Open:          open,
		Models:        listModels,
		Usage:         accountUsage,
		ReportsSteers: true,
		FixedAtStart:  func(o protocol.Options) any { return forbidsSearch(o) },
	})
	kit.Handle(host.Bridge, protocol.MethodThreadNameSet, func(ctx context.Context, p protocol.ThreadNameSetParams) (kit.OK, error) {
		_, err := askSession[kit.OK](ctx, host, p.ThreadID, "thread/name/set", agent.Object{"name": p.Title})
		return kit.OK{}, err
	})
	kit.Handle(host.Bridge, protocol.MethodThreadGoalClear, func(ctx context.Context, ref protocol.Ref) (protocol.ThreadGoalClearResult, error) {
		return askSession[protocol.ThreadGoalClearResult](ctx, host, ref.ThreadID, "thread/goal/clear", agent.Object{})
	})
	for _, method := range []string{protocol.MethodThreadArchive, protocol.MethodThreadUnarchive} { // Codex's have the same names.
		kit.Handle(host.Bridge, method, func(ctx context.Context, ref protocol.Ref) (kit.OK, error) {
			if method == protocol.MethodThreadArchive {
				host.Close(ref.ThreadID) // Codex moves the session's file, which no process may have open.
			}
			return kit.OK{}, askOfStored(ctx, host, method, ref)
		})
	}
	kit.Handle(host.Bridge, hostentry.MethodResolveRoots, resolveRoots)
	return host.Bridge
}

func askSession[Result any](ctx context.Context, host *agent.Host, threadID, method string, params agent.Object) (result Result, err error) {
	s, open := host.Conversation(threadID).(*session)
	if !open {
		return result, protocol.Errorf(protocol.CodeBridgeError, "thread %q has no open session", threadID)
	}
	params["threadId"] = s.ID
	raw, err := s.rpc.Request(ctx, method, params)
	return agent.Decode[Result](raw), err
}

// askOfStored makes a request about a session that is not open.
func askOfStored(ctx context.Context, host *agent.Host, method string, ref protocol.Ref) error {
	return host.Outside(ctx, func(ctx context.Context, t *agent.Thread) error {
		rpc, err := connect(ctx, t, func(protocol.Message) {})
		if err != nil {
			return err
		}
		_, err = rpc.Request(ctx, method, agent.Object{"threadId": ref.ProviderThreadID})
		return err
	})
}

func listModels(ctx context.Context, t *agent.Thread) (protocol.Models, error) {
	rpc, err := connect(ctx, t, func(protocol.Message) {})
	if err != nil {
		return nil, err
	}
	raw, err := rpc.Request(ctx, "model/list", agent.Object{"limit": 100})
	// Codex's entries have the protocol's form.
	return agent.Decode[struct {
		Data protocol.Models `json:"data"`
	}](raw).Data, err
}
