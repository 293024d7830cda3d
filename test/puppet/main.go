// Puppet is a bridge for tests. Each line of a prompt is an order (see orders.go), and it keeps its own
// record of what it received and said, in its data folder.
//
// PUPPET_CAPABILITIES replaces its capabilities, PUPPET_HEALTH its health, and the provider option
// crash makes it exit when it is first asked anything after the handshake. The option refuse makes it
// start no session.
package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
	"bobbin.dev/bobbin/test/puppet/record"
)

type puppet struct {
	bridge  *kit.Bridge
	dir     string
	log     *record.Log
	threads kit.Threads[thread]
	// rejected counts, by prompt, how often it was turned down.
	mu       sync.Mutex
	rejected map[string]int
}

type thread struct {
	*kit.Session
	*puppet
	build  protocol.Build
	turn   *kit.Task
	steers chan protocol.TurnSteerParams
	meter  kit.Meter
	items  int
}

func main() {
	capabilities := protocol.Capabilities{
		SessionRestore: true, Fork: protocol.ForkCheckpoint, ThreadArchive: true, ThreadRename: true, ThreadGoalClear: true, SteerMode: protocol.SteerInject,
		Skills: protocol.SkillsCapability{Configure: true},
	}
	if text := os.Getenv("PUPPET_CAPABILITIES"); text != "" {
		capabilities = protocol.Capabilities{}
		must(protocol.Unmarshal([]byte(text), &capabilities))
	}
	p := &puppet{bridge: kit.New(capabilities), dir: kit.ReadEnv().DataDir, rejected: map[string]int{}}
	log, err := record.Open(p.dir)
	must(err)
	p.log = log
	handle(p, protocol.MethodThreadStart, func(_ context.Context, r protocol.ThreadStartParams) (protocol.Identity, error) {
		if cause, refuses := r.Options.ProviderOptions["refuse"]; refuses {
			return protocol.Identity{}, protocol.Errorf(protocol.CodeBridgeError, "told to refuse: %s", cause)
		}
		return p.open(r.Build, rand.Text(), nil), nil
	})
	handle(p, protocol.MethodThreadResume, p.resume)
	handle(p, protocol.MethodThreadFork, p.fork)
	handle(p, protocol.MethodThreadStop, p.stop)
	handle(p, protocol.MethodTurnStart, p.startTurn)
	handle(p, protocol.MethodTurnSteer, p.steer)
	for _, method := range []string{protocol.MethodThreadArchive, protocol.MethodThreadUnarchive, protocol.MethodThreadDiscard, protocol.MethodThreadNameSet, protocol.MethodSkillsConfigure} {
		handle(p, method, func(context.Context, map[string]jsontext.Value) (kit.OK, error) { return kit.OK{}, nil })
	}
	handle(p, protocol.MethodThreadGoalClear, func(context.Context, protocol.Ref) (protocol.ThreadGoalClearResult, error) {
		return protocol.ThreadGoalClearResult{Cleared: true}, nil
	})
	p.handleMaintenance()
	p.bridge.Main()
}

func must(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "puppet:", err)
		os.Exit(3)
	}
}

// handle records a request before it acts on it.
func handle[Params, Result any](p *puppet, method string, handler func(context.Context, Params) (Result, error)) {
	kit.Handle(p.bridge, method, func(ctx context.Context, params Params) (Result, error) {
		must(p.log.Add(method, params))
		return handler(ctx, params)
	})
}

func (p *puppet) historyFile(id string) string { return filepath.Join(p.dir, "session-"+id) }

func (p *puppet) history(id string) ([]string, error) {
	content, err := os.ReadFile(p.historyFile(id))
	if err != nil {
		return nil, protocol.Errorf(protocol.CodeSessionNotRestorable, "no session %s", id)
	}
	return strings.FieldsFunc(string(content), func(r rune) bool { return r == 0 }), nil
}

func (p *puppet) remember(id string, history []string) {
	must(os.WriteFile(p.historyFile(id)+".new", []byte(strings.Join(history, "\x00")), 0o600))
	must(os.Rename(p.historyFile(id)+".new", p.historyFile(id)))
}

func (p *puppet) open(build protocol.Build, id string, history []string) protocol.Identity {
	p.remember(id, history)
	t := &thread{Session: p.bridge.Session(build.ThreadID), puppet: p, build: build, steers: make(chan protocol.TurnSteerParams)}
	p.threads.Put(build.ThreadID, t)
	return t.Begin(id, true)
}

func (p *puppet) resume(_ context.Context, r protocol.ThreadResumeParams) (protocol.Identity, error) {
	history, err := p.history(r.ProviderThreadID)
	if err != nil {
		return protocol.Identity{}, err
	}
	return p.open(r.Build, r.ProviderThreadID, history), nil
}

func (p *puppet) fork(_ context.Context, r protocol.ThreadForkParams) (protocol.Identity, error) {
	history, err := p.history(r.SourceProviderThreadID)
	if err != nil {
		return protocol.Identity{}, err
	}
	if turns, err := strconv.Atoi(r.SourceProviderCheckpointID); err == nil {
		history = history[:turns]
	}
	return p.open(r.Build, rand.Text(), history), nil
}

func (p *puppet) stop(_ context.Context, r protocol.ThreadStopParams) (protocol.ThreadStopResult, error) {
	if t := p.threads.Remove(r.ThreadID); t != nil {
		t.turn.Stop()
	}
	return protocol.ThreadStopResult{}, nil
}

// rejection turns down a prompt that begins "reject KIND TIMES".
func (p *puppet) rejection(prompt string) error {
	var kind string
	var times int
	if _, err := fmt.Sscanf(prompt, "reject %s %d", &kind, &times); err != nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rejected[prompt]++
	if p.rejected[prompt] > times {
		return nil
	}
	return protocol.Errorf(protocol.CodeBridgeError, "turned down").WithHint(kind, true)
}

func (p *puppet) startTurn(ctx context.Context, r protocol.TurnStartParams) (kit.OK, error) {
	t, err := p.threads.Get(r.ThreadID)
	prompt := protocol.PromptText(r.Input)
	if err == nil {
		err = p.rejection(prompt)
	}
	if err != nil || prompt == "ignore" {
		return kit.OK{}, err
	}
	t.turn.Stop()
	history, err := p.history(r.ProviderThreadID)
	if err != nil {
		return kit.OK{}, err
	}
	p.remember(r.ProviderThreadID, append(history, prompt))
	t.Emit(kit.Accepted(r.ClientRequestID), kit.TurnOpen())
	t.turn = p.bridge.Go(ctx, func(ctx context.Context) {
		end := t.obey(ctx, r, history)
		end.ProviderCheckpointID = strconv.Itoa(len(history) + 1)
		must(p.log.Add(record.Ended, map[string]string{"prompt": prompt, "status": end.Status}))
		t.Emit(end)
	})
	return kit.OK{}, nil
}

func (p *puppet) steer(_ context.Context, r protocol.TurnSteerParams) (kit.OK, error) {
	t, err := p.threads.Get(r.ThreadID)
	if err != nil {
		return kit.OK{}, err
	}
	select {
	case t.steers <- r:
		return kit.OK{}, nil
	case <-t.turn.Done():
		return kit.OK{}, kit.NoActiveTurn()
	}
}
