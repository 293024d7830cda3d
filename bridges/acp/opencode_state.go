package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"bobbin.dev/bobbin/protocol/kit/agent"
)

// openCodeID is a kind, a time that orders the ids, and a random ending.
var openCodeID = regexp.MustCompile(`"((?:ses|msg|prt)_[0-9a-f]{12}[0-9A-Za-z]{6})[0-9A-Za-z]{8}"`)

// copyOpenCodeSession exports a session and imports it under new ids. After session/fork, the copy's
// tools would still run in the source's workspace.
func copyOpenCodeSession(ctx context.Context, s *session, source string) (string, error) {
	launcher := slices.Clip(s.spec.Args[:max(0, slices.Index(s.spec.Args, "acp"))])
	exported, err := s.Capture(ctx, append(launcher, "export", "--pure", source)...)
	if err != nil {
		return "", agent.NotRestorable(source, err)
	}
	copied := openCodeID.ReplaceAll(exported, []byte(`"${1}`+rand.Text()[:8]+`"`))
	id := agent.Decode[struct {
		Info struct {
			ID string `json:"id"`
		} `json:"info"`
	}](copied).Info.ID
	if id == "" || id == source {
		return "", errors.New("its export of the session is not in a form that the bridge knows")
	}
	path, err := s.WriteScratch("fork.json", copied)
	if err == nil {
		defer os.Remove(path)
		_, err = s.Capture(ctx, append(launcher, "import", "--pure", path)...)
	}
	return id, err
}

// reservePort binds a free loopback port and does not listen. OpenCode can then take it, and the
// kernel gives it to nobody else meanwhile.
func reservePort() (port string, socket *os.File, err error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", nil, err
	}
	socket = os.NewFile(uintptr(fd), "reserved port")
	err = errors.Join(syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	address, nameErr := syscall.Getsockname(fd)
	err = errors.Join(err, nameErr)
	if err != nil {
		return "", nil, errors.Join(err, socket.Close())
	}
	return strconv.Itoa(address.(*syscall.SockaddrInet4).Port), socket, nil
}
