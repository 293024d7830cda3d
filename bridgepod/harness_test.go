package bridgepod_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/bridgepod/stream"
	. "bobbin.dev/bobbin/test/expect"
)

// shellBridge runs each line, a JSON string with no escapes, as a shell command.
const shellBridge = `#!/bin/sh
while IFS= read -r line; do line=${line#\"}; eval "${line%\"}"; done
`

var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bridgepod")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	program = filepath.Join(dir, "bridgepod")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, "../cmd/bridgepod")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, output)
	}
	SetDefaultEventuallyTimeout(30 * time.Second)
	m.Run()
}

// manager is the other end of the stream. It commits a record by keeping it.
type manager struct {
	down, withholdAcks atomic.Bool
	// missing is how many more requests for the artifact get 404.
	missing   atomic.Int32
	artifact  []byte
	transfers sync.Map
	// onRecord, if set, takes the place of keeping records.
	onRecord func(stream.Record)

	mu      sync.Mutex
	socket  *websocket.Conn
	hello   stream.Hello
	secrets []string
	records []stream.Record
	cursor  uint64
	repeats int
}

func (m *manager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Authorization") != "Bearer pod-token":
		w.WriteHeader(http.StatusUnauthorized)
	case m.down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case r.URL.Path == stream.Path:
		m.serveStream(w, r)
	case strings.HasPrefix(r.URL.Path, stream.ArtifactPath):
		if m.missing.Add(-1) >= 0 {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		_, _ = w.Write(m.artifact)
	case r.Method == http.MethodPut:
		if body, err := io.ReadAll(r.Body); err == nil {
			m.transfers.Store(r.URL.Path, body)
		}
	default:
		if body, ok := m.transfers.Load(r.URL.Path); ok {
			_, _ = w.Write(body.([]byte))
		} else {
			http.NotFound(w, r)
		}
	}
}

func (m *manager) serveStream(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(stream.MaxFrame)
	var frame bytes.Buffer
	for {
		_, reader, err := socket.Reader(r.Context())
		if err != nil {
			return
		}
		frame.Reset()
		if _, err := frame.ReadFrom(reader); err != nil || !m.receive(socket, frame.Bytes()) {
			return
		}
	}
}

func (m *manager) receive(socket *websocket.Conn, frame []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	kind := stream.FrameType(frame[0])
	payload := frame[1:]
	switch {
	case kind == stream.FrameHello:
		m.socket = socket
		m.hello = stream.Hello{}
		Expect(json.Unmarshal(payload, &m.hello)).To(Succeed())
		m.secrets = m.hello.Secrets
		m.write(Must(stream.JSONFrame(stream.FrameWelcome, stream.Welcome{Cursor: m.cursor})))
	case socket != m.socket:
		return false
	case kind == stream.FrameSecrets:
		Expect(json.Unmarshal(payload, &m.secrets)).To(Succeed())
	case kind == stream.FrameRecords:
		for len(payload) > 0 {
			record, rest, err := stream.NextRecord(payload)
			Expect(err).NotTo(HaveOccurred())
			if record.Offset <= m.cursor {
				m.repeats++
			}
			payload = rest
			m.cursor = record.Offset
			if m.onRecord != nil {
				m.onRecord(record)
			}
			if m.onRecord == nil || record.Kind != stream.KindOutput {
				record.Data = slices.Clone(record.Data)
				m.records = append(m.records, record)
			}
		}
		if !m.withholdAcks.Load() {
			m.write(stream.NumberFrame(stream.FrameAck, m.cursor))
		}
	}
	return true
}

func (m *manager) write(frame []byte) {
	if m.socket != nil {
		_ = m.socket.Write(context.Background(), websocket.MessageBinary, frame)
	}
}

func (m *manager) locked(do func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	do()
}

func (m *manager) send(command stream.Command) {
	m.locked(func() { m.write(Must(stream.JSONFrame(stream.FrameCommand, command))) })
}

func (m *manager) resumeAcks() {
	m.withholdAcks.Store(false)
	m.locked(func() { m.write(stream.NumberFrame(stream.FrameAck, m.cursor)) })
}

func (m *manager) disconnect() {
	m.locked(func() {
		if m.socket != nil {
			_ = m.socket.CloseNow()
			m.socket = nil
		}
	})
}

func (m *manager) of(kind stream.Kind) (records []stream.Record) {
	m.locked(func() {
		for _, record := range m.records {
			if record.Kind == kind {
				records = append(records, record)
			}
		}
	})
	return records
}

func (m *manager) text(kind stream.Kind) string {
	var text strings.Builder
	for _, record := range m.of(kind) {
		text.Write(record.Data)
	}
	return text.String()
}

func (m *manager) output() string { return m.text(stream.KindOutput) }

func (m *manager) masked() (values []string) {
	m.locked(func() { values = slices.Clone(m.secrets) })
	return values
}

