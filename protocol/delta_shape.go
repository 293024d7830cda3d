package protocol

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A wireShape lists the members of one delta kind or item type. Reading,
// writing and validation all follow it.
type wireShape []wireMember

// A wireMember is written as its name, then "=Field" if its field has no tag of that name, then its marks.
type wireMember struct {
	name     string
	index    int  // of its field
	optional bool // "name?": left out when unset
	nullable bool // "name|null": null when unset
	nonEmpty bool // "name+"
}

const (
	turnMember  = " providerTurnId?"
	itemMembers = " providerTurnId? noTurnFallback?"
)

var deltaShapes = compileShapes[Delta](map[DeltaKind]string{
	KindInputAccepted: "clientRequestId+" + turnMember,
	KindInputProvider: "text+ parentRef?",
	KindTurnOpen:      "parentRef?" + turnMember,
	KindTurnMainRun:   "state",
	KindTurnBoundary:  "status error? providerCheckpointId? claimIfIdle?" + turnMember,
	KindTurnDiff:      "diff" + turnMember,
	KindItemOpen:      "key item presentation? attach?" + itemMembers,
	KindItemClose: "key item status presentation? resultText? exitCode? aggregatedOutput? approvalStatus?" +
		itemMembers,
	KindItemProgress:     "key message? snapshot? flush?" + itemMembers,
	KindTextDelta:        "key channel text" + itemMembers,
	KindTextClose:        "key channel text?" + itemMembers,
	KindOutputDelta:      "key channel text" + itemMembers,
	KindOutputSnapshot:   "key text noTurnFallback?",
	KindUsage:            "total last modelContextWindow|null promptCacheTtlMs?" + turnMember,
	KindContextWindow:    "used|null size? estimated attach cost? snapshot=Context?" + turnMember,
	KindContextCompacted: itemMembers,
	KindContextCleared:   "",
	KindThreadStarted:    "",
	KindThreadIdentity:   "providerThreadId+",
	KindThreadName:       "name+ source?",
	KindExtensionState:   "extensionKind payload|null",
	KindRateLimits:       "rateLimits",
	KindProviderError:    "message detail? willRetry? category? errorInfo? settlesTurn? threadScoped?" + turnMember,
	KindProviderWarning:  "summary? details? category? vouchedTurn?",
	KindModelFallback:    "originalModel+ fallbackModel+ reason+ message",
	KindUnhandled:        "raw rawType vouchedTurn onlyIfNoTurn? parentRef?" + turnMember,
	KindSessionEnded:     "",
	KindSessionReset:     "",
})

var itemShapes = compileShapes[Item](map[string]string{
	ItemAgentMessage:    "text",
	ItemPlan:            "text",
	ItemReasoning:       "summary=ReasoningSummary content",
	ItemCommand:         "command cwd aggregatedOutput? exitCode? durationMs?",
	ItemFileChange:      "changes",
	ItemFileRead:        "path cmd?",
	ItemSearch:          "mode+ query path? cmd?",
	ItemWebSearch:       "queries+",
	ItemWebFetch:        "url pattern|null prompt?",
	ItemImageView:       "path",
	ItemImageGeneration: "prompt|null path|null error|null transparentBackground result?",
	ItemTool:            "tool server? args? result? error? durationMs?",
	ItemCompaction:      "",
	ItemPlanSteps:       "steps explanation?",
	ItemDelegation:      "childRef+ label background summary?",
	ItemBackgroundTask: "familyId+ taskType description status taskStatus+ skipTranscript foreground? " +
		"workflowName? workflow? usage? summary? error? outputFile?",
	ItemExtension: "kind payload|null",
})

// deltaFields and itemFields give the index of the field that a member's name is the tag of.
var (
	deltaFields = wireFields[Delta]()
	itemFields  = wireFields[Item]()
)

func wireFields[T any]() map[string]int {
	fields := map[string]int{}
	for field := range reflect.TypeFor[T]().Fields() {
		if field.Index[0] >= 64 {
			panic("membersRead has a bit for only 64 fields")
		}
		if name, ok := field.Tag.Lookup("wire"); ok {
			fields[name] = field.Index[0]
		}
	}
	return fields
}

