package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// memory is what a resumed session needs, even in a new process: how far each thread has played, and
// which thread has each recorded provider id. It keeps a small file for each fact, if it has a folder.
type memory struct {
	dir    string
	mu     sync.Mutex
	values map[string]string
}

func (m *memory) position(threadID string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	position, _ := strconv.ParseUint(m.get("position "+threadID), 10, 31)
	return int(position)
}

func (m *memory) setPosition(threadID string, position int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.set("position "+threadID, strconv.Itoa(position))
}

// liveID gives a recorded provider id to the first thread that plays it, and a variant to each other.
func (m *memory) liveID(recorded, threadID string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch m.get("owner " + recorded) {
	case "":
		m.set("owner "+recorded, threadID)
	case threadID:
	default:
		return recorded + "-" + threadID
	}
	return recorded
}

func (m *memory) path(key string) string {
	return filepath.Join(m.dir, fmt.Sprintf("replay-%x", sha256.Sum256([]byte(key))))
}

func (m *memory) get(key string) string {
	if value, known := m.values[key]; known || m.dir == "" {
		return value
	}
	value, _ := os.ReadFile(m.path(key))
	return string(value)
}

func (m *memory) set(key, value string) {
	m.values[key] = value
	if m.dir == "" {
		return
	}
	if err := os.WriteFile(m.path(key), []byte(value), 0o600); err != nil {
		fmt.Fprintln(os.Stderr, "a restart will lose the thread's place:", err)
	}
}
