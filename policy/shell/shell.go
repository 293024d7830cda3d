// Package shell says what a command line would do, as far as that can be known without running it.
//
// It errs on the side of doubt. Whatever it cannot be sure of is named in a Line's Flaw or Unresolved.
package shell

import (
	"fmt"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxLine bounds the parser's time and its stack.
	maxLine = 64 << 10
	// maxCommands bounds the work of a line whose launchers could be read in many ways.
	maxCommands = 1000
	// maxDepth is how many shells and launchers inside each other are followed.
	maxDepth = 16
)

// Line is all that a command line does.
type Line struct {
	// Commands has each simple command, with those inside substitutions, launchers and further shells.
	Commands []Command
	// Reads and Writes are the files of its redirections.
	Reads, Writes []string
	// Folders has the arguments of its cd commands, in order.
	Folders []string
	// Flaw says why the line may do something other than its commands say, as when it sets a variable.
	Flaw string
	// Unresolved says why it may run a command that is not listed. Such a line also has a Flaw.
	Unresolved string
	// UnknownWrite says that it writes a file whose name is known only when it runs.
	UnknownWrite bool
}

// Command is one simple command. Its first word is known.
type Command []Word

// Word is an argument. One that is not Known has its source as Text, and may become any number of words.
type Word struct {
	Text  string
	Known bool
}

// String gives the command as a person would type it.
func (c Command) String() string {
	texts := make([]string, len(c))
	for i, word := range c {
		texts[i] = word.Text
		if word.Known {
			texts[i] = Quote(word.Text)
		}
	}
	return strings.Join(texts, " ")
}

// Quote writes text as one word of a command line.
func Quote(text string) string {
	plain := func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./:=@,+%", r))
	}
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !plain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Parse reads a line as bash would.
func Parse(source string) Line {
	r := &reader{}
	r.script(source, syntax.LangBash)
	return r.Line
}

type reader struct {
	Line
	depth, visits int
}

func (r *reader) flaw(format string, args ...any) {
	if r.Flaw == "" {
		r.Flaw = fmt.Sprintf(format, args...)
	}
}

func (r *reader) unresolved(format string, args ...any) {
	if r.Unresolved == "" {
		r.Unresolved = fmt.Sprintf(format, args...)
		r.Flaw = r.Unresolved
	}
}

// descend runs inner one level deeper, unless the line has been followed as far as it will be.
func (r *reader) descend(inner func()) {
	r.visits++
	if r.depth == maxDepth || r.visits > maxCommands {
		r.unresolved("it has too many commands inside each other")
		return
	}
	r.depth++
	inner()
	r.depth--
}

func (r *reader) script(source string, dialect syntax.LangVariant) {
	if len(source) > maxLine {
		r.unresolved("it is longer than 64 KiB")
		return
	}
	file, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(source), "")
	if err != nil {
		r.unresolved("it cannot be parsed: %v", err)
		return
	}
	// The parser takes some of these for white space, and the shell does not.
	if strings.ContainsFunc(source, func(c rune) bool { return c != '\n' && c != '\t' && unicode.IsControl(c) }) {
		r.unresolved("it has a control character")
	}
	walk := &walker{reader: r, source: source, dialect: dialect}
	syntax.Walk(file, walk.visit)
}
