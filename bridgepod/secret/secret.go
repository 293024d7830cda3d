// Package secret reads secret values, and keeps the set of those that the manager must mask.
package secret

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"bobbin.dev/bobbin/artifact/textfile"
	"bobbin.dev/bobbin/assembler/mask"
)

// ReadFile returns a file's trimmed text, however an editor has saved it.
func ReadFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	return strings.TrimSpace(textfile.Clean(content)), err
}

// Forms returns the trimmed value and, since output is often cut or rewritten between lines, the secret
// parts of its lines.
func Forms(value string) []string {
	value = mask.Trim(value)
	if value == "" {
		return nil
	}
	return slices.Compact(append([]string{value}, mask.Secrets("", value)...))
}

// Set is every value that a pod has held. It only grows, and is kept in a file.
type Set struct {
	path    string
	mu      sync.Mutex
	values  []string
	known   map[string]bool
	longest int
}

// OpenSet loads the set at path, which need not exist.
func OpenSet(path string) (*Set, error) {
	set := &Set{path: path, known: map[string]bool{}}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return set, nil
	} else if err != nil {
		return nil, err
	}
	var values []string
	if json.Unmarshal(content, &values) != nil {
		return nil, fmt.Errorf("%s is damaged, so the journal cannot be masked; delete the pod", path)
	}
	set.include(values)
	return set, nil
}

func (s *Set) include(values []string) {
	for _, value := range values {
		if !s.known[value] {
			s.known[value] = true
			s.values = append(s.values, value)
			s.longest = max(s.longest, len(value))
		}
	}
}

// Add returns once all forms of the values are on disk.
func (s *Set) Add(values ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var fresh []string
	for _, value := range values {
		for _, form := range Forms(value) {
			if !s.known[form] {
				fresh = append(fresh, form)
			}
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	if err := s.save(slices.Concat(s.values, fresh)); err != nil {
		return fmt.Errorf("saving the values to mask: %w", err)
	}
	s.include(fresh)
	return nil
}

func (s *Set) save(values []string) error {
	file, err := os.OpenFile(s.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.MarshalWrite(file, values), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path)
}

// Values returns the set. A later call returns a longer slice exactly if the set has changed.
func (s *Set) Values() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.values)
}

// Longest is the length of the longest value.
func (s *Set) Longest() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.longest
}

// Tail returns at most the last size bytes of text, starting inside no value and no character. The
// rest of a value that was cut would not be recognised, and so not be masked.
func (s *Set) Tail(text []byte, size int) []byte {
	start := max(0, len(text)-size)
	for moved := start > 0; moved; {
		moved = false
		for start < len(text) && !utf8.RuneStart(text[start]) {
			start++
		}
		for _, value := range s.Values() {
			from := max(0, start-len(value)+1)
			if at := bytes.Index(text[from:], []byte(value)); at >= 0 && from+at < start {
				start = from + at + len(value)
				moved = true
			}
		}
	}
	return text[start:]
}
