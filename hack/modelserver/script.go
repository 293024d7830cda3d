package modelserver

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var marker = regexp.MustCompile(`(?s)\[\[(say|think|slow|run|read|write|edit|tool|fail|history)(?: (.*?))?\]\]`)

// reply is the model's next message: a refusal, a tool call or text.
type reply struct {
	status  int
	thought string
	call    *call
	text    string
	pause   time.Duration
}

// play finds the script and the step that is due from the conversation alone, because agents retry
// requests and make others on the side.
func play(entries []entry, tools []string, scripts map[string]string) reply {
	if len(tools) == 0 {
		return reply{text: "A scripted conversation."} // A title or a summary.
	}
	var results []string
	for i, e := range slices.Backward(entries) {
		switch {
		case e.kind == toolResult:
			results = slices.Insert(results, 0, e.text)
		case e.kind == modelText && strings.TrimSpace(e.text) != "" && (i+1 == len(entries) || entries[i+1].kind != toolCall):
			return unscripted
		case e.kind == userText:
			if steps := scriptOf(e.text, scripts); steps != nil {
				return step(steps, results, entries[:i], tools)
			}
		}
	}
	return unscripted
}

var unscripted = reply{text: "This is a scripted model, and it has no script for that message."}

func scriptOf(text string, scripts map[string]string) [][]string {
	for phrase, script := range scripts {
		if !marker.MatchString(text) && strings.Contains(text, phrase) {
			text = script
		}
	}
	return marker.FindAllStringSubmatch(text, -1)
}

func step(steps [][]string, results []string, earlier []entry, tools []string) (r reply) {
	last := ""
	for _, s := range steps {
		verb, argument := s[1], s[2]
		number, _ := strconv.Atoi(argument)
		switch verb {
		case "think":
			r.thought = argument
			continue
		case "say":
			r.text = argument
		case "slow":
			r.text, r.pause = strings.TrimSpace(strings.Repeat("word ", min(max(number, 1), 100_000))), 100*time.Millisecond
		case "history":
			r.text = "History:" + history(earlier)
		case "fail":
			if r.status = number; number < 400 || number > 599 {
				return reply{status: http.StatusBadRequest, text: s[0] + " needs a status from 400 to 599"}
			}
		default:
			if len(results) > 0 {
				last, results, r.thought = results[0], results[1:], ""
				continue
			}
			var err error
			if r.call, err = callFor(verb, argument, tools); err != nil {
				return reply{status: http.StatusBadRequest, text: fmt.Sprintf("%s: %v", s[0], err)}
			}
		}
		return r
	}
	r.text = "Result: " + last
	return r
}

func history(entries []entry) (text string) {
	for _, e := range entries {
		if e.kind == userText {
			for _, s := range marker.FindAllStringSubmatch(e.text, -1) {
				text += " (" + strings.TrimSpace(s[1]+" "+s[2]) + ")"
			}
		}
	}
	return text
}
