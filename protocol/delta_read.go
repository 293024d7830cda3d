package protocol

import (
	"errors"
	"fmt"
	"math/bits"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDeltasPerLine bounds the memory that one notification can claim.
const MaxDeltasPerLine = 1 << 17

// usualStart is how every known bridge begins a line of deltas, which need not be scanned each time.
const usualStart = `{"jsonrpc":"2.0","method":"` + MethodThreadDelta + `"`

var (
	errWrongType = errors.New("has the wrong type")
	errTooDeep   = fmt.Errorf("nests deeper than %d levels", MaxJSONDepth)
)

// DeltaDecoder reads thread/delta notifications in one pass. The zero value is
// ready; it is not safe for concurrent use.
type DeltaDecoder struct {
	deltas []Delta
}

// Decode reports whether line is a thread/delta notification, and returns its
// thread and deltas. A delta that cannot be accepted has Invalid set and does
// not affect the others. The next call reuses the slice, but nothing that its
// elements point to. Nothing refers to line.
func (dec *DeltaDecoder) Decode(line []byte) (threadID string, deltas []Delta, ok bool) {
	s := deltaScanner{src: strings.TrimPrefix(string(line), "\uFEFF")}
	if cap(dec.deltas) > 1024 {
		dec.deltas = nil
	}
	var method string
	hasID := false
	n := 0
	if strings.HasPrefix(s.src, usualStart) {
		s.pos, n, method = len(usualStart), 2, MethodThreadDelta
	} else if !s.accept('{') {
		return "", nil, false
	}
	for ; s.more(n, '}'); n++ {
		switch s.name() {
		case "method":
			_ = s.readString(&method) // any other type leaves it empty
		case "params":
			threadID, ok = dec.params(&s)
		case "id":
			raw, _ := s.skip()
			hasID = raw != "null"
		default:
			s.skip()
		}
	}
	if s.peek(); !ok || s.broken || s.pos < len(s.src) || hasID || method != MethodThreadDelta || threadID == "" {
		return "", nil, false
	}
	return threadID, dec.deltas, true
}

func (dec *DeltaDecoder) params(s *deltaScanner) (threadID string, ok bool) {
	if !s.enter('{') {
		return "", false
	}
	for n := 0; s.more(n, '}'); n++ {
		switch s.name() {
		case "threadId":
			_ = s.readString(&threadID)
		case "deltas":
			dec.list(s)
			ok = true
		default:
			s.skip()
		}
	}
	return threadID, ok
}

func (dec *DeltaDecoder) list(s *deltaScanner) {
	dec.deltas = dec.deltas[:0]
	if start := s.pos; !s.enter('[') {
		dec.deltas = append(dec.deltas, invalidDelta("deltas is not an array", s.src[start:s.pos]))
		return
	}
	for n := 0; s.more(n, ']'); n++ {
		if n >= MaxDeltasPerLine {
			if s.skip(); n == MaxDeltasPerLine {
				reason := fmt.Sprintf("a line may hold %d deltas; the rest were cut", MaxDeltasPerLine)
				dec.deltas = append(dec.deltas, invalidDelta(reason, "null"))
			}
			continue
		}
		start := s.pos
		dec.deltas = append(dec.deltas, Delta{})
		if err := dec.deltas[n].read(s); err != nil {
			dec.deltas[n] = invalidDelta(err.Error(), s.src[start:s.pos])
		}
	}
}

func invalidDelta(reason, raw string) Delta {
	value := (&deltaScanner{src: raw}).value()
	if value == nil {
		value = jsontext.Value("null")
	}
	return Delta{Invalid: &InvalidDelta{Reason: reason, JSON: value}}
}

// UnmarshalJSON reads one delta leniently, and fails on an invalid one.
func (d *Delta) UnmarshalJSON(b []byte) error {
	*d = Delta{}
	return unmarshalScanned(b, d.read)
}

// UnmarshalJSON reads one item leniently, and fails on an invalid one.
func (i *Item) UnmarshalJSON(b []byte) error {
	*i = Item{}
	return unmarshalScanned(b, i.read)
}

func unmarshalScanned(b []byte, read func(*deltaScanner) error) error {
	s := deltaScanner{src: string(b)}
	err := read(&s)
	if s.broken {
		return errors.New("invalid JSON")
	}
	return err
}

// membersRead records which members an object had, and which were unusable. A
// fault counts only if the member belongs to the object's kind.
type membersRead struct {
	present uint64
	faults  map[uint]error
	// late is where a member starts whose type depends on the object's kind,
	// which may come after it.
	late int
}

func (m *membersRead) object(s *deltaScanner, member func(string) (any, uint), lateName string) bool {
	if !s.enter('{') {
		return false
	}
	for n := 0; s.more(n, '}'); n++ {
		name := s.name()
		if name == lateName {
			m.late = s.pos
			s.skip()
		} else if field, index := member(name); field != nil {
			m.field(s, field, index)
		} else {
			s.skip()
		}
	}
	return true
}

func (m *membersRead) readLate(s *deltaScanner, member func(string) (any, uint), name string) {
	if m.late > 0 {
		field, index := member(name)
		m.field(&deltaScanner{src: s.src, pos: m.late}, field, index)
	}
}

func (m *membersRead) field(s *deltaScanner, field any, index uint) {
	if m.present&(1<<index) != 0 { // a repeated name: the last one wins
		reflect.ValueOf(field).Elem().SetZero()
		delete(m.faults, index)
	}
	if s.peek() == 'n' { // null reads as absent
		s.skip()
		m.present &^= 1 << index
		return
	}
	m.present |= 1 << index
	if err := s.readField(field); err != nil {
		if m.faults == nil {
			m.faults = map[uint]error{}
		}
		m.faults[index] = err
	}
}

func (m *membersRead) check(shape wireShape, member func(string) (any, uint)) error {
	for _, want := range shape {
		if m.present&want.bit == 0 {
			if want.optional || want.nullable {
				continue
			}
			return fmt.Errorf("%s: is required", want.name)
		}
		if m.faults != nil {
			if err := m.faults[uint(bits.TrailingZeros64(want.bit))]; err != nil {
				return fmt.Errorf("%s: %w", want.name, err)
			}
		}
		if want.nonEmpty {
			if field, _ := member(want.name); fieldUnset(field) {
				return fmt.Errorf("%s: is empty", want.name)
			}
		}
	}
	return nil
}

func (d *Delta) read(s *deltaScanner) error {
	var m membersRead
	if !m.object(s, d.member, snapshotName) {
		return errors.New("a delta must be an object")
	}
	shape, ok := deltaShapes[d.Kind]
	if !ok {
		return errors.New("unknown delta kind")
	}
	m.readLate(s, d.member, snapshotName)
	_, text := d.member("text")
	d.HasText = d.Kind == KindTextClose && m.present&(1<<text) != 0
	err := m.check(shape, d.member)
	if err == nil {
		err = d.checkValues()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", d.Kind, err)
	}
	return nil
}

func (i *Item) read(s *deltaScanner) error {
	var m membersRead
	if !m.object(s, i.member, "summary") {
		return errWrongType
	}
	shape, ok := itemShapes[i.Type]
	if !ok {
		return errors.New("unknown item type")
	}
	m.readLate(s, i.member, "summary")
	if err := m.check(shape, i.member); err != nil {
		return err
	}
	return i.checkValues()
}

// readField reads the frequent types itself and leaves the rest to reflection.
func (s *deltaScanner) readField(field any) error {
	switch f := field.(type) {
	case *string:
		return s.readString(f)
	case **string:
		*f = new(string)
		return s.readString(*f)
	case *bool:
		raw, _ := s.skip()
		if *f = raw == "true"; !*f && raw != "false" {
			return errWrongType
		}
		return nil
	case **float64:
		raw, _ := s.skip()
		n, err := strconv.ParseFloat(raw, 64)
		if err != nil {
			return errWrongType
		}
		*f = &n
		return nil
	case *Key:
		return s.readStrings(namedString{"providerItemId", &f.ProviderItemID},
			namedString{"channel", &f.Channel}, namedString{"parentRef", &f.ParentRef})
	case **Item:
		*f = new(Item)
		return (*f).read(s)
	case **Presentation:
		*f = new(Presentation)
		return (*f).read(s)
	}
	value := s.value()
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

func (s *deltaScanner) readString(into *string) error {
	if s.peek() != '"' {
		*into = ""
		if raw, _ := s.skip(); raw != "null" {
			return errWrongType
		}
		return nil
	}
	if *into = s.text(); len(s.src) > maxSharedLine && len(*into) < len(s.src)/2 {
		*into = strings.Clone(*into)
	}
	return nil
}

type namedString struct {
	name string
	into *string
}

// readStrings reads an object whose known members are strings.
func (s *deltaScanner) readStrings(members ...namedString) error {
	if !s.enter('{') {
		return errWrongType
	}
	var faults uint
object:
	for n := 0; s.more(n, '}'); n++ {
		name := s.name()
		for i, m := range members {
			if m.name == name {
				if faults &^= 1 << i; s.readString(m.into) != nil {
					faults |= 1 << i
				}
				continue object
			}
		}
		s.skip()
	}
	if faults != 0 {
		return errWrongType
	}
	return nil
}

// read drops an optional part that is malformed; complete checks the others.
func (p *Presentation) read(s *deltaScanner) error {
	if !s.enter('{') {
		return errWrongType
	}
	for n := 0; s.more(n, '}'); n++ {
		switch s.name() {
		case "label":
			_ = s.readStrings(namedString{"pending", &p.Label.Pending}, namedString{"completed", &p.Label.Completed})
		case "icon":
			_ = s.readStrings(namedString{"glyph", &p.Icon.Glyph})
		case "title":
			_ = s.readString(&p.Title)
		case "detail":
			_ = s.readString(&p.Detail)
		case "suppress":
			_ = s.readField(&p.Suppress)
		case "tint":
			if s.readField(&p.Tint) != nil {
				p.Tint = nil
			}
		case "badge":
			if s.readField(&p.Badge) != nil {
				p.Badge = nil
			}
		default:
			s.skip()
		}
	}
	return nil
}
