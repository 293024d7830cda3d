package policy

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"bobbin.dev/bobbin/policy/shell"
)

// Decision is what becomes of a request.
type Decision string

// The decisions, from the most lenient to the strictest.
const (
	Allow Decision = "Allow"
	Ask   Decision = "Ask"
	Deny  Decision = "Deny"
)

// PresetReadOnly stands for the commands that only read the workspace.
const PresetReadOnly = "ReadOnly"

// Rule decides the requests that it matches. It has one of Command, Path, Tool and Preset.
type Rule struct {
	// Command is a prefix of whole words.
	Command []string `json:"command,omitzero"`
	// Path is a pattern for files that are changed, relative to the workspace unless it is absolute.
	Path string `json:"path,omitzero"`
	// Tool is a pattern for the names of tools.
	Tool     string   `json:"tool,omitzero"`
	Preset   string   `json:"preset,omitzero"`
	Decision Decision `json:"decision"`
}

// String gives the rule as a manifest has it.
func (r Rule) String() string {
	match := "preset: " + r.Preset
	switch {
	case len(r.Command) > 0:
		match = "command: [" + strings.Join(r.Command, ", ") + "]"
	case r.Path != "":
		match = fmt.Sprintf("path: %q", r.Path)
	case r.Tool != "":
		match = fmt.Sprintf("tool: %q", r.Tool)
	}
	return "{" + match + ", decision: " + string(r.Decision) + "}"
}

// Subject says in words what the rule is about.
func (r Rule) Subject() string {
	switch {
	case len(r.Command) > 0:
		return "running " + strings.Join(r.Command, " ")
	case r.Path != "":
		return "changing " + r.Path
	}
	return "using the tool " + r.Tool
}

// Rules are a Provider's. Their order does not matter, since the strictest match wins.
type Rules []Rule

// builtInTools are names that agents' own settings use, and that no request has.
var builtInTools = []string{"bash", "shell", "edit", "write"}

// Validate names the first rule that could never match as its author meant.
func (rules Rules) Validate() error {
	for i, rule := range rules {
		var fault string
		switch {
		case !doublestar.ValidatePattern(rule.Path) || !doublestar.ValidatePattern(rule.Tool):
			fault = "its pattern is malformed"
		case slices.Contains(strings.Split(rule.Path, "/"), ".."):
			fault = `its path has ".."; give a path in the workspace, or an absolute one`
		case len(rule.Command) > 0 && strings.ContainsAny(rule.Command[0], " \t"):
			fault = "give each word of its command by itself, as in [git, push]"
		case slices.Contains(rule.Command, "*") || len(rule.Command) > 0 && strings.Contains(rule.Command[0], "*"):
			fault = `its command is a prefix of whole words, and takes no "*"`
		case slices.Contains(builtInTools, strings.ToLower(rule.Tool)):
			fault = "an agent's shell and its edits are judged by rules with command and path, and not as tools"
		default:
			continue
		}
		return fmt.Errorf("rules[%d], %s: %s", i, rule, fault)
	}
	return nil
}

// Restrict reports whether any rule asks or denies. Such rules hold only if the bridge puts every request to Bobbin.
func (rules Rules) Restrict() bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Decision != Allow })
}

// OnPaths gives the rules that ask about paths or deny them.
func (rules Rules) OnPaths() Rules {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return r.Decision == Allow || r.Path == "" })
}

func (rules Rules) restrictPaths() bool { return len(rules.OnPaths()) > 0 }

func (rules Rules) restrictShell() bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return r.Decision != Allow && r.Tool == "" })
}

var byStrictness = []Decision{Allow, Ask, Deny}

// strictest gives the strictest rule that matches, or nil.
func (rules Rules) strictest(matches func(Rule) bool) (found *Rule) {
	for i, rule := range rules {
		if matches(rule) && (found == nil || slices.Index(byStrictness, rule.Decision) > slices.Index(byStrictness, found.Decision)) {
			found = &rules[i]
		}
	}
	return found
}

// ForPath gives the strictest rule for a change to a file, or nil. The file is absolute, or relative to the workspace.
func (rules Rules) ForPath(file string) *Rule {
	return rules.strictest(func(r Rule) bool { return r.matchesPath(file) })
}

// ForTool gives the strictest rule for a tool, or nil.
func (rules Rules) ForTool(name string) *Rule {
	return rules.strictest(func(r Rule) bool {
		// Agents' own settings spell the same tool as WebFetch, webfetch or webFetch.
		return r.Tool != "" && doublestar.MatchUnvalidated(strings.ToLower(r.Tool), strings.ToLower(name))
	})
}

// matchesPath takes a pattern for a folder to mean all that is in it. A bare name that restricts does so in any folder.
func (r Rule) matchesPath(file string) bool {
	if r.Path == "" || path.IsAbs(r.Path) != path.IsAbs(file) {
		return false
	}
	pattern := path.Clean(r.Path)
	if r.Decision != Allow && !strings.Contains(strings.TrimSuffix(r.Path, "/"), "/") {
		pattern = path.Join("**", pattern)
	}
	return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(path.Join(pattern, "**"), file)
}

// allows reports whether an Allow rule covers a command, which must be spelled exactly as the rule is.
func (r Rule) allows(c shell.Command) bool {
	if r.Decision != Allow || len(r.Command) == 0 || len(c) < len(r.Command) {
		return false
	}
	return slices.EqualFunc(r.Command, c[:len(r.Command)], func(want string, got shell.Word) bool { return got.Known && got.Text == want })
}

// A match says whether a rule that restricts covers a command. It may depend on a word that is not known.
type match int

const (
	no match = iota
	perhaps
	yes
)

// restricts matches more widely than allows does. It takes the program from any folder, and looks past
// options, so that a rule for git push also covers git -C app push.
func (r Rule) restricts(c shell.Command) match {
	if r.Decision == Allow || len(r.Command) == 0 || path.Base(r.Command[0]) != c.Program() {
		return no
	}
	return max(matchWords(r.Command[1:], c[1:]), matchLetters(r.Command[1:], c[1:]))
}

// shortOptions is too short for most long options that have one dash, such as -delete.
var shortOptions = regexp.MustCompile(`^-[A-Za-z]{1,5}$`)

// matchLetters takes short options in any order and grouping, so that a rule for rm -rf covers rm -f -vr.
func matchLetters(wanted []string, words []shell.Word) match {
	var given string
	for _, word := range words {
		if word.Known && shortOptions.MatchString(word.Text) {
			given += word.Text
		}
	}
	isGiven := func(option string) bool { return shortOptions.MatchString(option) && strings.Trim(option, given) == "" }
	return matchWords(slices.DeleteFunc(slices.Clone(wanted), isGiven), words)
}

func matchWords(wanted []string, words []shell.Word) match {
	found, afterOption := no, false
	for _, word := range words {
		switch isOption := strings.HasPrefix(word.Text, "-"); {
		case len(wanted) == 0:
			return yes
		case !word.Known:
			found = perhaps
			afterOption = false
		case word.Text == wanted[0]:
			wanted = wanted[1:]
			afterOption = false
		// An option may stand anywhere among the arguments.
		case isOption || afterOption || strings.HasPrefix(wanted[0], "-"):
			afterOption = isOption && !strings.Contains(word.Text, "=")
		default:
			return found
		}
	}
	if len(wanted) == 0 {
		return yes
	}
	return found
}
