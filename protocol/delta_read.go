package protocol

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDeltasPerLine bounds the memory that one notification can claim.
const MaxDeltasPerLine = 1 << 17

var (
	errWrongType = errors.New("has the wrong type")
	errTooDeep   = fmt.Errorf("nests deeper than %d levels", MaxJSONDepth)
)

// DeltaDecoder reads thread/delta notifications in one pass. The zero value is
// ready; it is not safe for concurrent use.
type DeltaDecoder struct {
	reader jsonReader
	deltas []Delta
}

// Decode reports whether line is a thread/delta notification, and returns its
// thread and deltas. A delta that cannot be accepted has Invalid set and does
// not affect the others. The next call reuses the slice, but nothing that its
// elements point to. Nothing refers to line.
func (dec *DeltaDecoder) Decode(line []byte) (threadID string, deltas []Delta, ok bool) {
	if cap(dec.deltas) > 1024 {
		dec.deltas = nil
	}
	if threadID, ok := dec.tokens(line); ok {
		return threadID, dec.deltas, true
	}
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	threadID, ok = dec.notification(line)
	if dec.reader.broken {
		// One delta may nest too deeply for jsontext. Cut short it is still too deep, and fails alone.
		if cut := cutBelow(line, 2*MaxJSONDepth); len(cut) < len(line) {
			threadID, ok = dec.notification(cut)
		}
	}
	dec.reader.reset(nil)
	if !ok {
		return "", nil, false
	}
	return threadID, dec.deltas, true
}

func (dec *DeltaDecoder) notification(line []byte) (threadID string, ok bool) {
	r := &dec.reader
	r.reset(line)
	if r.peek() != '{' {
		return "", false
	}
	r.step()
	var method string
	hasID := false
	for r.more() {
		switch r.text() {
		case "method":
			_ = r.readString(&method) // Any other type leaves it empty.
		case "params":
			threadID, ok = dec.params(r)
		case "id":
			hasID = r.raw() != "null"
		default:
			r.raw()
		}
	}
	return threadID, ok && r.finished() && !hasID && method == MethodThreadDelta && threadID != ""
}

func (dec *DeltaDecoder) params(r *jsonReader) (threadID string, ok bool) {
	if !r.enter('{') {
		return "", false
	}
	for r.more() {
		switch r.text() {
		case "threadId":
			_ = r.readString(&threadID) // Any other type leaves it empty.
		case "deltas":
			dec.list(r)
			ok = true
		default:
			r.raw()
		}
	}
	return threadID, ok
}

func (dec *DeltaDecoder) list(r *jsonReader) {
	dec.deltas = dec.deltas[:0]
	if r.peek() != '[' {
		dec.deltas = append(dec.deltas, invalidDelta("deltas is not an array", r.raw()))
		return
	}
	r.step()
	for n := 0; r.more(); n++ {
		if n == MaxDeltasPerLine {
			reason := fmt.Sprintf("a line may hold %d deltas; the rest were cut", MaxDeltasPerLine)
			dec.deltas = append(dec.deltas, invalidDelta(reason, "null"))
		}
		if n >= MaxDeltasPerLine {
			r.raw()
			continue
		}
		start := r.offset()
		dec.deltas = append(dec.deltas, Delta{})
		if err := dec.deltas[n].read(r); err != nil && !r.broken {
			dec.deltas[n] = invalidDelta(err.Error(), r.since(start))
		}
	}
}

func invalidDelta(reason, raw string) Delta {
	value := strictValue(raw)
	if value == nil {
		value = jsontext.Value("null")
	}
	return Delta{Invalid: &InvalidDelta{Reason: reason, JSON: value}}
}

// UnmarshalJSON reads one delta leniently, and fails on an invalid one.
func (d *Delta) UnmarshalJSON(b []byte) error {
	*d = Delta{}
	return unmarshalWith(b, d.read)
}

// UnmarshalJSON reads one item leniently, and fails on an invalid one.
func (i *Item) UnmarshalJSON(b []byte) error {
	*i = Item{}
	return unmarshalWith(b, i.read)
}

func unmarshalWith(b []byte, read func(*jsonReader) error) error {
	r := newJSONReader(b)
	err := read(r)
	if r.broken {
		return errors.New("invalid JSON")
	}
	return err
}

// membersRead records which members an object had, and which were unusable. A fault counts only if the
// member belongs to the object's kind.
type membersRead struct {
	// object is the struct that they are read into.
	object reflect.Value
	// present has a bit, and faults a key, for the index of a field.
	present uint64
	faults  map[int]error
	// late is the member whose field depends on the object's kind, which may come after it.
	late string
}

// readObject reports false if the next value is no object.
func (m *membersRead) readObject(r *jsonReader, fields map[string]int, lateName string) bool {
	if !r.enter('{') {
		return false
	}
	for r.more() {
		name := r.text()
		index, known := fields[name]
		switch {
		case name == lateName:
			m.late = r.raw()
		case known:
			m.readField(r, index)
		default:
			r.raw()
		}
	}
	return true
}

