package assembler

import (
	"cmp"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// report applies the deltas that give at most one event and open or close nothing.
func (t *Thread) report(d *protocol.Delta) {
	current := t.head.CurrentTurn
	vouched := ""
	if d.VouchedTurn {
		vouched = current
	}
	switch d.Kind {
	case protocol.KindInputProvider:
		if current != "" {
			t.emit(event.NewItem(event.TypeItemCompleted, current, &event.Item{
				Type: event.ItemUserMessage, ID: t.mintItem(), Parent: t.parent(d.ParentRef), Content: event.Texts{d.Text},
			}))
		}
	case protocol.KindTurnMainRun:
		t.emitInTurn(event.TypeMainRun, current, event.MainRun{State: d.State})
	case protocol.KindTurnDiff:
		t.emitInTurn(event.TypeTurnDiff, t.turn(d, current), event.TurnDiff{Diff: d.Diff})
	case protocol.KindUsage:
		t.emitInTurn(event.TypeTokenUsage, t.turn(d, t.currentOrLast()), event.TokenUsage{Usage: event.TokenCounts{
			Total: *d.Total, Last: *d.Last, ModelContextWindow: d.ModelContextWindow, PromptCacheTTLMs: d.PromptCacheTTLMs,
		}})
	case protocol.KindContextWindow:
		t.emit(event.New(event.TypeContextWindow, t.attachedTurn(d), contextWindow(d)))
	case protocol.KindContextCompacted:
		if turn := t.turn(d, t.currentOrLast()); !t.missing(turn, d) {
			t.emit(event.New(event.TypeCompacted, turn, nil))
		}
	case protocol.KindContextCleared:
		t.emitInTurn(event.TypeContextCleared, t.currentOrLast(), nil)
	case protocol.KindThreadStarted:
		t.emit(event.New(event.TypeThreadStarted, "", nil))
	case protocol.KindThreadIdentity:
		t.flushText()
		t.SetProviderThreadID(d.ProviderThreadID)
		t.emit(event.New(event.TypeThreadIdentity, "", nil))
	case protocol.KindThreadName:
		t.emit(event.New(event.TypeThreadName, "", event.ThreadName{ThreadName: d.Name, Source: d.Source}))
	case protocol.KindExtensionState:
		t.emit(event.New(event.TypeExtensionState, "", event.ExtensionState{Kind: d.ExtensionKind, Payload: d.Payload}))
	case protocol.KindRateLimits:
		t.emit(event.New(event.TypeRateLimits, "", event.RateLimits{RateLimits: *d.RateLimits}))
	case protocol.KindProviderWarning:
		t.emit(event.New(event.TypeWarning, vouched,
			event.Warning{Category: cmp.Or(d.Category, event.WarningGeneral), Summary: d.Summary, Details: d.Details}))
	case protocol.KindModelFallback:
		t.emit(event.New(event.TypeModelFallback, t.currentOrLast(), event.ModelFallback{
			OriginalModel: d.OriginalModel, FallbackModel: d.FallbackModel, Reason: d.Reason, Message: d.Message,
		}))
	case protocol.KindUnhandled:
		if !d.OnlyIfNoTurn || current == "" {
			t.emit(t.unhandled(t.turn(d, vouched), d.RawType, *d.Raw, d.ParentRef))
		}
	}
}

func (t *Thread) emitInTurn(kind event.Type, turn string, body any) {
	if turn != "" {
		t.emit(event.New(kind, turn, body))
	}
}

func (t *Thread) unhandled(turn, rawType string, raw protocol.Raw, parentRef string) event.Event {
	return event.New(event.TypeUnhandled, turn,
		event.Unhandled{ProviderID: t.cfg.ProviderID, RawType: rawType, RawEvent: raw, Parent: t.parent(parentRef)})
}

func contextWindow(d *protocol.Delta) event.ContextWindow {
	usage := event.ContextWindowUsage{
		UsedTokens: d.Used, ModelContextWindow: d.Size, Estimated: d.Estimated, Snapshot: d.Context, Cost: d.Cost,
	}
	if s := d.Context; s != nil {
		usage.UsedTokens = &s.UsedTokens
		usage.ModelContextWindow = &s.ContextWindowTokens
		usage.Estimated = s.Estimated
	}
	return event.ContextWindow{Usage: usage}
}
