package agent

import (
	"cmp"
	"slices"
	"strings"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit"
)

type openItem struct {
	key    protocol.Key
	item   protocol.Item
	denied bool
	// turn is the one that opened it.
	turn *turn
}

// Say streams the agent's text on a channel. Text on another channel, or an item, ends it.
func (t *Thread) Say(channel, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn == nil || text == "" {
		return
	}
	if t.turn.streaming != channel {
		t.closeText()
		t.turn.streaming = channel
	}
	t.emit(kit.Text(kit.Stream(channel), channel, text))
}

// EndText ends the text that is streaming, so that the next is a message of its own. It reports
// whether there was any.
func (t *Thread) EndText() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.closeText()
}

// EndMessageAs is EndText for a message whose final text is known, and may not be what was streamed.
func (t *Thread) EndMessageAs(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn != nil && t.turn.streaming == protocol.ChannelAgentMessage {
		t.closeTextAs(text)
	}
}

func (t *Thread) closeText() bool { return t.closeTextAs("") }

func (t *Thread) closeTextAs(final string) bool {
	if t.turn == nil || t.turn.streaming == "" {
		return false
	}
	t.emit(kit.TextClose(kit.Stream(t.turn.streaming), t.turn.streaming, final))
	t.turn.streaming = ""
	return true
}

func (t *Thread) find(id string) int {
	return slices.IndexFunc(t.items, func(o *openItem) bool { return o.key.ProviderItemID == id })
}

// Open opens an item unless it is open. The parent is the id of a sub-agent's item, or empty.
func (t *Thread) Open(id, parent string, item protocol.Item) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.turn == nil || t.find(id) >= 0 {
		return
	}
	if parent == "" {
		t.closeText()
	}
	key := protocol.Key{ProviderItemID: id, ParentRef: parent}
	t.items = append(t.items, &openItem{key: key, item: item, turn: t.turn})
	t.emit(t.presented(kit.Open(key, item)))
}

// Item returns an open item as it was opened.
func (t *Thread) Item(id string) (item protocol.Item, open bool) {
	t.withItem(id, func(o *openItem) {
		item = o.item
		open = true
	})
	return item, open
}

func (t *Thread) withItem(id string, f func(*openItem)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := t.find(id); i >= 0 {
		f(t.items[i])
	}
}

// Output appends to an open command's output.
func (t *Thread) Output(id, text string) {
	t.withItem(id, func(o *openItem) { t.emit(kit.Output(o.key, text)) })
}

// OutputSoFar replaces an open command's output. It does nothing for other items.
func (t *Thread) OutputSoFar(id, text string) {
	t.withItem(id, func(o *openItem) {
		if o.item.Type == protocol.ItemCommand && text != "" {
			t.emit(kit.OutputSnapshot(o.key, text))
		}
	})
}

// Close ends an open item in its final shape. The output is what the tool gave the model.
func (t *Thread) Close(id string, item protocol.Item, failed bool, output string) {
	t.withItem(id, func(o *openItem) {
		status := protocol.StatusCompleted
		switch {
		case t.turn != nil && t.turn.interrupted:
			status = protocol.StatusInterrupted // Agents report a killed command as completed.
		case failed || o.denied:
			status = protocol.StatusFailed
		}
		o.item = item
		t.closeItem(o, status, output)
	})
}

// Show records an item that is over as soon as it is known, such as a list of steps.
func (t *Thread) Show(item protocol.Item) {
	key := kit.Stream(item.Type)
	t.EndText()
	t.Emit(kit.Open(key, item), kit.Close(key, item, protocol.StatusCompleted))
}

func (t *Thread) closeItem(o *openItem, status, output string) {
	t.items = slices.DeleteFunc(t.items, func(other *openItem) bool { return other == o })
	if o.item.Type == protocol.ItemBackgroundTask && o.item.Status == protocol.StatusPending {
		o.item.Status = status
		o.item.TaskStatus = "stopped"
	}
	delta := t.presented(kit.Close(o.key, o.item, status))
	switch {
	case output == "":
	case o.item.Type == protocol.ItemCommand:
		delta.AggregatedOutput = &output
	case o.item.Type == protocol.ItemDelegation:
		delta.Item.Summary = output
	case o.item.Type != protocol.ItemFileRead:
		delta.ResultText = &output
	}
	if o.denied {
		delta.ApprovalStatus = "denied"
	}
	t.emit(delta)
}

func (t *Thread) closeItems(status string, backgroundToo bool) {
	for _, o := range slices.Backward(slices.Clone(t.items)) {
		if backgroundToo || !o.item.OutlivesTurn() {
			t.closeItem(o, status, "")
		}
	}
}

// presented titles a file by its path in the workspace, and gives a dynamic tool its own presentation.
func (t *Thread) presented(delta protocol.Delta) protocol.Delta {
	if delta.Presentation != nil && delta.Item.Type != protocol.ItemCommand {
		delta.Presentation.Title = strings.TrimPrefix(delta.Presentation.Title, t.Cwd+"/")
	}
	for _, tool := range t.DynamicTools {
		if delta.Item.Server == protocol.DynamicToolServer && delta.Item.Tool == tool.Name && tool.Presentation != nil {
			delta.Presentation = tool.Presentation
		}
	}
	return delta
}

// Command is the item for a shell command in the workspace.
func (t *Thread) Command(command string) protocol.Item {
	return protocol.Item{Type: protocol.ItemCommand, Command: command, Cwd: t.Cwd}
}

// Steps is the item for a list of steps, with the statuses that agents commonly use.
func Steps(steps []protocol.PlanStep) protocol.Item {
	statuses := map[string]string{"in_progress": "active", "inProgress": "active", "completed": "completed", "cancelled": "failed"}
	for i := range steps {
		steps[i].Status = cmp.Or(statuses[steps[i].Status], protocol.StatusPending)
	}
	return protocol.Item{Type: protocol.ItemPlanSteps, Steps: steps}
}

const compactionID = "compaction"

// Compacting shows that the agent is shortening its context, until Compacted.
func (t *Thread) Compacting() { t.Open(compactionID, "", protocol.Item{Type: protocol.ItemCompaction}) }

// Compacted shows that it has.
func (t *Thread) Compacted() {
	t.Compacting()
	t.Close(compactionID, protocol.Item{Type: protocol.ItemCompaction}, false, "")
	t.Emit(protocol.Delta{Kind: protocol.KindContextCompacted})
}
