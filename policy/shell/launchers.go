package shell

import (
	"slices"
	"strings"
)

// A launcher is a program that runs the rest of its arguments as a command.
type launcher struct {
	// valued has its short options that take a value.
	valued string
	// operands is how many arguments stand between its options and the command.
	operands int
}

var launchers = map[string]launcher{
	"env": {valued: "uCSa"}, "command": {}, "builtin": {}, "exec": {valued: "a"}, "nohup": {}, "setsid": {}, "busybox": {},
	"time": {valued: "fo"}, "nice": {valued: "n"}, "ionice": {valued: "cnp"}, "stdbuf": {valued: "ioe"},
	"timeout": {valued: "sk", operands: 1}, "flock": {valued: "wE", operands: 1}, "taskset": {operands: 1}, "chrt": {operands: 1},
	"sudo": {valued: "ugCDhprtTU"}, "doas": {valued: "uC"}, "xargs": {valued: "adEILnPs"},
}

func (r *reader) launch(c Command, l launcher) {
	program := c.Program()
	if program == "command" && len(c) > 1 && (c[1].Text == "-v" || c[1].Text == "-V") {
		return
	}
	if program == "xargs" {
		// Its input gives further arguments, or the command itself.
		r.flaw("xargs takes arguments from its input")
		c = append(slices.Clone(c), Word{Text: "(its input)"})
	}
	r.afterOptions(program, l, c[1:])
}

// afterOptions finds the command among a launcher's arguments. Where an option may or may not take a value,
// it follows both readings.
func (r *reader) afterOptions(program string, l launcher, words []Word) {
	for len(words) > 0 {
		word, rest := words[0], words[1:]
		switch {
		case !word.Known && program == "xargs" && len(rest) == 0:
			return
		case !word.Known:
			r.unresolved("%s is given %s, which may be a command", program, word.Text)
			return
		case splitsAScript(program, word.Text):
			r.unresolved("%s %s reads a command line of its own", program, word.Text)
			return
		case word.Text == "--" || strings.Contains(word.Text, "=") && strings.HasPrefix(word.Text, "--"):
			r.doubtOption(program, word)
		case strings.HasPrefix(word.Text, "--") && len(rest) > 0:
			r.doubtOption(program, word)
			r.descend(func() { r.afterOptions(program, l, rest[1:]) })
		case strings.HasPrefix(word.Text, "-"):
			r.doubtOption(program, word)
			if at := strings.IndexAny(word.Text, l.valued); at == len(word.Text)-1 && len(rest) > 0 {
				rest = rest[1:]
			}
		case strings.Contains(word.Text, "=") && (program == "env" || program == "sudo"):
			r.flaw("it sets a variable")
		case l.operands > 0:
			l.operands--
		default:
			r.descend(func() { r.command(words) })
			return
		}
		words = rest
	}
}

// doubtOption is for options that may change the folder, the search path or the name that a command gets.
func (r *reader) doubtOption(program string, option Word) {
	if program != "timeout" && program != "nice" && option.Text != "--" {
		r.flaw("%s has the option %s", program, option.Text)
	}
}

func splitsAScript(program, option string) bool {
	isShort := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--")
	switch program {
	case "env":
		return isShort && strings.Contains(option, "S") || strings.HasPrefix(option, "--s")
	case "flock":
		return isShort && strings.Contains(option, "c") || strings.HasPrefix(option, "--c")
	}
	return false
}

var findLaunchers = []string{"-exec", "-execdir", "-ok", "-okdir"}

// findActions follows the commands that find runs for each file.
func (r *reader) findActions(c Command) {
	for i, word := range c {
		if !word.Known {
			r.flaw("find is given %s, which may be an action", word.Text)
		}
		if !slices.Contains(findLaunchers, word.Text) {
			continue
		}
		var action Command
		for _, part := range c[i+1:] {
			if part.Text == ";" || part.Text == "+" {
				break
			}
			part.Known = part.Known && !strings.Contains(part.Text, "{}")
			action = append(action, part)
		}
		if len(action) > 0 {
			r.flaw("find runs a command for each file")
			r.descend(func() { r.command(action) })
		}
	}
}
