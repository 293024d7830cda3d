package session

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/protocol"
)

const (
	// maxStride is the most that one gap between records counts for. A connected pod ticks more often,
	// so a longer gap is an outage or a jump of its clock, and not the bridge's silence.
	maxStride = 5 * stream.TickInterval
	// deadlineStep is how often deadlines are checked in a flood of records.
	deadlineStep = 100 * time.Millisecond
)

// Apply takes the next journal record. One at or before the cursor is ignored.
func (p *Pod) Apply(record stream.Record) {
	if record.Offset <= p.cursor {
		return
	}
	follows := record.Offset == p.cursor+1
	p.cursor, p.journalNow = record.Offset, record.Time
	if !follows && record.Kind != stream.KindRunExited {
		p.loseRecords()
	}
	p.passTime(record.Time.Add(-record.Paused))
	switch record.Kind {
	case stream.KindOutput:
		for line := range bytes.Lines(record.Data) {
			p.applyLine(line)
		}
	case stream.KindCommand:
		if len(record.Data) >= 8 {
			p.written(binary.BigEndian.Uint64(record.Data))
		}
	case stream.KindTaskDone:
		p.applyTaskResult(record.Data)
	case stream.KindRunStarted:
		var started stream.RunStarted
		if protocol.Unmarshal(record.Data, &started) == nil {
			p.startRun(started.Run)
		}
	case stream.KindRunExited:
		exit := stream.RunExited{Cause: "the bridge ended"}
		err := protocol.Unmarshal(p.masker.JSON(record.Data), &exit)
		p.endRun(exit, err == nil && follows && !exit.Recovered)
	case stream.KindTerminating:
		p.state.Stopping, p.state.Terminating = true, true
	case stream.KindLineDropped:
		p.tellWorking(event.TypeSystemError, event.SystemError{Code: codeLineDropped, Message: string(record.Data)})
	}
}

// loseRecords deals with a hole in the journal. Only a restart of the sidecar leaves one, so the run is
// over, and what survives of it can neither complete a turn nor prove that one was not delivered.
func (p *Pod) loseRecords() {
	if run := p.state.Run; run != "" {
		p.endRun(stream.RunExited{Cause: "the pod's sidecar restarted, and lost part of its journal"}, false)
		p.state.Run, p.state.Stopping = run, true
	}
}

func (p *Pod) passTime(clock time.Time) {
	if !p.clock.IsZero() {
		p.elapsed += min(max(clock.Sub(p.clock), 0), maxStride)
	}
	if p.clock = clock; p.elapsed < deadlineStep {
		return
	}
	elapsed := p.elapsed
	p.elapsed = 0
	for _, c := range slices.Clone(p.state.Calls) {
		if c.Written {
			c.Age.add(elapsed)
		}
		if c.Age.reached(c.timeout()) && c.isTask() {
			p.cancelTask(c)
			p.taskDone(c, stream.TaskResult{Error: c.late()})
		} else if c.Age.reached(c.timeout()) {
			p.answered(c, nil, &protocol.Error{Code: codeTimeout, Message: c.late()})
		}
	}
	for _, t := range p.threads {
		t.elapse(elapsed)
	}
}

func (p *Pod) applyTaskResult(data []byte) {
	var result stream.TaskResult
	if err := protocol.Unmarshal(data, &result); err != nil {
		result = p.unreadableResult(data, err)
	}
	result.Error, result.Output = p.masker.String(result.Error), p.masker.JSON(result.Output)
	number, _ := strconv.ParseUint(result.ID, 10, 64)
	switch t, c := p.findCall(number); {
	case c == nil || !c.isTask():
	case t == nil:
		p.taskDone(c, result)
	default:
		t.taskDone(c, result)
	}
}

// unreadableResult fails the task that a result names. If it names none, that task is left to time out.
func (p *Pod) unreadableResult(data []byte, cause error) stream.TaskResult {
	const summary = "a result from the pod could not be read"
	var named struct {
		ID string `json:"id"`
	}
	_ = protocol.Unmarshal(data, &named) // The id may come before the damage.
	for _, t := range p.threads {
		if named.ID == "" && t.findCall((*call).isTask) != nil {
			t.emit(event.TypeWarning, "", event.Warning{Category: event.WarningGeneral, Summary: summary, Details: cause.Error()})
		}
	}
	return stream.TaskResult{ID: named.ID, Error: summary + ": " + cause.Error()}
}

// tellWorking reports what cannot be traced to one thread to all that it may concern.
func (p *Pod) tellWorking(kind event.Type, body any) {
	for _, t := range p.threads {
		if t.working() {
			t.emit(kind, "", body)
		}
	}
}
