package policy

import (
	"regexp"
	"slices"
	"strings"

	"bobbin.dev/bobbin/policy/shell"
)

// A reader is a program of the ReadOnly preset, with the options under which it only reads the files that
// it is given. Any other option is refused: programs accept abbreviations, so a list of bad ones would not do.
type reader struct {
	// flags and valued are its short options, without and with a value. counts allows one such as -20.
	flags, valued string
	counts        bool
	// attached matches further short options, whole.
	attached *regexp.Regexp
	// long are its long options that take no value, or one after "=". longValued may have theirs as the next word.
	long, longValued string
	// script checks its first operand, which is then no file. scriptOption gives that operand as an option.
	script       func(string) bool
	scriptOption string
	// textOnly says that no operand is a file, and maxFiles that a further one would be written.
	textOnly bool
	maxFiles int
}

func anything(string) bool { return true }

// printsLines matches the sed scripts that print some lines by their numbers.
var printsLines = regexp.MustCompile(`^(?:(?:\d+|\$)(?:,(?:\+?\d+|\$))?p;?)+$`)

const (
	searchOptions = "count fixed-strings ignore-case invert-match line-number files-with-matches files-without-match " +
		"only-matching quiet word-regexp line-regexp with-filename no-filename no-messages color text null"
	searchValued = "after-context before-context context max-count"
	diffOptions  = "stat numstat shortstat dirstat summary name-only name-status patch no-patch raw unified color no-color word-diff color-words " +
		"diff-filter find-renames no-renames ignore-all-space ignore-space-change ignore-blank-lines check minimal patience histogram " +
		"no-ext-diff no-textconv exit-code quiet relative full-index function-context"
	logOptions = diffOptions + " oneline graph decorate no-decorate all branches tags remotes reverse first-parent merges no-merges follow " +
		"format pretty date abbrev abbrev-commit left-right topo-order date-order full-history"
	logValued = "max-count skip since until after before author committer grep"
)

var readers = map[string]reader{
	"pwd":  {flags: "LP", textOnly: true},
	"true": {textOnly: true},
	"ls":   {flags: "1aAdFhilnprRsStU", long: "all almost-all human-readable recursive color group-directories-first"},
	"cat":  {flags: "AbeEnstTv", long: "number"},
	"head": {flags: "qv", valued: "cn", counts: true, longValued: "lines bytes"},
	"tail": {flags: "qv", valued: "cn", counts: true, longValued: "lines bytes"},
	"nl":   {valued: "bnsvw"},
	"wc":   {flags: "clLmw", long: "lines words bytes chars"},
	"cut":  {flags: "s", valued: "bcdf"},
	"sort": {flags: "bdfghnrsuV", valued: "kt", long: "numeric-sort reverse unique"},
	"uniq": {flags: "cdiu", maxFiles: 1},
	"tr":   {flags: "cds", textOnly: true},
	"stat": {valued: "c", longValued: "format"},
	"du":   {flags: "achkms", valued: "d", longValued: "max-depth"},
	"sed":  {flags: "n", script: printsLines.MatchString},
	"grep": {
		flags: "acEFGhHiIlLnoPqrsvwxz", valued: "ABCem", counts: true, script: anything, scriptOption: "e",
		long: searchOptions + " recursive extended-regexp", longValued: searchValued + " include exclude exclude-dir",
	},
	"rg": {
		flags: "acFHiIlnNoPqsSuUvwx", valued: "ABCegmtT", script: anything, scriptOption: "e",
		long:       searchOptions + " files hidden no-ignore no-heading heading smart-case case-sensitive multiline no-line-number column json pcre2",
		longValued: searchValued + " glob iglob type type-not max-depth max-columns sort",
	},
}

