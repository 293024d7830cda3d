package assembler

import (
	"cmp"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

const progressIntervalMs = 500

func (t *Thread) itemProgress(d *protocol.Delta) {
	turn := ""
	if d.Snapshot == nil {
		turn = t.turn(d, t.head.CurrentTurn)
		if t.missing(turn, d) {
			return
		}
	}
	key := detach(t.key(d))
	e := t.progressEvent(d, key, turn)
	if !d.Flush && !t.progressDue(key) {
		e.Body = t.maskJSON(e.Body)
		t.heldProgress.put(key, &e, len(e.Body))
		for t.heldProgress.exceeds(maxProgressKeys, MaxOpenBytes) {
			t.emitProgress(t.heldProgress.oldest.Key, *t.heldProgress.oldest.Value)
		}
		return
	}
	t.emitProgress(key, e)
}

func (t *Thread) progressEvent(d *protocol.Delta, key protocol.Key, turn string) event.Event {
	o := t.open.get(key)
	// An unknown name stands for itself, as in bb; the grammar refuses it.
	id := cmp.Or(t.itemIDs.get(key.ProviderItemID), key.ProviderItemID)
	if o != nil || id == "" {
		id = t.idOf(key, o)
	}
	parent := t.parent(key.ParentRef)
	if d.Snapshot == nil {
		return event.New(event.TypeToolCallProgress, turn, event.ToolCallProgress{ItemID: id, Message: d.Message, Parent: parent})
	}
	var item event.Item
	t.build(&item, d.Snapshot, protocol.StatusPending)
	item.ID = id
	item.Parent = parent
	if item.Type == event.ItemBackgroundTask {
		return event.NewItem(event.TypeBackgroundTaskProgress, "", &item)
	}
	if o != nil {
		inherit(&item, o)
	}
	return event.NewItem(event.TypeDelegationProgress, "", &item)
}

func (t *Thread) progressDue(key protocol.Key) bool {
	return !t.progressTimes.has(key) || t.now-t.progressTimes.get(key) >= progressIntervalMs
}

func (t *Thread) emitProgress(key protocol.Key, e event.Event) {
	t.heldProgress.remove(key)
	t.progressTimes.putBounded(key, t.now, maxProgressKeys)
	t.emit(e)
}

// releaseProgress emits the held progress that is due, unless the batch is
// about to replace it.
func (t *Thread) releaseProgress(batch []protocol.Delta) {
	var replaced map[protocol.Key]bool
	for key, held := range t.heldProgress.all() {
		if !t.progressDue(key) {
			continue
		}
		if replaced == nil {
			replaced = map[protocol.Key]bool{}
			for i := range batch {
				if batch[i].Kind == protocol.KindItemProgress {
					replaced[t.key(&batch[i])] = true
				}
			}
		}
		if !replaced[key] {
			t.emitProgress(key, *held)
		}
	}
}
