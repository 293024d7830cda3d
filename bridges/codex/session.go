package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

// session is one Codex thread, in an app-server of its own.
type session struct {
	*agent.Thread
	rpc          agent.RPC
	defaultModel string

	// Only the goroutine that reads the child uses these.
	totals    map[string]float64
	subAgents map[string]*subAgent
	streamed  map[string]bool
	// commands has those of the main agent that are running, and whether each is in the background.
	commands map[string]bool
	// pursuing says that the thread has an active goal.
	pursuing bool

	mu sync.Mutex
	// root is ID, for the reader, which starts before that is known.
	root   string
	turnID string
	// answered says that the main agent has no run.
	answered bool
}

func open(ctx context.Context, t *agent.Thread, source agent.Source) (agent.Conversation, error) {
	s := &session{Thread: t, totals: map[string]float64{}, subAgents: map[string]*subAgent{}, streamed: map[string]bool{}, commands: map[string]bool{}}
	var err error
	s.rpc, err = connect(ctx, t, s.handle)
	if err != nil {
		return nil, err
	}
	if !source.Fork {
		s.setRoot(source.ID) // A resumed goal can start a turn at once.
	}
	method, params := s.construction(source)
	raw, err := s.rpc.Request(ctx, method, params)
	switch refusal, _ := errors.AsType[*agent.RPCError](err); {
	case refusal == nil || source.ID == "":
	case strings.Contains(refusal.Message, "is archived"):
		return nil, protocol.Errorf(protocol.CodeBridgeError, "%v", err).WithHint(protocol.HintSessionArchived, true)
	case strings.Contains(refusal.Message, "no rollout found"):
		return nil, agent.NotRestorable(source.ID, err)
	}
	built := agent.Decode[struct {
		Model  string `json:"model"`
		Thread struct {
			ID string `json:"id"`
		} `json:"thread"`
	}](raw)
	t.ID = built.Thread.ID
	s.defaultModel = built.Model
	t.Restorable = source.ID != ""
	t.RestorableOncePrompted = true
	s.setRoot(t.ID)
	return s, err
}

func (s *session) setRoot(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.root = id
}

func (s *session) construction(source agent.Source) (string, agent.Object) {
	// The pod is the sandbox, and Codex's own needs privileges that a pod lacks. Under any policy but
	// "untrusted", having no sandbox would mean not asking.
	params := agent.Object{"cwd": s.Cwd, "approvalPolicy": "untrusted", "approvalsReviewer": "user", "sandbox": "danger-full-access"}
	if s.Options.Model != "" {
		params["model"] = s.Options.Model
	}
	// Codex says by itself that it leaves out the repository's settings.
	text := s.Instructions() + s.ReadGuidance(agent.Guidance{Files: []string{"AGENTS.override.md"}})
	if text != "" && s.InstructionMode == protocol.InstructionsReplace {
		params["baseInstructions"] = text
	} else if text != "" {
		params["developerInstructions"] = text
	}
	if source.ID == "" { // A thread keeps the tools that it began with.
		var tools []agent.Object
		for _, tool := range s.DynamicTools {
			tools = append(tools, agent.Object{"type": "function", "name": tool.Name, "description": tool.Description, "inputSchema": agent.ToolSchema(tool)})
		}
		params["dynamicTools"] = tools
		return "thread/start", params
	}
	params["threadId"] = source.ID
	params["excludeTurns"] = true
	if !source.Fork {
		return "thread/resume", params
	}
	params["lastTurnId"] = protocol.NullString(source.Checkpoint)
	params["deferGoalContinuation"] = true
	return "thread/fork", params
}

func input(p agent.Prompt) []agent.Object {
	parts := []agent.Object{{"type": "text", "text": p.Text}}
	for _, image := range p.Images {
		parts = append(parts, agent.Object{"type": "image", "url": "data:" + image.MimeType + ";base64," + image.Data})
	}
	return parts
}

func (s *session) Prompt(ctx context.Context, p agent.Prompt, o protocol.Options) error {
	params := agent.Object{"threadId": s.ID, "input": input(p), "collaborationMode": agent.Object{
		"mode":     cmp.Or(o.PromptMode, "default"),
		"settings": agent.Object{"model": cmp.Or(o.Model, s.defaultModel), "reasoning_effort": protocol.NullString(o.ReasoningLevel)},
	}}
	if o.ServiceTier != "" {
		params["serviceTierForTurn"] = o.ServiceTier
	}
	return s.startRun(ctx, "turn/start", params)
}

func (s *session) startRun(ctx context.Context, method string, params agent.Object) error {
	s.mu.Lock()
	s.answered = false
	s.mu.Unlock()
	raw, err := s.rpc.Request(ctx, method, params)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turnID = cmp.Or(agent.Decode[notification](raw).Turn.ID, s.turnID)
	return err
}

func (s *session) currentTurn() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.turnID
}

// Steer starts another run if the turn is open only for work in the background.
func (s *session) Steer(ctx context.Context, p agent.Prompt) error {
	s.mu.Lock()
	waiting := s.answered && s.Active()
	if waiting {
		s.answered = false
		s.Resumed()
	}
	s.mu.Unlock()
	if waiting {
		err := s.startRun(ctx, "turn/start", agent.Object{"threadId": s.ID, "input": input(p)})
		if err != nil {
			s.Fail(agent.Failure{Message: err.Error()})
		}
		return err
	}
	_, err := s.rpc.Request(ctx, "turn/steer", agent.Object{"threadId": s.ID, "expectedTurnId": s.currentTurn(), "input": input(p)})
	if _, refused := errors.AsType[*agent.RPCError](err); refused {
		return kit.NoActiveTurn()
	}
	return err
}

func (s *session) Compact(ctx context.Context) error {
	return s.startRun(ctx, "thread/compact/start", agent.Object{"threadId": s.ID})
}

// Interrupt leaves a running command alive. Stopping the child, which follows, ends it.
func (s *session) Interrupt(ctx context.Context) error {
	if s.hasAnswered() {
		return nil
	}
	_, err := s.rpc.Request(ctx, "turn/interrupt", agent.Object{"threadId": s.ID, "turnId": s.currentTurn()})
	return err
}
