package assembler_test

import (
	"cmp"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"bobbin.dev/bobbin/assembler"
	"bobbin.dev/bobbin/assembler/event"
	"bobbin.dev/bobbin/protocol"
)

var _ = BeforeSuite(func() {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Expect(flag.Set("rapid.seed", "1")).To(Succeed())
	}
	Expect(flag.Set("rapid.nofailfile", "true")).To(Succeed())
})

var bareName = regexp.MustCompile(`([{,])(\w+):`)

// line turns deltas in short form, `kind name:'value',…`, into a notification.
func line(deltas ...string) []byte {
	objects := make([]string, len(deltas))
	for i, d := range deltas {
		kind, rest, _ := strings.Cut(d, " ")
		objects[i] = "{" + strings.TrimSuffix("kind:'"+kind+"',"+rest, ",") + "}"
	}
	list := strings.NewReplacer("'", `"`, `"id":`, `"providerItemId":`, `"turn":`, `"providerTurnId":`).
		Replace(bareName.ReplaceAllString(strings.Join(objects, ","), `$1"$2":`))
	return []byte(`{"jsonrpc":"2.0","method":"thread/delta","params":{"threadId":"th","deltas":[` + list + `]}}`)
}

func decode(deltas ...string) []protocol.Delta {
	_, decoded, ok := new(assembler.Decoder).Decode(line(deltas...))
	if !ok {
		panic("not a notification: " + string(line(deltas...)))
	}
	return decoded
}

// session drives a Thread and keeps what a store would.
type session struct {
	*assembler.Thread
	cfg    assembler.Config
	now    time.Time
	events []event.Event
	pieces [][]byte
}

func newSession(cfg assembler.Config) *session {
	cfg.ThreadID = "th"
	cfg.ProviderID = "p"
	cfg.Prefix = "x"
	return &session{Thread: assembler.NewThread(cfg), cfg: cfg}
}

// fold applies each delta as its own batch; "+N" lets N milliseconds pass.
func (s *session) fold(deltas ...string) *session {
	for _, d := range deltas {
		if ms, err := strconv.Atoi(d); err == nil {
			s.now = s.now.Add(time.Duration(ms) * time.Millisecond)
		} else {
			s.events = s.Fold(s.events, decode(d), s.now)
		}
	}
	return s
}

func (s *session) commit() []byte {
	s.events = s.Flush(s.events)
	piece, full := s.Checkpoint()
	if full {
		s.pieces = nil
	}
	if piece != nil {
		s.pieces = append(s.pieces, piece)
	}
	return piece
}

// restart commits, restores, and returns how many events were read back.
func (s *session) restart() (read int) {
	s.commit()
	var err error
	s.Thread, err = assembler.Restore(s.cfg, s.pieces, func(yield func(event.Event) bool) {
		for _, e := range slices.Backward(s.events) {
			read++
			if !yield(e) {
				return
			}
		}
	})
	if err != nil {
		panic(err)
	}
	return read
}

func (s *session) shown() []string {
	s.events = s.Flush(s.events)
	return render(s.events)
}

// render gives "type turn body" for each event, without quotes or id prefixes.
func render(events []event.Event) []string {
	short := strings.NewReplacer(`"`, "", "x-", "", "parentToolCallId", "parent")
	lines := []string{}
	for _, e := range events {
		body := string(e.Body)
		if e.Type.CarriesItem() {
			body = body[len(`{"item":`) : len(body)-1]
		} else if e.Type.IsStream() {
			body = fmt.Sprintf("%s%s <%s>", e.ItemID, strings.TrimSuffix(" in "+e.Parent, " in "), e.Delta)
		}
		if e.Reset {
			body += " reset"
		}
		lines = append(lines, short.Replace(strings.TrimSpace(fmt.Sprint(e.Type, " ", cmp.Or(e.TurnID, "-"), " ", body))))
	}
	return lines
}

func streamed(events []event.Event) string {
	var text strings.Builder
	for _, e := range events {
		text.WriteString(e.Delta)
	}
	return text.String()
}

const (
	turnOpen = "turn.open"
	turnEnd  = "turn.boundary status:'completed'"
	tool     = "{type:'tool',tool:'f'}"
	command  = "{type:'command',command:'ls',cwd:'/'}"
	task     = "{type:'backgroundTask',familyId:'f',taskType:'t',description:'d',status:'pending',taskStatus:'running',skipTranscript:false}"
	delegate = "{type:'delegation',childRef:'c',label:'l',background:true,summary:'s'}"
	look     = "presentation:{label:{pending:'p',completed:'c'},icon:{glyph:'g'}}"
	fallback = "noTurnFallback:{rawType:'r',raw:{jsonrpc:'2.0',method:'m'}}"
	tokens   = "{totalTokens:3,inputTokens:2,cachedInputTokens:0,outputTokens:1,reasoningOutputTokens:0}"
)

func say(key, text string) string {
	return "item.textDelta key:{" + key + "},channel:'agentMessage',text:'" + text + "'"
}
func open(key, item string) string { return "item.open key:{" + key + "},item:" + item }
func done(key, item string) string {
	return "item.close key:{" + key + "},status:'completed',item:" + item
}
func endText(key string) string { return "item.textClose key:{" + key + "},channel:'agentMessage'" }
