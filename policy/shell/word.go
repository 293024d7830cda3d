package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// word takes the quotes off a word whose value does not depend on where and when it runs.
func (w *walker) word(node *syntax.Word) Word {
	unknown := Word{Text: w.text(node)}
	var bare strings.Builder
	for i, part := range node.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			bare.WriteString(unescaped(part.Value))
			if strings.HasSuffix(part.Value, "$") && i+1 < len(node.Parts) {
				w.unresolved("shells read %.40q differently", unknown.Text)
			}
		case *syntax.SglQuoted:
			bare.WriteByte('_')
		case *syntax.DblQuoted:
			bare.WriteByte('_')
			if !onlyText(part.Parts) {
				return unknown
			}
		default:
			return unknown
		}
	}
	if expands(bare.String()) {
		return unknown
	}
	fields, err := expand.Fields(&expand.Config{}, node)
	if err != nil || len(fields) != 1 {
		return unknown
	}
	return Word{Text: fields[0], Known: true}
}

func onlyText(parts []syntax.WordPart) bool {
	for _, part := range parts {
		if _, isText := part.(*syntax.Lit); !isText {
			return false
		}
	}
	return true
}

// unescaped puts a harmless letter in the place of each character that has a backslash before it.
func unescaped(text string) string {
	var bare strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			bare.WriteByte('_')
			i++
		} else {
			bare.WriteByte(text[i])
		}
	}
	return bare.String()
}

// expands reports whether the unquoted characters of a word make a pattern, a brace expansion or a home folder.
// A leading = names a program's path in zsh.
func expands(bare string) bool {
	_, afterBracket, hasBracket := strings.Cut(bare, "[")
	_, afterBrace, _ := strings.Cut(bare, "{")
	inBraces := afterBrace[:max(0, strings.LastIndex(afterBrace, "}"))]
	return strings.ContainsAny(bare, "*?") || hasBracket && strings.Contains(afterBracket, "]") ||
		strings.Contains(inBraces, ",") || strings.Contains(inBraces, "..") ||
		strings.HasPrefix(bare, "~") || strings.Contains(bare, "=~") || strings.Contains(bare, ":~") ||
		len(bare) > 1 && bare[0] == '=' && bare[1] != '='
}
