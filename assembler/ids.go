package assembler

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

const maxIDLength = 1024

type counters struct {
	Turns  int64 `json:"turns"`
	Items  int64 `json:"items"`
	Inputs int64 `json:"inputs"`
}

func (t *Thread) mint(kind string, counter *int64) string {
	*counter++
	var digits [20]byte
	return t.head.Prefix + kind + string(strconv.AppendInt(digits[:0], *counter, 10))
}

func (t *Thread) mintTurn() string { return t.mint("-t", &t.counter.Turns) }
func (t *Thread) mintItem() string { return t.mint("-i", &t.counter.Items) }

// storable returns a bridge's id in a form fit for a checkpoint: a hash of it,
// if it is huge or holds a secret.
func (t *Thread) storable(id string) string {
	if id == "" || len(id) <= maxIDLength && !t.cfg.Masker.Contains(id) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return "#" + hex.EncodeToString(sum[:8])
}

func (t *Thread) key(d *protocol.Delta) protocol.Key {
	return protocol.Key{
		ProviderItemID: t.storable(d.Key.ProviderItemID),
		Channel:        t.storable(d.Key.Channel),
		ParentRef:      t.storable(d.Key.ParentRef),
	}
}

// detach copies a key that is to be kept, so that it does not pin its line.
func detach(k protocol.Key) protocol.Key {
	return protocol.Key{
		ProviderItemID: strings.Clone(k.ProviderItemID),
		Channel:        strings.Clone(k.Channel),
		ParentRef:      strings.Clone(k.ParentRef),
	}
}

// turn returns the turn that d names, minting its id at first sight, or else
// the given one.
func (t *Thread) turn(d *protocol.Delta, otherwise string) string {
	if d.ProviderTurnID == "" {
		return otherwise
	}
	name := t.storable(d.ProviderTurnID)
	id := t.turnIDs.get(name)
	if id == "" {
		id = t.mintTurn()
		t.turnIDs.putBounded(strings.Clone(name), id, maxMappedIDs)
	}
	return id
}

// mappedID returns the id registered for a provider's item id, minting and
// registering one if need be. An anonymous item always gets a new one.
func (t *Thread) mappedID(providerItemID string) string {
	if providerItemID == "" {
		return t.mintItem()
	}
	id := t.itemIDs.get(providerItemID)
	if id == "" {
		id = t.mintItem()
		t.itemIDs.putBounded(strings.Clone(providerItemID), id, maxMappedIDs)
	}
	return id
}

// idOf returns the id of the item o that is open under key, or the mapped one.
func (t *Thread) idOf(key protocol.Key, o *openItem) string {
	if o != nil {
		return o.ID
	}
	return t.mappedID(key.ProviderItemID)
}

func (t *Thread) parent(ref string) string {
	if ref == "" {
		return ""
	}
	return t.mappedID(t.storable(ref))
}

// CurrentTurn returns the open turn that the bridge has not named, if any.
func (t *Thread) CurrentTurn() string { return t.head.CurrentTurn }

// TurnID returns the id minted for a provider's turn id.
func (t *Thread) TurnID(providerTurnID string) (string, bool) {
	id := t.turnIDs.get(t.storable(providerTurnID))
	return id, id != ""
}

// ItemID returns the id minted for a provider's item id.
func (t *Thread) ItemID(providerItemID string) (string, bool) {
	id := t.itemIDs.get(t.storable(providerItemID))
	return id, id != ""
}

// ProviderTurnID returns the provider's name for a turn, if it has one.
func (t *Thread) ProviderTurnID(turnID string) (string, bool) { return keyOf(&t.turnIDs, turnID) }

// ProviderItemID returns the provider's name for an item, if it has one.
func (t *Thread) ProviderItemID(itemID string) (string, bool) { return keyOf(&t.itemIDs, itemID) }

// keyOf finds the provider's id for one of Bobbin's. It searches, since a reverse index would slow every
// insertion for a rare look-up.
func keyOf(ids *table[string, string], id string) (string, bool) {
	for name, minted := range ids.all() {
		if minted == id {
			return name, true
		}
	}
	return "", false
}

// OpenItem returns the item that is open under a provider's item id, as it was
// opened and masked. Of several, it returns the newest.
func (t *Thread) OpenItem(providerItemID string) (event.Item, bool) {
	name := t.storable(providerItemID)
	for r := t.open.newest; r != nil && name != ""; r = r.older {
		if r.Key.ProviderItemID == name {
			return r.Value.item(), true
		}
	}
	return event.Item{}, false
}

// HasOpenWork reports whether a background task or delegation is pending.
func (t *Thread) HasOpenWork() bool { return t.work.len() > 0 }
