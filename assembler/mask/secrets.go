package mask

import (
	"regexp"
	"slices"
	"strings"
)

// Secrets returns the strings that give away one key of a Secret: its trimmed value and, for a value of
// several lines, the secret parts of each line. name is the key or the variable, or "" if it is unknown.
//
// It returns nothing for a value that any repository may hold by chance: one under MinLength, an ordinary
// word as in PGUSER=postgres, or a plain setting as in AWS_REGION=us-east-1. Use it to decide whether text
// may leave. A Masker is stricter, and hides every whole value of MinLength or more.
func Secrets(name, value string) []string {
	value = Trim(value)
	if len(value) < MinLength {
		return nil
	}
	if !strings.Contains(value, "\n") {
		if ordinary(name, value) {
			return nil
		}
		return []string{value}
	}
	secrets := []string{value}
	for line := range strings.Lines(value) {
		secrets = append(secrets, secretsOfLine(strings.TrimSpace(line))...)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < MinLength })
}

// Trim removes what editors add around a value. It replaces invalid UTF-8, as decoding a delta does.
func Trim(value string) string {
	return strings.TrimSpace(strings.TrimPrefix(string([]rune(value)), "\uFEFF"))
}

var (
	// assignment matches a line of a .env, INI, TOML, YAML or JSON file. A colon must be followed by a
	// space or a quote, and the value cannot start with "=", so a URL and a line of base64 do not match.
	assignment = regexp.MustCompile(`^(?:export |- )?["']?([A-Za-z_/][-\w./:@]*?)["']?\s*(?:=\s*|:\s+|:\B)([^=\s].*?),?$`)
	// directive matches a line such as "password hunter2" of a .netrc or an SSH configuration.
	directive = regexp.MustCompile(`^([A-Za-z]+)\s+(\S+)$`)
	// structure matches a section's name, a name without a value, the armour of PEM, and an XML tag alone.
	structure = regexp.MustCompile(`^(\[[^"']*\]|(- )?["']?[-\w./]+["']?\s*:\s*[-{}[\]|>,]*|[A-Z_]+=|-----.*-----|<[^<>=]*>)$`)
	comment   = regexp.MustCompile(`^(#|;|// )`)

	word = regexp.MustCompile(`^([A-Z]?[a-z]{1,11}|[A-Z]{1,12})$`)
	// plainPart matches a word, a small number, or a short name such as "k8s", "v1beta1" or "oauth2".
	plainPart = regexp.MustCompile(`^([A-Za-z]?[a-z]{0,17}([A-Z][a-z]{2,12}){0,3}|[A-Z]{1,12}|\d{1,5}|[a-z]{1,6}\d{1,3}[a-z]?|v\d(alpha|beta)\d)$`)
	separator = regexp.MustCompile(`[-_.,:/\s()'"]+`)

	secretName  = regexp.MustCompile(`(?i)pass|pwd|secret|token|key|auth|credential|private`)
	settingName = regexp.MustCompile(`(?i)(user|username|login|host|hostname|machine|server|port|region|zone|database|db|schema|bucket|` +
		`ur[il]|endpoint|domain|name|namespace|profile|project|mode|model|env|environment|level|type|kind|version|path|dir|file)$`)
	// placeholders are default passwords that ordinary repositories contain, and so are never secret.
	placeholders = []string{"postgres", "password", "changeme", "minioadmin"}
)

// ordinary reports whether a value of one line is no secret.
func ordinary(name, value string) bool {
	switch {
	case slices.Contains(placeholders, strings.ToLower(value)):
		return true
	case settingName.MatchString(name):
		return plain(value)
	case secretName.MatchString(name), secretName.MatchString(value):
		return false
	}
	return word.MatchString(value)
}

// plain reports whether text is made of words and small numbers, as a host, a path or a sentence is.
func plain(text string) bool {
	return !slices.ContainsFunc(separator.Split(text, -1), func(part string) bool { return !plainPart.MatchString(part) })
}

func secretsOfLine(line string) []string {
	if structure.MatchString(line) {
		return nil
	}
	if mark := comment.FindString(line); mark != "" {
		// A comment is prose, or a setting that was switched off.
		line = strings.TrimSpace(strings.TrimLeft(line, mark))
		if !assignment.MatchString(line) && plain(line) {
			return nil
		}
	}
	parts := assignment.FindStringSubmatch(line)
	if parts == nil {
		parts = directive.FindStringSubmatch(line)
	}
	if parts == nil {
		if ordinary("", line) {
			return nil
		}
		return []string{line}
	}
	name := parts[1]
	value := strings.Trim(parts[2], `"'`)
	// Most settings of a file are no secret, so an unknown name is not enough to make a plain value one.
	if ordinary(name, value) || plain(line) && !secretName.MatchString(name) && (settingName.MatchString(name) || !secretName.MatchString(value)) {
		return nil
	}
	// The line covers a value that is too short to be masked alone.
	return []string{line, value}
}
