package proxy

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxCommands bounds the part of a push that is held in memory.
	maxCommands = 1 << 20
	// maxPacket is far above any command of git's, and keeps each line of a report in one packet.
	maxPacket   = 8 << 10
	flushPacket = "0000"
)

var (
	updatePacket  = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64}) ([0-9a-f]{40}|[0-9a-f]{64}) ([^\x00-\x20\x7f]+)(?:\x00([^\x00\n]*))?\n?$`)
	shallowPacket = regexp.MustCompile(`^shallow [0-9a-f]{40,64}\n?$`)
)

// serveGit forwards only the requests of git's smart HTTP protocol.
func (b *binding) serveGit(w http.ResponseWriter, r *http.Request, inside bool) {
	path, query := r.URL.Path, r.URL.RawQuery
	discovery := r.Method == http.MethodGet && strings.HasSuffix(path, "/info/refs") &&
		(query == "service=git-upload-pack" || query == "service=git-receive-pack")
	service := inside && r.Method == http.MethodPost && query == ""
	switch {
	case strings.ContainsAny(path, ";?#"):
		b.refuse(w, http.StatusBadRequest, "the path is not that of a repository")
	case discovery && !inside:
		// Git matches a prefix as text, so "team" also brings "team-two" here. That goes direct.
		http.Redirect(w, r, b.origin()+r.URL.RequestURI(), http.StatusTemporaryRedirect)
	case discovery, service && strings.HasSuffix(path, "/git-upload-pack"):
		b.forward(w, r)
	case service && strings.HasSuffix(path, "/git-receive-pack"):
		b.servePush(w, r)
	default:
		b.refuse(w, http.StatusForbidden, "only git's clone, fetch and push under "+b.target.String()+" are forwarded")
	}
}

func (b *binding) servePush(w http.ResponseWriter, r *http.Request) {
	body, err := decoded(r)
	var commands bytes.Buffer
	var p push
	if err == nil {
		p, err = readPush(io.TeeReader(io.LimitReader(body, maxCommands), &commands))
	}
	if err != nil {
		b.refuse(w, http.StatusBadRequest, "cannot read the push: "+err.Error())
		return
	}
	if slices.ContainsFunc(p.updates, func(u update) bool { return b.objection(u) != "" }) {
		_, _ = io.Copy(io.Discard, r.Body) // Git reads no answer before it has sent its pack.
		b.rejectPush(w, p)
		return
	}
	// The server gets the very bytes that were checked, and so never the compressed ones.
	r = r.Clone(r.Context())
	if r.Header.Get("Content-Encoding") != "" {
		r.ContentLength = -1
	}
	r.Header.Del("Content-Encoding")
	r.Body = io.NopCloser(io.MultiReader(&commands, body))
	b.forward(w, r)
}

func decoded(r *http.Request) (io.Reader, error) {
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return r.Body, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(r.Body)
	default:
		return nil, fmt.Errorf("the encoding %q is not supported", encoding)
	}
}

// push is the list of commands that comes before a pack.
type push struct {
	updates      []update
	capabilities []string
}

type update struct {
	ref      string
	deletion bool
}

func readPush(r io.Reader) (p push, err error) {
	for {
		var prefix [4]byte
		if _, err := io.ReadFull(r, prefix[:]); err != nil {
			return p, err
		}
		if string(prefix[:]) == flushPacket {
			return p, nil
		}
		length, err := strconv.ParseUint(string(prefix[:]), 16, 16)
		if err != nil || length <= 4 || length > maxPacket {
			return p, errors.New("a packet has a bad length")
		}
		packet := make([]byte, length-4)
		if _, err := io.ReadFull(r, packet); err != nil {
			return p, err
		}
		if fields := updatePacket.FindStringSubmatch(string(packet)); fields != nil {
			p.updates = append(p.updates, update{ref: fields[2], deletion: strings.Trim(fields[1], "0") == ""})
			p.capabilities = append(p.capabilities, strings.Fields(fields[3])...)
		} else if !shallowPacket.Match(packet) {
			return p, errors.New("it is signed, or has something other than updates of refs")
		}
	}
}

// objection says why an update is refused, or is empty.
func (b *binding) objection(u update) string {
	branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
	switch {
	case len(b.Git.PushBranches) == 0:
		return "the Provider allows no push"
	case u.deletion:
		return "the Provider allows no deletion"
	case !isBranch || strings.Contains(branch, "..") ||
		!slices.ContainsFunc(b.Git.PushBranches, func(pattern string) bool { return matches(pattern, branch) }):
		return fmt.Sprintf("the Provider allows pushes only to the branches %.500s", strings.Join(b.Git.PushBranches, ", "))
	default:
		return ""
	}
}

func matches(pattern, branch string) bool {
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", branch)
	return matched
}

// rejectPush answers as a server does, since git shows the text of no HTTP error at this stage.
func (b *binding) rejectPush(w http.ResponseWriter, p push) {
	if !slices.ContainsFunc(p.capabilities, func(name string) bool { return strings.HasPrefix(name, "report-status") }) {
		b.refuse(w, http.StatusForbidden, "the push has a ref that the Provider does not allow")
		return
	}
	report := []string{packet("unpack ok\n")}
	for _, u := range p.updates {
		report = append(report, packet("ng "+u.ref+" "+cmp.Or(b.objection(u), "another ref of this push was refused")+"\n"))
	}
	report = append(report, flushPacket)
	if slices.Contains(p.capabilities, "side-band-64k") {
		for i, line := range report {
			report[i] = packet("\x01" + line)
		}
		report = append(report, flushPacket)
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = io.WriteString(w, strings.Join(report, ""))
}

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