func (m *membersRead) readField(r *jsonReader, index int) {
	field := m.object.Field(index)
	if m.has(index) { // Of a repeated name, the last one wins.
		field.SetZero()
		delete(m.faults, index)
	}
	if r.peek() == 'n' { // Null reads as absent.
		r.raw()
		m.present &^= 1 << index
		return
	}
	m.present |= 1 << index
	if err := r.readInto(field.Addr().Interface()); err != nil {
		if m.faults == nil {
			m.faults = map[int]error{}
		}
		m.faults[index] = err
	}
}

func (m *membersRead) has(index int) bool { return m.present&(1<<index) != 0 }

// complete reads the late member, now that the object's shape is known, and checks all of them.
func (m *membersRead) complete(shape wireShape, lateName string) error {
	for _, want := range shape {
		if m.late != "" && want.name == lateName {
			m.readField(newJSONReader([]byte(m.late)), want.index)
		}
		switch {
		case !m.has(want.index) && (want.optional || want.nullable):
		case !m.has(want.index):
			return fmt.Errorf("%s: is required", want.name)
		case m.faults[want.index] != nil:
			return fmt.Errorf("%s: %w", want.name, m.faults[want.index])
		case want.nonEmpty && fieldUnset(m.object.Field(want.index)):
			return fmt.Errorf("%s: is empty", want.name)
		}
	}
	return nil
}

func (d *Delta) read(r *jsonReader) error {
	m := membersRead{object: reflect.ValueOf(d).Elem()}
	if !m.readObject(r, deltaFields, "snapshot") {
		return errors.New("a delta must be an object")
	}
	shape, ok := deltaShapes[d.Kind]
	if !ok {
		return errors.New("unknown delta kind")
	}
	d.HasText = d.Kind == KindTextClose && m.has(deltaFields["text"])
	err := m.complete(shape, "snapshot")
	if err == nil {
		err = d.checkValues()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.Kind, err)
	}
	return nil
}

func (i *Item) read(r *jsonReader) error {
	m := membersRead{object: reflect.ValueOf(i).Elem()}
	if !m.readObject(r, itemFields, "summary") {
		return errWrongType
	}
	shape, ok := itemShapes[i.Type]
	if !ok {
		return errors.New("unknown item type")
	}
	if err := m.complete(shape, "summary"); err != nil {
		return err
	}
	return i.checkValues()
}

// readInto reads the frequent types, and those with rules of their own. It leaves the rest to json.Unmarshal.
func (r *jsonReader) readInto(field any) error {
	switch f := field.(type) {
	case *string:
		return r.readString(f)
	case *DeltaKind:
		return r.readString((*string)(f))
	case **string:
		*f = new(string)
		return r.readString(*f)
	case **float64:
		number, err := strconv.ParseFloat(r.raw(), 64)
		if err != nil {
			return errWrongType
		}
		*f = &number
		return nil
	case *Key:
		return r.readStrings(namedString{"providerItemId", &f.ProviderItemID},
			namedString{"channel", &f.Channel}, namedString{"parentRef", &f.ParentRef})
	case **Item:
		*f = new(Item)
		return (*f).read(r)
	case **Presentation:
		*f = new(Presentation)
		return (*f).read(r)
	}
	value := strictValue(r.raw())
	if value == nil {
		return errTooDeep
	}
	if f, ok := field.(*jsontext.Value); ok {
		*f = value
	} else if json.Unmarshal(value, field) != nil {
		return errWrongType
	}
	return nil
}

func (r *jsonReader) readString(into *string) error {
	if r.peek() != '"' {
		*into = ""
		if r.raw() != "null" {
			return errWrongType
		}
		return nil
	}
	*into = r.text()
	if len(r.source) > maxSharedLine && len(*into) < len(r.source)/2 {
		*into = strings.Clone(*into)
	}
	return nil
}

type namedString struct {
	name string
	into *string
}

// readStrings reads an object whose known members are strings.
func (r *jsonReader) readStrings(members ...namedString) error {
	if !r.enter('{') {
		return errWrongType
	}
	var faults uint // a bit for each member whose latest value was no string
	for r.more() {
		name := r.text()
		i := slices.IndexFunc(members, func(m namedString) bool { return m.name == name })
		if i < 0 {
			r.raw()
		} else if r.readString(members[i].into) != nil {
			faults |= 1 << i
		} else {
			faults &^= 1 << i
		}
	}
	if faults != 0 {
		return errWrongType
	}
	return nil
}

// read drops an optional part that is malformed. Presentation.complete checks the others.
func (p *Presentation) read(r *jsonReader) error {
	if !r.enter('{') {
		return errWrongType
	}
	for r.more() {
		switch r.text() {
		case "label":
			_ = r.readStrings(namedString{"pending", &p.Label.Pending}, namedString{"completed", &p.Label.Completed})
		case "icon":
			_ = r.readStrings(namedString{"glyph", &p.Icon.Glyph})
		case "title":
			_ = r.readString(&p.Title)
		case "detail":
			_ = r.readString(&p.Detail)
		case "suppress":
			p.Suppress = r.raw() == "true"
		case "tint":
			if r.readInto(&p.Tint) != nil {
				p.Tint = nil
			}
		case "badge":
			if r.readInto(&p.Badge) != nil {
				p.Badge = nil
			}
		default:
			r.raw()
		}
	}
	return nil
}
