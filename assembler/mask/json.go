package mask

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON masks the decoded strings and names of v. A number that is a value
// becomes 0, so that it keeps its type. It never modifies v, and returns v
// itself if there is nothing to mask. Invalid JSON becomes a masked string.
func (m *Masker) JSON(v jsontext.Value) jsontext.Value { return m.JSONExcept(v, nil) }

// JSONExcept is JSON, but leaves alone the strings that are exactly one of
// words: a format's own vocabulary, which gives nothing away.
func (m *Masker) JSONExcept(v jsontext.Value, words map[string]bool) jsontext.Value {
	if m == nil || !m.inJSON(v) {
		return v
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(v), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	var out bytes.Buffer
	if err := m.copyMasked(jsontext.NewEncoder(&out), dec, words); err != nil {
		quoted, _ := jsontext.AppendQuote(nil, m.String(string(v)))
		return quoted
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

// inJSON reports whether v may hold a value. Only an unusual escape can hide
// one from a search for its escaped form.
func (m *Masker) inJSON(v jsontext.Value) bool {
	rest := []byte(v)
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 || i+1 == len(rest) {
			break
		}
		if rest[i+1] == 'u' || rest[i+1] == '/' {
			return true
		}
		rest = rest[i+2:]
	}
	return mayContain(m.escaped, v) && m.escaped.Contains(string(v))
}

func (m *Masker) copyMasked(enc *jsontext.Encoder, dec *jsontext.Decoder, words map[string]bool) error {
	renamed := 0
	for {
		kind, length := dec.StackIndex(dec.StackDepth())
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		text := ""
		switch token.Kind() {
		case '"':
			text = token.String()
			if !words[text] {
				text = m.String(text)
			}
			token = jsontext.String(text)
		case '0':
			if _, found := slices.BinarySearch(m.values, token.String()); found {
				token = jsontext.Int(0)
			}
		}
		// Two names of one object can mask to the same text.
		isName := kind == '{' && length%2 == 0 && token.Kind() == '"'
		err = enc.WriteToken(token)
		for err != nil && isName {
			renamed++
			err = enc.WriteToken(jsontext.String(text + "#" + strconv.Itoa(renamed)))
		}
		if err != nil || dec.StackDepth() == 0 {
			return err
		}
	}
}
