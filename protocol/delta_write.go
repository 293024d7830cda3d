package protocol

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON encodes d, and fails if a runtime would refuse it.
func (d Delta) MarshalJSON() ([]byte, error) { return d.AppendJSON(make([]byte, 0, 256+len(d.Text))) }

// MarshalJSON encodes i, and fails if a runtime would refuse it.
func (i Item) MarshalJSON() ([]byte, error) { return i.appendJSON(nil) }

// AppendJSON appends d's encoding to b, or fails if a runtime would refuse d.
func (d *Delta) AppendJSON(b []byte) ([]byte, error) {
	shape, ok := deltaShapes[d.Kind]
	if !ok {
		return nil, fmt.Errorf("unknown delta kind %q", d.Kind)
	}
	b = AppendJSONString(append(b, `{"kind":`...), string(d.Kind))
	b, err := shape.append(b, reflect.ValueOf(d).Elem())
	if err == nil {
		err = d.checkValues()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Kind, err)
	}
	if d.Kind == KindTextClose && d.HasText && d.Text == "" {
		b = append(b, `,"text":""`...)
	}
	return append(b, '}'), nil
}

func (i *Item) appendJSON(b []byte) ([]byte, error) {
	shape, ok := itemShapes[i.Type]
	if !ok {
		return nil, fmt.Errorf("unknown item type %q", i.Type)
	}
	b, err := shape.append(AppendJSONString(append(b, `{"type":`...), i.Type), reflect.ValueOf(i).Elem())
	if err != nil {
		return nil, err
	}
	return append(b, '}'), i.checkValues()
}

func (s wireShape) append(b []byte, object reflect.Value) ([]byte, error) {
	for _, m := range s {
		field := object.Field(m.index)
		unset := fieldUnset(field)
		if unset && m.optional {
			continue
		}
		b = append(append(append(b, `,"`...), m.name...), `":`...)
		var err error
		switch {
		case unset && m.nullable:
			b = append(b, "null"...)
		case unset && (m.nonEmpty || field.Kind() == reflect.Pointer):
			err = errors.New("is required")
		default:
			b, err = appendField(b, field.Addr().Interface())
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return b, nil
}

func fieldUnset(field reflect.Value) bool {
	if field.Kind() == reflect.Slice {
		return field.Len() == 0
	}
	return field.IsZero()
}

func appendField(b []byte, field any) ([]byte, error) {
	switch f := field.(type) {
	case *string:
		return AppendJSONString(b, *f), nil
	case **string:
		return AppendJSONString(b, **f), nil
	case *bool:
		return strconv.AppendBool(b, *f), nil
	case *Key:
		return f.appendJSON(b), nil
	case **Item:
		return (*f).appendJSON(b)
	case **Presentation:
		p := **f
		p.Detail = cutDetail(p.Detail)
		return p.AppendJSON(b), nil
	case **Raw:
		raw := **f
		raw.JSONRPC = "2.0"
		return appendMarshalled(b, &raw)
	case **NoTurnFallback:
		fallback := **f
		fallback.Raw.JSONRPC = "2.0"
		return appendMarshalled(b, &fallback)
	}
	return appendMarshalled(b, field)
}

func (k *Key) appendJSON(b []byte) []byte {
	b = append(b, '{')
	for _, part := range [...][2]string{
		{`"providerItemId":`, k.ProviderItemID}, {`"channel":`, k.Channel}, {`"parentRef":`, k.ParentRef},
	} {
		if part[1] == "" {
			continue
		}
		if b[len(b)-1] != '{' {
			b = append(b, ',')
		}
		b = AppendJSONString(append(b, part[0]...), part[1])
	}
	return append(b, '}')
}

func appendMarshalled(b []byte, v any) ([]byte, error) {
	encoded, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return append(b, encoded...), err
}

// AppendJSONString appends s as a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendJSONString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // the error only reports that replacement
	return b
}