var gitReaders = map[string]reader{
	"status":   {flags: "bsuvz", long: "short branch porcelain untracked-files ignored long no-renames"},
	"diff":     {flags: "bpRsuwWz", valued: "GS", long: diffOptions + " cached staged merge-base"},
	"log":      {flags: "bipsuwz", valued: "GnS", counts: true, long: logOptions, longValued: logValued},
	"show":     {flags: "bpsuwz", valued: "n", counts: true, long: logOptions, longValued: logValued},
	"ls-files": {flags: "cdmostz", long: "cached deleted modified others stage exclude-standard full-name"},
}

// gitAttached matches git's short options whose value, if they have one, is part of the same word.
var gitAttached = regexp.MustCompile(`^-(?:[UM]\d*|u(?:no|normal|all))$`)

// readOnly reports whether a command does nothing but read, and gives the files that it names.
func readOnly(command shell.Command) (files []string, reads bool) {
	words := make([]string, len(command))
	for i, word := range command {
		if !word.Known {
			return nil, false
		}
		words[i] = word.Text
	}
	switch program, args := words[0], words[1:]; program {
	case "echo":
		return nil, true
	case "find":
		return findReads(args)
	case "git":
		return gitReads(args)
	default:
		r, listed := readers[program]
		if !listed {
			return nil, false
		}
		return r.read(args)
	}
}

func gitReads(args []string) (files []string, reads bool) {
	if len(args) > 0 && args[0] == "--no-pager" {
		args = args[1:]
	}
	// A format with %G has git run the program that checks signatures.
	if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "%") && strings.Contains(arg, "G") }) {
		return nil, false
	}
	r, listed := gitReaders[args[0]]
	if !listed {
		return nil, false
	}
	// Revisions are judged as paths too, since git diff compares any two files that it is given.
	r.attached = gitAttached
	return r.read(args[1:])
}

func (r reader) read(args []string) (files []string, reads bool) {
	operands, hasScript, plain := r.operands(args)
	if !plain {
		return nil, false
	}
	if r.script != nil && !hasScript && len(operands) > 0 {
		if !r.script(operands[0]) {
			return nil, false
		}
		operands = operands[1:]
	}
	if r.textOnly {
		return nil, true
	}
	return operands, r.maxFiles == 0 || len(operands) <= r.maxFiles
}

// operands gives the arguments that are not options. plain is false if any option is not listed.
func (r reader) operands(args []string) (operands []string, hasScript, plain bool) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, hasValue := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		switch {
		case arg == "--":
			return append(operands, args[i+1:]...), hasScript, true
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			operands = append(operands, arg)
		case strings.HasPrefix(arg, "--") && slices.Contains(strings.Fields(r.long), name):
			// rg lists files without a pattern.
			hasScript = hasScript || name == "files"
		case strings.HasPrefix(arg, "--") && slices.Contains(strings.Fields(r.longValued), name):
			if !hasValue {
				i++
			}
		case r.counts && strings.Trim(arg[1:], "0123456789") == "", r.attached != nil && r.attached.MatchString(arg):
		default:
			valued := strings.TrimLeft(arg[1:], r.flags)
			if valued != "" && !strings.Contains(r.valued, valued[:1]) {
				return nil, false, false
			}
			hasScript = hasScript || r.scriptOption != "" && strings.HasPrefix(valued, r.scriptOption)
			if len(valued) == 1 {
				i++
			}
		}
	}
	return operands, hasScript, true
}

var (
	findTests       = strings.Fields("-print -print0 -prune -empty -not -and -or -a -o ! ( )")
	findValuedTests = strings.Fields("-name -iname -path -ipath -regex -type -maxdepth -mindepth -size -mtime -mmin")
)

func findReads(args []string) (files []string, reads bool) {
	for len(args) > 0 && !strings.HasPrefix(args[0], "-") && !slices.Contains(findTests, args[0]) {
		files = append(files, args[0])
		args = args[1:]
	}
	for i := 0; i < len(args); i++ {
		if slices.Contains(findValuedTests, args[i]) {
			i++
		} else if !slices.Contains(findTests, args[i]) {
			return nil, false
		}
	}
	return files, true
}
