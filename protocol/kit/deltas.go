package kit

import "bobbin.dev/bobbin/protocol"

// Accepted says that the agent has a request's input.
func Accepted(clientRequestID string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindInputAccepted, ClientRequestID: clientRequestID}
}

// TurnOpen opens the unnamed turn.
func TurnOpen() protocol.Delta { return protocol.Delta{Kind: protocol.KindTurnOpen} }

// TurnEnd ends the turn with a status.
func TurnEnd(status string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindTurnBoundary, Status: status}
}

// TurnFailed ends the turn as failed, even if its input was accepted and it never opened.
func TurnFailed(message string) protocol.Delta {
	return protocol.Delta{
		Kind: protocol.KindTurnBoundary, Status: protocol.StatusFailed, Error: &protocol.TurnError{Message: message}, ClaimIfIdle: true,
	}
}

// SessionEnded interrupts the open turn and its items.
func SessionEnded() protocol.Delta { return protocol.Delta{Kind: protocol.KindSessionEnded} }

// InTurn ties deltas to a turn that the agent named.
func InTurn(providerTurnID string, deltas ...protocol.Delta) []protocol.Delta {
	for i := range deltas {
		deltas[i].ProviderTurnID = providerTurnID
	}
	return deltas
}

// Named is the key of an item that the agent named.
func Named(providerItemID string) protocol.Key { return protocol.Key{ProviderItemID: providerItemID} }

// Stream is the key of anonymous text. Closing it frees the label for the next.
func Stream(label string) protocol.Key { return protocol.Key{Channel: label} }

// Text appends to a message, reasoning or plan, and opens it if need be.
func Text(key protocol.Key, channel, text string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindTextDelta, Key: key, Channel: channel, Text: text}
}

// TextClose ends it with its final text, or with what was streamed if that is empty.
func TextClose(key protocol.Key, channel, text string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindTextClose, Key: key, Channel: channel, Text: text}
}

// Open opens an item, with the usual presentation for its type.
func Open(key protocol.Key, item protocol.Item) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindItemOpen, Key: key, Item: &item, Presentation: Present(item)}
}

// Close ends an item in its final shape, with the usual presentation for its type.
func Close(key protocol.Key, item protocol.Item, status string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindItemClose, Key: key, Item: &item, Status: status, Presentation: Present(item)}
}

// Output appends to a command's output.
func Output(key protocol.Key, text string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindOutputDelta, Key: key, Channel: protocol.ChannelCommand, Text: text}
}

// OutputSnapshot replaces a command's output so far.
func OutputSnapshot(key protocol.Key, text string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindOutputSnapshot, Key: key, Text: text}
}

// Warning shows a problem that ends nothing.
func Warning(summary, details string) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindProviderWarning, Category: "general", Summary: summary, Details: details}
}

// Unhandled records a message of the agent's that the bridge does not understand.
func Unhandled(raw *protocol.Raw, duringTurn bool) protocol.Delta {
	return protocol.Delta{Kind: protocol.KindUnhandled, Raw: raw, RawType: raw.Method, VouchedTurn: duringTurn}
}

// Meter keeps a session's token total, for agents that report each call alone.
type Meter struct {
	total protocol.Tokens
}

// Add returns the usage delta for one more call. A contextWindow of 0 is unknown.
func (m *Meter) Add(last protocol.Tokens, contextWindow float64) protocol.Delta {
	m.total = protocol.Tokens{
		TotalTokens:           m.total.TotalTokens + last.TotalTokens,
		InputTokens:           m.total.InputTokens + last.InputTokens,
		CachedInputTokens:     m.total.CachedInputTokens + last.CachedInputTokens,
		CacheReadInputTokens:  addOptional(m.total.CacheReadInputTokens, last.CacheReadInputTokens),
		CacheWriteInputTokens: addOptional(m.total.CacheWriteInputTokens, last.CacheWriteInputTokens),
		OutputTokens:          m.total.OutputTokens + last.OutputTokens,
		ReasoningOutputTokens: m.total.ReasoningOutputTokens + last.ReasoningOutputTokens,
	}
	delta := protocol.Delta{Kind: protocol.KindUsage, Total: new(m.total), Last: &last}
	if contextWindow > 0 {
		delta.ModelContextWindow = &contextWindow
	}
	return delta
}

func addOptional(a, b *float64) *float64 {
	switch {
	case b == nil:
		return a
	case a == nil:
		return new(*b)
	}
	return new(*a + *b)
}
