package session

import (
	"bytes"
	"hash/fnv"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

// command numbers a command and binds it to the current run. With no run there is nobody to tell.
func (p *Pod) command(command stream.Command) uint64 {
	if p.state.Run == "" {
		return 0
	}
	p.state.LastCommand++
	command.Run, command.Number = p.state.Run, p.state.LastCommand
	p.commands = append(p.commands, command)
	return command.Number
}

// write takes a line that the protocol package encoded from values that were checked on their way in.
func (p *Pod) write(line []byte, err error) uint64 {
	if err != nil {
		panic("encoding a message for a bridge: " + err.Error())
	}
	return p.command(stream.Command{Line: bytes.TrimSuffix(line, []byte("\n"))})
}

func (p *Pod) request(method string, params any) uint64 {
	return p.write(protocol.EncodeRequest(protocol.IntID(int64(p.state.LastCommand+1)), method, params))
}

func (p *Pod) reject(request jsontext.Value, rejection *protocol.Error) {
	p.write(protocol.EncodeError(request, rejection))
}

func (p *Pod) runTask(thread string, task stream.Task) uint64 {
	task.ID, task.Thread = strconv.FormatUint(p.state.LastCommand+1, 10), thread
	return p.command(stream.Command{Task: &task})
}

func (p *Pod) cancelTask(c *call) {
	p.runTask("", stream.Task{Cancel: strconv.FormatUint(c.Number, 10)})
}

func (t *Thread) reply(request jsontext.Value, result any) {
	t.pod.write(protocol.EncodeResult(request, result))
	t.noteReply()
}

func (t *Thread) reject(request jsontext.Value, rejection *protocol.Error) {
	t.pod.reject(request, rejection)
	t.noteReply()
}

// noteReply says that the thread's agent may be waiting for the pod's latest command.
func (t *Thread) noteReply() {
	if s := t.state.Session; s != nil {
		s.LastReply = t.pod.state.LastCommand
		t.touch()
	}
}

// hasUnwritten leaves other threads' commands out, since a busy pod nearly always has one on its way.
func (t *Thread) hasUnwritten() bool {
	done := t.pod.state.CommandsDone
	return t.state.Session.LastReply > done || t.findCall(func(c *call) bool { return c.Number > done }) != nil
}

// uniqueNumber differs for each command, on this claim and, all but certainly, on any other.
func (p *Pod) uniqueNumber() uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(p.state.Run))
	return hash.Sum64() + p.state.LastCommand
}

// written notes that the journal shows a command, and so all of this run's before it.
func (p *Pod) written(number uint64) {
	p.state.CommandsDone = max(p.state.CommandsDone, min(number, p.state.LastCommand))
	t, c := p.findCall(number)
	if c == nil {
		return
	}
	if c.Written = true; t == nil {
		return
	}
	t.touch()
	if turn := t.turns[c.Subject]; turn != nil && turn.Attempt == number {
		turn.Attempt = 0
		t.save(turn)
	}
}

// findCall gives a call with its thread, which is nil for one of the pod's own.
func (p *Pod) findCall(number uint64) (*Thread, *call) {
	match := func(c *call) bool { return c.Number == number }
	for _, t := range p.threads {
		if c := t.findCall(match); c != nil {
			return t, c
		}
	}
	for _, c := range p.state.Calls {
		if match(c) {
			return nil, c
		}
	}
	return nil, nil
}
