package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Program is the command's name without its folder.
func (c Command) Program() string { return path.Base(c[0].Text) }

// stateful builtins change what later commands mean, or evaluate their arguments.
var stateful = []string{
	".", "source", "read", "readarray", "mapfile", "getopts", "hash", "enable", "set", "shopt", "unset", "let", "wait",
	"export", "declare", "typeset", "local", "readonly", "pushd", "popd", "bind", "compgen", "complete", "fc", "jobs",
}

// command lists one simple command, and whatever it starts in its turn.
func (r *reader) command(c Command) {
	if !c[0].Known {
		r.unresolved("the command %s is known only when it runs", c[0].Text)
		return
	}
	program := c.Program()
	if dialect, isShell := shells[program]; isShell {
		r.shell(c, dialect)
		return
	}
	if c[0].Text == "cd" {
		r.changeFolder(c)
		return
	}
	r.Commands = append(r.Commands, c)
	if launcher, launches := launchers[program]; launches {
		r.launch(c, launcher)
	}
	switch {
	case program == "eval", program == "watch":
		r.flaw("%s reads its arguments as a script", program)
		r.evaluate(c[1:])
	case program == "trap" && len(c) > 1:
		r.flaw("it sets a trap")
		r.evaluate(c[1:2])
	case program == "alias":
		r.unresolved("it defines an alias")
	case program == "find":
		r.findActions(c)
	case slices.Contains(stateful, program):
		r.flaw("%s changes the shell itself", program)
	case program == "printf" && len(c) > 1 && (!c[1].Known || strings.HasPrefix(c[1].Text, "-") || strings.Contains(c[1].Text, "%n")):
		r.flaw("printf may set a variable")
	case (program == "test" || program == "[") && slices.ContainsFunc(c, func(w Word) bool { return !w.Known || w.Text == "-v" || w.Text == "-R" }):
		r.flaw("%s may evaluate its arguments", program)
	}
}

func (r *reader) changeFolder(c Command) {
	if len(c) == 2 && c[1].Known && c[1].Text != "" && !strings.HasPrefix(c[1].Text, "-") {
		r.Folders = append(r.Folders, c[1].Text)
		return
	}
	r.Commands = append(r.Commands, c)
	r.flaw("it goes to a folder that is known only when it runs")
}

// evaluate follows words that are joined and read as a script.
func (r *reader) evaluate(words []Word) {
	var texts []string
	for _, word := range words {
		if !word.Known {
			r.unresolved("%s is run as a script", word.Text)
			return
		}
		if len(texts) > 0 || !strings.HasPrefix(word.Text, "-") && !isNumber(word.Text) {
			texts = append(texts, word.Text)
		}
	}
	r.descend(func() { r.script(strings.Join(texts, " "), syntax.LangBash) })
}

// shells gives the dialect in which each one's scripts are read. A script for sh must be plain POSIX, since
// that may be any shell.
var shells = map[string]syntax.LangVariant{
	"bash": syntax.LangBash, "zsh": syntax.LangBash, "ksh": syntax.LangBash, "sh": syntax.LangPOSIX, "dash": syntax.LangPOSIX, "ash": syntax.LangPOSIX,
}

var systemFolders = []string{"/bin", "/usr/bin", "/usr/local/bin"}

// shell sees through the wrapper that agents put around their commands. Any other use of a shell is a command
// like the rest, whose script is followed too if it is there to read.
func (r *reader) shell(c Command, dialect syntax.LangVariant) {
	name := c[0].Text
	isSystems := !strings.Contains(name, "/") || slices.Contains(systemFolders, strings.TrimSuffix(name, "/"+c.Program()))
	isWrapper := len(c) == 3 && c[1].Known && slices.Contains([]string{"-c", "-lc", "-cl", "-ec"}, c[1].Text) && !strings.HasPrefix(c[2].Text, "-")
	if !isSystems || !isWrapper {
		r.Commands = append(r.Commands, c)
	}
	inline, fromInput := false, false
	for i := 1; i < len(c); i++ {
		switch word := c[i]; {
		case !word.Known:
			r.unresolved("%s is given %s, which may be a script", c.Program(), word.Text)
			return
		case word.Text == "--version" || word.Text == "--help":
			return
		case word.Text == "--rcfile" || word.Text == "--init-file":
			r.flaw("%s is given a start-up file", c.Program())
			i++
		case strings.HasPrefix(word.Text, "--"):
		case strings.HasPrefix(word.Text, "-") || strings.HasPrefix(word.Text, "+"):
			inline = inline || strings.Contains(word.Text, "c")
			fromInput = fromInput || strings.Contains(word.Text, "s")
			i += strings.Count(strings.ToLower(word.Text), "o")
		case inline:
			r.descend(func() { r.script(word.Text, dialect) })
			return
		case !fromInput && !strings.HasPrefix(word.Text, "/dev/") && !strings.HasPrefix(word.Text, "/proc/"):
			return
		}
	}
	r.unresolved("%s reads its script from its input", c.Program())
}
