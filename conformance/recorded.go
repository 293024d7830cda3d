package conformance

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridges/replay/recording"
	"bobbin.dev/bobbin/protocol"
)

const recordingFile = "bridge.ndjson"

// cell is one recording, and what it says the runtime did.
type cell struct {
	name, path string
	actions    []recording.Action
	turns      int
}

func loadCells(paths []string) ([]cell, error) {
	var cells []cell
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, recordingFile)
		}
		recorded, err := recording.Load(path)
		if err != nil {
			return nil, fmt.Errorf("reading the recording %s: %w", path, err)
		}
		c := cell{name: strings.TrimSuffix(filepath.Base(path), ".ndjson"), path: path, actions: recorded.Actions(), turns: countTurns(recorded)}
		if filepath.Base(path) == recordingFile {
			c.name = filepath.Base(filepath.Dir(path))
		}
		cells = append(cells, c)
	}
	return cells, nil
}

func countTurns(recorded *recording.Recording) (turns int) {
	thread := assembler.NewThread(assembler.Config{})
	for _, segment := range recorded.Segments {
		for _, line := range segment.Lines {
			for _, raw := range line.Deltas {
				var d protocol.Delta
				if protocol.Unmarshal(raw.JSON, &d) != nil {
					continue
				}
				for _, e := range thread.Fold(nil, []protocol.Delta{d}, time.Time{}) {
					if e.Type == event.TypeTurnStarted {
						turns++
					}
				}
			}
		}
	}
	return turns
}

// configure has the bridge replay this recording, and no other.
func (c cell) configure(cfg Config) Config {
	options := map[string]jsontext.Value{}
	maps.Copy(options, cfg.Options.ProviderOptions)
	delete(options, "recordingText")
	options["recording"] = protocol.AppendJSONString(nil, c.path)
	cfg.Options.ProviderOptions = options
	return cfg
}

func (c cell) check(b *bridge, report *Report) {
	t := b.newThread()
	stalled := c.replay(t)
	var lifecycle, empty error
	if t.startedTurns != c.turns || t.completedTurns != c.turns {
		lifecycle = fmt.Errorf("turns: %d recorded, %d started, %d completed", c.turns, t.startedTurns, t.completedTurns)
	}
	if t.events == 0 {
		empty = errors.New("the replay gave no event in any turn")
	}
	prefix := "recorded/" + c.name + "/"
	report.add(prefix+"replays", stalled)
	report.add(prefix+"events-schema-valid", b.faults.invalid)
	report.add(prefix+"grammar", b.faults.grammar)
	report.add(prefix+"turn-lifecycle", lifecycle)
	report.add(prefix+"not-empty", empty)
}

func (c cell) replay(t *thread) error {
	if err := t.bridge.initialize(); err != nil {
		return err
	}
	if err := t.start(); err != nil {
		return err
	}
	for i, action := range c.actions {
		if err := t.act(action); err != nil {
			return fmt.Errorf("at action %d (%s): %w", i+1, action, err)
		}
	}
	if err := t.awaitIdle(); err != nil {
		return err
	}
	t.bridge.watch(func() bool { return false }) // Lines may follow the last turn.
	return nil
}

func (t *thread) act(action recording.Action) error {
	if !action.DuringTurn() {
		if err := t.awaitIdle(); err != nil {
			return err
		}
	}
	if action.StartsTurn() && !t.live {
		if err := t.resume(); err != nil {
			return err
		}
	}
	prompt := protocol.TextInput(t.bridge.cfg.Prompt)
	switch {
	case action == recording.Prompt:
		return t.open(prompt)
	case action == recording.Compact:
		return t.open(protocol.CompactInput())
	case action.DuringTurn() && t.active == "":
		return errors.New("the turn had already ended")
	case action == recording.Steer:
		return t.bridge.request(protocol.MethodTurnSteer, protocol.TurnSteerParams{TurnStartParams: t.turnParams(prompt), ExpectedTurnID: t.wireTurnID()}, nil)
	default:
		return t.stop()
	}
}
