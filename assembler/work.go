package assembler

import (
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

func workCompleted(itemType string) event.Type {
	if itemType == event.ItemBackgroundTask {
		return event.TypeBackgroundTaskCompleted
	}
	return event.TypeDelegationCompleted
}

// noteWork follows the tasks and delegations whose latest event is pending.
func (t *Thread) noteWork(e *event.Event) {
	isWork := e.ItemType == event.ItemBackgroundTask || e.ItemType == event.ItemDelegation
	if !isWork || e.Status != protocol.StatusPending {
		t.work.remove(e.ItemID)
		return
	}
	t.work.put(e.ItemID, new(*e), len(e.Body))
	for t.work.exceeds(MaxOpenItems, MaxOpenBytes) {
		id := t.work.oldest.Key
		t.work.remove(id)
		t.cut("More than %d tasks or %d MiB are pending; item %s is no longer tracked", MaxOpenItems, MaxOpenBytes>>20, id)
	}
}

// abandon completes pending work in its latest known state.
func (t *Thread) abandon(id string, latest *event.Event) {
	item := itemOf(latest.Body)
	item.Status = protocol.StatusInterrupted
	item.TaskStatus = "stopped"
	t.grammar.settledItems.remove(id) // a bridge may have closed it as pending
	t.emit(event.NewItem(workCompleted(item.Type), "", &item))
	t.work.remove(id)
}
