package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A walker goes through the syntax of one script. It lists what is plain, and takes all else for a flaw.
type walker struct {
	*reader
	source  string
	dialect syntax.LangVariant
}

func (w *walker) text(node syntax.Node) string {
	from, to := int(node.Pos().Offset()), int(node.End().Offset())
	return w.source[min(from, len(w.source)):min(max(from, to), len(w.source))]
}

func (w *walker) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.ProcSubst,
		*syntax.Word, *syntax.Lit, *syntax.Comment:
	case *syntax.CallExpr:
		w.call(node)
	case *syntax.Redirect:
		w.redirect(node)
	case *syntax.Assign:
		w.flaw("it sets a variable")
	case *syntax.SglQuoted:
		w.quoted(node.Dollar)
	case *syntax.DblQuoted:
		w.quoted(node.Dollar)
	case *syntax.CmdSubst:
		w.substitution(node)
	case *syntax.ParamExp:
		w.parameter(node)
	case *syntax.ExtGlob:
		if strings.ContainsAny(node.Pattern.Value, "$`<>") {
			w.unresolved("the pattern %s may hold a command", w.text(node))
		}
		w.flaw("it has the pattern %s", w.text(node))
	case *syntax.ForClause, *syntax.WhileClause:
		w.flaw("it has a loop")
	case *syntax.FuncDecl:
		w.flaw("it defines a function")
	default:
		w.flaw("it has %.40q, which is more than a plain command", w.text(node))
	}
	return true
}

func (w *walker) quoted(dollar bool) {
	if dollar {
		w.flaw("it has quotes that begin with $, which shells read differently")
	}
}

func (w *walker) substitution(node *syntax.CmdSubst) {
	switch {
	case node.TempFile || node.ReplyVar:
		w.flaw("it has a substitution that runs in the shell itself")
	case node.Backquotes && strings.ContainsAny(w.text(node), `\#`):
		w.unresolved("it has a backslash or a comment between backquotes")
	}
}

// parameter lets only $NAME and ${NAME} pass. Most other forms can set a variable or evaluate one.
func (w *walker) parameter(node *syntax.ParamExp) {
	text := w.text(node)
	switch {
	case node.Param != nil && (text == "$"+node.Param.Value || text == "${"+node.Param.Value+"}"):
	case strings.Contains(text, "@P"):
		w.unresolved("%s runs what a variable holds", text)
	default:
		w.flaw("it has the expansion %.40q", text)
	}
}

func (w *walker) call(node *syntax.CallExpr) {
	if len(node.Args) == 0 {
		return
	}
	words := make([]Word, len(node.Args))
	for i, arg := range node.Args {
		words[i] = w.word(arg)
	}
	w.command(words)
}

var discarded = []string{"/dev/null", "/dev/stdout", "/dev/stderr"}

func (w *walker) redirect(node *syntax.Redirect) {
	if node.N != nil && !isNumber(node.N.Value) {
		w.flaw("it sets a variable")
	}
	target := w.word(node.Word)
	switch node.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		w.hereDocument(node)
	case syntax.WordHdoc:
	case syntax.DplIn, syntax.DplOut:
		if !target.Known || !isNumber(target.Text) && target.Text != "-" {
			w.file(target, true)
		}
	default:
		w.file(target, node.Op != syntax.RdrIn)
	}
}

// hereDocument doubts the forms in which the parser and the shell may disagree about where one ends.
func (w *walker) hereDocument(node *syntax.Redirect) {
	delimiter := w.text(node.Word)
	name := strings.Trim(delimiter, `'"`)
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !isLetterOrDigit(r) }) {
		w.unresolved("a here-document ends with %.40q, which is not a plain word", delimiter)
	}
	if node.Hdoc == nil {
		return
	}
	if name == delimiter && strings.Contains(w.text(node.Hdoc), "\\\n") {
		w.unresolved("a here-document has a line that ends with a backslash")
	}
	// The shell looks for the end before it reads any expansion, and takes "END)" for one inside a substitution.
	for _, part := range node.Hdoc.Parts {
		text, isText := part.(*syntax.Lit)
		if !isText && strings.Contains(w.text(part), "\n") {
			w.unresolved("a here-document has an expansion of several lines")
		}
		if isText && hasEarlyEnd(text.Value, name) {
			w.unresolved("a here-document may end early")
		}
	}
}

func hasEarlyEnd(body, delimiter string) bool {
	for line := range strings.Lines(body) {
		if strings.HasPrefix(strings.TrimLeft(line, "\t"), delimiter) && strings.ContainsAny(line, ")`") {
			return true
		}
	}
	return false
}

func (w *walker) file(name Word, written bool) {
	switch {
	case !name.Known:
		w.flaw("the name of the file %s is known only when it runs", name.Text)
		w.UnknownWrite = w.UnknownWrite || written
	case slices.Contains(discarded, name.Text):
	case written:
		w.Writes = append(w.Writes, name.Text)
	default:
		w.Reads = append(w.Reads, name.Text)
	}
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func isLetterOrDigit(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
}
