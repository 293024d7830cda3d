package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

const (
	maxAsks = 16
	// maxAskBytes keeps an Interaction well inside what the API server stores.
	maxAskBytes = 512 << 10
	maxAnswers  = 1000
)

// Ask is a request from the agent that has no answer yet.
type Ask struct {
	ID      string                      `json:"id"`
	Request jsontext.Value              `json:"request"`
	Payload protocol.InteractionPayload `json:"payload"`
	// Item is the timeline's item that an approval is about.
	Item    jsontext.Value `json:"item,omitzero"`
	ItemID  string         `json:"itemId,omitzero"`
	Summary string         `json:"summary"`
	// Turn names the running entry, and TurnID the timeline's turn.
	Turn   string `json:"turn,omitzero"`
	TurnID string `json:"turnId"`
	// NotBy lists who may not allow it.
	NotBy []string `json:"notBy,omitzero"`
	// AskedAt is zero until it is clear that a person must answer.
	AskedAt time.Time `json:"askedAt,omitzero"`
}

// requestTurn gives the timeline's turn that a bridge's request belongs to, or "".
func (t *Thread) requestTurn(origin protocol.Origin) string {
	if id, ok := t.fold.TurnID(string(origin.TurnID)); ok {
		return id
	}
	return cmp.Or(t.state.Session.ActiveTurn, string(origin.TurnID))
}

func (t *Thread) asked(request jsontext.Value, params protocol.InteractionParams, turnID string) {
	t.state.AskCount++
	t.touch()
	// The run is part of the id, so that an old answer cannot fit a new ask after a restore of the store.
	id := fmt.Sprintf("%s-%d-%s", strings.ReplaceAll(t.id, "_", "-"), t.state.AskCount, hashText(t.pod.state.Run)[:4])
	ask := &Ask{ID: id, Request: request, Payload: params.Payload, TurnID: turnID}
	var item event.Item
	if subject := ask.Payload.Subject; subject != nil {
		ask.ItemID, _ = t.fold.ItemID(subject.ItemID)
		if open, ok := t.fold.OpenItem(subject.ItemID); ok {
			item, ask.Item = open, t.pod.masker.JSON(encode(open))
		}
	}
	paths := changedPaths(ask.Payload, item)
	ask.Summary = headline(t.pod.masker.String(summarise(ask.Payload, paths)))
	t.state.Asks = append(t.state.Asks, ask)

	s := t.state.Session
	switch verdict := judge(s.Authority.Mode, t.pod.capabilities().ApprovalEnforcedBy, ask.Payload); {
	case t.state.Stop != nil || s.Wedged:
		t.deny(ask, event.InteractionInterrupted, "the turn was stopped")
	case len(t.state.Asks) > maxAsks:
		t.deny(ask, event.InteractionResolved, fmt.Sprintf("a thread can have at most %d requests open", maxAsks))
	case verdict == allowed:
		t.allow(ask)
	case verdict == allowedInsideWorkspace && len(paths) > 0:
		t.runTask(taskLocate, ask.ID, stream.Task{Locate: paths})
	default:
		t.askPerson(ask)
	}
}

func changedPaths(payload protocol.InteractionPayload, item event.Item) (paths []string) {
	if payload.Subject == nil || payload.Subject.Kind != protocol.SubjectFileChange {
		return nil
	}
	for _, change := range item.Changes {
		paths = append(paths, change.Path, change.MovePath)
	}
	paths = append(paths, string(payload.Subject.WriteScope))
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func summarise(payload protocol.InteractionPayload, paths []string) string {
	switch subject := payload.Subject; {
	case len(payload.Questions) > 0:
		return payload.Questions[0].Prompt
	case subject == nil:
		return payload.Title
	case subject.Kind == protocol.SubjectCommand:
		return "run " + subject.Command
	case subject.Kind == protocol.SubjectFileChange:
		return "change " + cmp.Or(strings.Join(slices.Compact(slices.Clone(paths)), ", "), "files")
	case subject.Kind == protocol.SubjectToolUse:
		return "use " + subject.Tool
	case subject.Kind == protocol.SubjectPlan:
		return "plan: " + subject.Plan
	default:
		return "grant " + string(encode(subject.Permissions))
	}
}

// located has the pod's word on whether a file change stays in the workspace, links followed.
func (t *Thread) located(id string, result stream.TaskResult) {
	if ask := t.findAsk(func(ask *Ask) bool { return ask.ID == id }); ask == nil {
		return
	} else if result.Error == "" && result.Inside {
		t.allow(ask)
	} else {
		t.askPerson(ask)
	}
}

func (t *Thread) askPerson(ask *Ask) {
	granted := t.state.Session.Authority
	switch {
	case granted.Unattended || t.spec != nil && t.spec.Unattended:
		t.deny(ask, event.InteractionResolved, "the thread is unattended, and the mode "+granted.Mode+" does not allow it")
		return
	case len(ask.Item)+len(encode(ask.Payload)) > maxAskBytes:
		t.deny(ask, event.InteractionResolved, "it is too large to show to a person; the limit is 512 KiB")
		return
	}
	ask.AskedAt, ask.Turn = t.pod.now, t.state.LastStarted
	if (granted.ForbidSelfApproval || t.spec != nil && t.spec.ForbidSelfApproval) && ask.Payload.Kind == protocol.InteractionApproval {
		ask.NotBy = t.authors()
	}
	t.emitLifecycle(ask, event.Interaction{Status: event.InteractionPending})
	t.notify(false, "InputNeeded", "interaction "+ask.ID+": "+ask.Summary)
}

// authors lists whoever began or steered the latest turn.
func (t *Thread) authors() (authors []string) {
	for _, turn := range append(t.allOpen(Running), t.turns[t.state.LastStarted]) {
		if turn != nil && turn.By != "" && !slices.Contains(authors, turn.By) {
			authors = append(authors, turn.By)
		}
	}
	return authors
}

func (t *Thread) findAsk(match func(*Ask) bool) *Ask {
	if i := slices.IndexFunc(t.state.Asks, match); i >= 0 {
		return t.state.Asks[i]
	}
	return nil
}
