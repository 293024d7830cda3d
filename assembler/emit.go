package assembler

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

// The rawType of a provider/unhandled event that Bobbin itself made.
const (
	RawTypeInvalidDelta = "bobbin/invalid-delta"
	RawTypeRefusedEvent = "bobbin/refused-event"
)

// emit masks and checks an event, and publishes it or sets it aside.
func (t *Thread) emit(e event.Event) {
	e.Body = t.maskJSON(e.Body)
	t.emitMasked(e)
}

func (t *Thread) emitMasked(e event.Event) (published bool) {
	reason := t.grammar.broken(&e)
	if reason != "" {
		t.refuse(reason, e)
		return false
	}
	t.grammar.record(&e)
	t.publish(e)
	if e.ItemType != "" {
		t.noteWork(&e)
	} else if e.Type == event.TypeTurnStarted {
		t.turnStarted()
	}
	return true
}

func (t *Thread) turnStarted() {
	t.head.Notices = 0
	if turns := &t.grammar.openTurns; turns.len() > MaxOpenTurns {
		t.emit(turnCompleted(turns.oldest.Key, protocol.StatusFailed, fmt.Sprintf("More than %d turns are open", MaxOpenTurns)))
	}
}

// publish appends an event to the output. It first flushes buffered text, so that the order is kept.
func (t *Thread) publish(e event.Event) {
	t.flushText()
	t.stamp(e)
}

func (t *Thread) stamp(e event.Event) {
	e.ThreadID = t.cfg.ThreadID
	if e.Type != event.TypeThreadStarted {
		e.ProviderThreadID = t.head.ProviderThreadID
	}
	t.out = append(t.out, e)
}

func (t *Thread) refuse(reason string, e event.Event) {
	e.ThreadID = t.cfg.ThreadID
	e.ProviderThreadID = t.head.ProviderThreadID
	if t.cfg.DropRefused != nil {
		t.cfg.DropRefused(t.cfg.Masker.String(reason), e)
	} else if t.mayNotice() {
		t.setAside(RawTypeRefusedEvent, reason, string(e.Type), e.AppendJSON(nil))
	}
}

func (t *Thread) setAsideInvalid(invalid *protocol.InvalidDelta) {
	if t.mayNotice() {
		params := append(append([]byte(`{"deltas":[`), invalid.JSON...), "]}"...)
		t.setAside(RawTypeInvalidDelta, invalid.Reason, "thread/delta", params)
	}
}

func (t *Thread) setAside(rawType, reason, method string, params jsontext.Value) {
	e := event.New(event.TypeUnhandled, "", event.Unhandled{
		ProviderID: t.cfg.ProviderID, RawType: rawType, RawEvent: *protocol.NewRaw(method, params), Reason: reason,
	})
	e.Body = t.maskJSON(e.Body)
	t.publish(e)
}

func (t *Thread) maskJSON(body jsontext.Value) jsontext.Value {
	return t.cfg.Masker.JSONExcept(body, vocabulary)
}

// vocabulary holds the event format's own names and values that are long enough
// to be masked. A Secret with the value "provider" must not break the format.
var vocabulary = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`
		parentToolCallId presentation completed interrupted suppress destructive
		userMessage agentMessage reasoning commandExecution fileChange toolCall fileRead webSearch webFetch
		imageView imageGeneration planSteps contextCompaction delegation backgroundTask extension
		approvalStatus aggregatedOutput exitCode durationMs movePath arguments resultText transparentBackground
		explanation childRef background familyId taskType description taskStatus skipTranscript foreground
		workflowName workflow outputFile toolUses threadName tokenUsage modelContextWindow promptCacheTtlMs
		totalTokens inputTokens cachedInputTokens cacheReadInputTokens cacheWriteInputTokens outputTokens
		reasoningOutputTokens contextWindowUsage usedTokens estimated snapshot currency capturedAt
		providerSessionId providerTurnId contextWindowTokens autoCompactAtTokens categories reserved deferred
		clientRequestId providerCheckpointId willRetry errorInfo category providerCode httpStatusCode
		deprecation compaction-skipped originalModel fallbackModel provider rateLimits providerId providerKey
		resetsAtMs reachedReason overageStatus overageReason rawEvent`) {
		words[word] = true
	}
	return words
}()
