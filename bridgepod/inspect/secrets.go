package inspect

import (
	"slices"

	"bobbin.dev/bobbin/assembler/mask"
)

// Secrets are the values that must not leave the pod. A nil one has none.
type Secrets struct {
	values  []string
	all     *mask.Masker
	longest int
}

// NewSecrets leaves out the values that any repository may hold by chance, such as ordinary words.
func NewSecrets(values []string) *Secrets {
	s := &Secrets{}
	for _, value := range values {
		s.values = append(s.values, mask.Secrets("", value)...)
		s.longest = max(s.longest, len(value))
	}
	slices.Sort(s.values)
	s.values = slices.Compact(s.values)
	s.all = mask.New(s.values)
	return s
}

// In gives the values that a text holds.
func (s *Secrets) In(text string) (found []string) {
	if s == nil || !s.all.Contains(text) {
		return nil
	}
	for _, value := range s.values {
		if mask.New([]string{value}).Contains(text) {
			found = append(found, value)
		}
	}
	return found
}

// Search looks for the values in what is written to it, across writes.
type Search struct {
	secrets *Secrets
	// tail is the end of the earlier writes, in which a value may have begun.
	tail  string
	found []string
}

// Search starts one.
func (s *Secrets) Search() *Search { return &Search{secrets: s} }

func (s *Search) Write(data []byte) (int, error) {
	if s.secrets == nil || s.secrets.all == nil {
		return len(data), nil
	}
	text := s.tail + string(data)
	for _, value := range s.secrets.In(text) {
		if !slices.Contains(s.found, value) {
			s.found = append(s.found, value)
		}
	}
	// Escapes and other line ends can double a value's length.
	s.tail = text[max(0, len(text)-2*s.secrets.longest):]
	return len(data), nil
}

// Found gives the values seen so far.
func (s *Search) Found() []string { return s.found }
