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

var marker = regexp.MustCompile(`(?s)\[\[(say|think|slow|run|serve|read|write|edit|editall|delegate|tool|fail|history|and|after|break|forever)(?: (.*?))?\]\]`)

// instruction is one marker.
type instruction struct{ verb, argument string }

// A step is the markers of one reply.
type step []instruction

// modifiers say how the next reply goes, and are not a reply themselves.
var modifiers = []string{"think", "and", "after", "break", "forever"}

func parseScript(text string) (steps []step) {
	var next step
	for _, match := range marker.FindAllStringSubmatch(text, -1) {
		if match[1] == "and" && len(next) == 0 && len(steps) > 0 {
			next = steps[len(steps)-1]
			steps = steps[:len(steps)-1]
		}
		next = append(next, instruction{match[1], match[2]})
		if !slices.Contains(modifiers, match[1]) {
			steps = append(steps, next)
			next = nil
		}
	}
	if next != nil {
		steps = append(steps, next)
	}
	return steps
}

// endless reports whether the script never gets past the step.
func (s step) endless() bool {
	return slices.ContainsFunc(s, func(i instruction) bool {
		return i.verb == "forever" || i.verb == "break" && !strings.HasSuffix(i.argument, " once")
	})
}

// play finds the script and the step that is due from the conversation alone, because agents retry
// requests and make others on the side.
func play(entries []entry, tools []string, scripts map[string]string) reply {
	if len(tools) == 0 {
		return reply{text: "A scripted conversation."} // A title or a summary.
	}
	for i, e := range slices.Backward(entries) {
		if e.kind != userText {
			continue
		}
		if steps := parseScript(scriptFor(e.text, scripts)); steps != nil {
			return due(steps, entries[:i], entries[i+1:], tools)
		}
	}
	return unscripted
}

var unscripted = reply{text: "This is a scripted model, and it has no script for that message."}

func scriptFor(text string, scripts map[string]string) string {
	for phrase, script := range scripts {
		if !marker.MatchString(text) && strings.Contains(text, phrase) {
			return script
		}
	}
	return text
}

// due plays one step further for each reply that the model has given since the script's message.
func due(steps []step, before, since []entry, tools []string) reply {
	replies, results := repliesIn(since)
	if waits := waitsFor(results, tools); waits != nil {
		return reply{calls: waits}
	}
	if endless := slices.IndexFunc(steps, step.endless); endless >= 0 {
		replies = min(replies, endless)
	}
	switch {
	case replies < len(steps):
	case replies == len(steps) && results != nil:
		return reply{text: "Result: " + strings.Join(results, "\n")}
	default:
		return unscripted
	}
	var r reply
	for _, i := range steps[replies] {
		if err := r.apply(i, before, tools); err != nil {
			return reply{status: http.StatusBadRequest, text: fmt.Sprintf("[[%s %s]]: %v", i.verb, i.argument, err)}
		}
	}
	if r.once != "" {
		r.once = fmt.Sprint(steps[replies])
	}
	return r
}

// repliesIn counts the model's replies, and gives the results of the last one's calls.
func repliesIn(entries []entry) (replies int, results []string) {
	replying := false
	for _, e := range entries {
		fromModel := e.kind == toolCall || e.kind == modelText && strings.TrimSpace(e.text) != ""
		if fromModel && !replying && slices.ContainsFunc(results, runningCell.MatchString) {
			results = nil // This reply only waits, and is no step of the script.
		} else if fromModel && !replying {
			replies++
			results = nil
		}
		if e.kind == toolResult {
			results = append(results, e.text)
		}
		replying = fromModel || replying && e.kind == modelText
	}
	return replies, results
}

func (r *reply) apply(i instruction, before []entry, tools []string) error {
	number, _ := strconv.Atoi(i.argument)
	switch i.verb {
	case "and", "forever":
	case "think":
		r.thought = i.argument
	case "after":
		r.after = i.argument
	case "break":
		name, once := strings.CutSuffix(i.argument, " once")
		if !slices.Contains(faults, fault(name)) {
			return fmt.Errorf("it takes one of %v", faults)
		}
		r.fault = fault(name)
		if once {
			r.once = name
		}
	case "say":
		r.text = i.argument
	case "slow":
		r.text = numberedWords(min(max(number, 1), 100_000))
		r.pause = 100 * time.Millisecond
	case "history":
		r.text = "History:" + history(before)
	case "fail":
		if number < 400 || number > 599 {
			return fmt.Errorf("%q is not a status from 400 to 599", i.argument)
		}
		r.status = number
	default:
		c, err := callFor(i.verb, i.argument, tools)
		r.calls = append(r.calls, c)
		return err
	}
	return nil
}

// numberedWords differ, since Gemini CLI stops a model that repeats itself.
func numberedWords(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = "word" + strconv.Itoa(i+1)
	}
	return strings.Join(words, " ")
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