func compileShapes[T any, K comparable](specs map[K]string) map[K]wireShape {
	shapes := make(map[K]wireShape, len(specs))
	fields := wireFields[T]()
	for kind, spec := range specs {
		shape := wireShape{}
		for word := range strings.FieldsSeq(spec) {
			var m wireMember
			word, m.optional = strings.CutSuffix(word, "?")
			word, m.nullable = strings.CutSuffix(word, "|null")
			word, m.nonEmpty = strings.CutSuffix(word, "+")
			name, fieldName, _ := strings.Cut(word, "=")
			m.name = name
			m.index = fields[name]
			if field, ok := reflect.TypeFor[T]().FieldByName(fieldName); ok {
				m.index = field.Index[0]
			}
			shape = append(shape, m)
		}
		shapes[kind] = shape
	}
	return shapes
}

var (
	extensionKindPattern = regexp.MustCompile(`^[a-z0-9-]+/[a-z0-9-]+$`)
	turnStatuses         = []string{StatusCompleted, StatusFailed, StatusInterrupted}
	itemStatuses         = []string{StatusCompleted, StatusFailed, StatusInterrupted, StatusPending}
	textChannels         = []string{ChannelAgentMessage, ChannelReasoningText, ChannelReasoningSummary, ChannelPlan}
)

// checkValues checks the values that decide what a delta does. Merely
// descriptive enumerations stay open, as newer bridges add to them.
func (d *Delta) checkValues() error {
	for _, part := range [...]string{d.Key.ProviderItemID, d.Key.Channel, d.Key.ParentRef, d.ParentRef, d.ProviderTurnID} {
		if part != "" && strings.IndexByte(part, 0x1f) >= 0 {
			return errors.New("an id contains U+001F")
		}
	}
	switch d.Kind {
	case KindTextDelta, KindTextClose:
		return checkEnum("channel", d.Channel, textChannels...)
	case KindOutputDelta:
		return checkEnum("channel", d.Channel, ChannelCommand, ChannelFileChange)
	case KindTurnMainRun:
		return checkEnum("state", d.State, "idle", "running")
	case KindTurnBoundary:
		return checkEnum("status", d.Status, turnStatuses...)
	case KindContextWindow:
		return checkEnum("attach", d.Attach, AttachOpen, AttachCurrentOrLast)
	case KindExtensionState:
		return checkExtensionKind(d.ExtensionKind)
	case KindItemProgress:
		if d.Snapshot != nil {
			return checkEnum("snapshot.type", d.Snapshot.Type, ItemBackgroundTask, ItemDelegation)
		}
	case KindItemOpen, KindItemClose:
		switch {
		case d.Presentation == nil && d.Item.Type == ItemExtension:
			return errors.New("an extension item needs a presentation")
		case d.Presentation != nil && !d.Presentation.complete():
			return errors.New("presentation needs both labels and a glyph")
		case d.Kind == KindItemClose:
			return checkEnum("status", d.Status, itemStatuses...)
		case d.Attach != "":
			return checkEnum("attach", d.Attach, AttachOpen, AttachCurrentOrLast)
		}
	}
	return nil
}

func (i *Item) checkValues() error {
	switch i.Type {
	case ItemBackgroundTask:
		return checkEnum("status", i.Status, itemStatuses...)
	case ItemExtension:
		return checkExtensionKind(i.Kind)
	case ItemFileChange:
		if slices.ContainsFunc(i.Changes, func(c FileChange) bool { return c.Kind == "" }) {
			return errors.New("a change has no kind")
		}
	}
	return nil
}

func checkEnum(name, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	// The value stays out of the message: a cut or escaped copy could not be masked.
	return fmt.Errorf("%s must be one of %s", name, strings.Join(allowed, ", "))
}

func checkExtensionKind(kind string) error {
	if !extensionKindPattern.MatchString(kind) {
		return errors.New("an extension kind must look like plugin-id/name")
	}
	return nil
}
