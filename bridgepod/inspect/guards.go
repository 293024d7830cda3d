package inspect

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// largeFile is the size above which a new file needs approval.
const largeFile = 10 << 20

var (
	dependencyFolders = []string{
		"node_modules", "bower_components", ".pnpm-store", "vendor", ".venv", "venv", "site-packages", "__pycache__", ".tox", ".terraform", ".gradle", ".m2",
	}
	keyName = regexp.MustCompile(`^(\.env(\..+)?|.+\.(env|p12|pfx|jks|keystore|tfstate)|id_(rsa|dsa|ecdsa|ed25519)|` +
		`\.netrc|\.git-credentials|\.pypirc|\.pgpass|credentials(\.json)?|kubeconfig)$`)
	exampleName = regexp.MustCompile(`example|sample|template|\.dist$`)
	// keyContent is a private key with its body, or a token of GitHub, GitLab, npm, Anthropic or OpenAI.
	keyContent = regexp.MustCompile(`PRIVATE KEY( BLOCK)?-----(\s|\\n)+[A-Za-z0-9+/:-]{8}|` +
		`\b(gh[pousr]_|github_pat_|glpat-|npm_|sk-ant-|sk-proj-)[A-Za-z0-9_-]{0,12}[A-Za-z0-9]{20}`)
	lfsPointer = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n`)
)

// IsDependencyFolder reports whether package managers and tools fill folders of this name.
func IsDependencyFolder(name string) bool { return slices.Contains(dependencyFolders, name) }

func holdsKey(start []byte) bool { return keyContent.Match(start) }

// lfsObject gives the id of the object that a Git LFS pointer stands for, or "" for any other file.
func lfsObject(start []byte) string {
	if match := lfsPointer.FindSubmatch(start); match != nil {
		return string(match[1])
	}
	return ""
}

// concern says why a new file needs approval, or is empty.
func concern(file string, content blob) string {
	name := strings.ToLower(path.Base(file))
	switch {
	case content.key, keyName.MatchString(name) && !exampleName.MatchString(name):
		return "a likely key"
	case content.size > largeFile:
		return fmt.Sprintf("a file of %d MiB", content.size>>20)
	}
	return ""
}