// nth waits for a record of a kind, counting from one, and decodes it.
func nth[T any](m *manager, kind stream.Kind, n int) (value T) {
	EventuallyWithOffset(2, func() int { return len(m.of(kind)) }).Should(BeNumerically(">=", n))
	Expect(json.Unmarshal(m.of(kind)[n-1].Data, &value)).To(Succeed())
	return value
}

// testEnv is the part of testing.TB that Ginkgo has too.
type testEnv interface {
	TempDir() string
	Cleanup(func())
}

type pod struct {
	*manager
	t       testEnv
	dir     string
	fetch   layout.Fetch
	sidecar layout.Sidecar
	shim    layout.Shim
	shimEnv []string

	sidecarProcess, shimProcess *gexec.Session
	run                         string
	number                      uint64
}

func newPod(t testEnv, artifact string) *pod {
	p := &pod{t: t, dir: t.TempDir(), manager: &manager{artifact: []byte(artifact)}}
	server := httptest.NewUnstartedServer(p.manager)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	access := layout.Manager{
		URL: server.URL, ServerName: "example.com", TokenFile: p.write("token", "pod-token\n"),
		CAFile: p.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))),
	}
	p.fetch = layout.Fetch{
		Manager: access, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(p.artifact)), ByteLength: int64(len(artifact)),
		Artifact: p.path("artifact/bridge"), Shim: p.path("bin/shim"),
	}
	// The path is too long for a socket's address, as it can be on a stand-in node.
	socket := p.path(strings.Repeat("deep", 30) + "/shim.sock")
	p.sidecar = layout.Sidecar{Manager: access, Socket: socket, JournalDir: p.path("journal"), JournalBytes: 64 << 20}
	p.shim = layout.Shim{Socket: socket, Artifact: p.fetch.Artifact, Digest: p.fetch.Digest, PluginID: "test", Volume: p.path("volume"), TempDir: p.path("tmp")}
	return p
}

func (p *pod) path(name string) string { return filepath.Join(p.dir, name) }

func (p *pod) write(name, content string) string {
	Expect(os.MkdirAll(filepath.Dir(p.path(name)), 0o755)).To(Succeed())
	Expect(os.WriteFile(p.path(name), []byte(content), 0o755)).To(Succeed())
	return p.path(name)
}

func (p *pod) container(path, subcommand string, config any, env ...string) *gexec.Session {
	cmd := exec.Command(path, subcommand)
	cmd.Env = append(slices.Clone(env), "PATH="+os.Getenv("PATH"), layout.ConfigVar+"="+string(Must(json.Marshal(config))))
	session := Must(gexec.Start(cmd, nil, nil))
	p.t.Cleanup(func() {
		if subcommand == "shim" {
			session.Terminate().Wait("20s")
		}
		session.Kill().Wait("20s")
	})
	return session
}

func (p *pod) runFetch() *gexec.Session { return p.container(program, "fetch", p.fetch).Wait("30s") }
func (p *pod) startSidecar()            { p.sidecarProcess = p.container(program, "sidecar", p.sidecar) }
func (p *pod) startShim() {
	p.shimProcess = p.container(p.fetch.Shim, "shim", p.shim, p.shimEnv...)
}

func (p *pod) start() *pod {
	Expect(p.runFetch()).To(gexec.Exit(0))
	p.startSidecar()
	p.startShim()
	p.awaitRun(1)
	return p
}

func (p *pod) awaitRun(n int) {
	p.run = nth[stream.RunStarted](p.manager, stream.KindRunStarted, n).Run
	p.number = 0
}

func (p *pod) exit(n int) stream.RunExited {
	return nth[stream.RunExited](p.manager, stream.KindRunExited, n)
}

func (p *pod) command(command stream.Command) stream.Command {
	p.number++
	command.Run = p.run
	command.Number = p.number
	p.send(command)
	return command
}

func (p *pod) sh(script string) stream.Command {
	return p.command(stream.Command{Line: []byte(`"` + script + `"`)})
}

func (p *pod) task(task stream.Task) stream.TaskResult {
	done := len(p.of(stream.KindTaskDone))
	p.command(stream.Command{Task: &task})
	return nth[stream.TaskResult](p.manager, stream.KindTaskDone, done+1)
}

// pid runs a script that prints "pid N".
func (p *pod) pid(script string) (pid int) {
	before := len(p.output())
	p.sh(script)
	Eventually(func() error { _, err := fmt.Sscanf(p.output()[before:], "pid %d\n", &pid); return err }).Should(Succeed())
	return pid
}

// state is a process's state letter, or "" once it has been reaped.
func state(pid int) func() string {
	return func() string {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		_, rest, _ := strings.Cut(string(stat), ") ")
		return rest[:min(1, len(rest))]
	}
}

func sequence(last int) string {
	var text strings.Builder
	for i := 1; i <= last; i++ {
		fmt.Fprintln(&text, i)
	}
	return text.String()
}
