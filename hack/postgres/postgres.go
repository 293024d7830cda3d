// Package postgres runs a real PostgreSQL server on loopback, for tests and benchmarks.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"

	"bobbin.dev/bobbin/hack/nonroot"
)

// Server is a PostgreSQL server that keeps its data in a temporary folder.
type Server struct {
	// Bin is the folder of its programs, such as pg_dump.
	Bin       string
	dir, port string
	process   *exec.Cmd
	databases int
}

// New installs PostgreSQL into the checkout if need be, and starts it.
func New(ctx context.Context, checkout string) (*Server, error) {
	install := exec.CommandContext(ctx, filepath.Join(checkout, "hack/tools.sh"), "postgres")
	install.Stderr = os.Stderr
	bin, err := install.Output()
	if err != nil {
		return nil, fmt.Errorf("installing PostgreSQL: %w", err)
	}
	s := &Server{Bin: strings.TrimSpace(string(bin))}
	// An address of its own keeps the port free while the server is down.
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		return nil, fmt.Errorf("choosing PostgreSQL's port: %w", err)
	}
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	listener.Close()
	s.dir, err = os.MkdirTemp("", "postgres")
	if err != nil {
		return nil, err
	}
	if output, err := s.command("initdb", "--username=bobbin", "--auth=trust", "--no-sync", "--encoding=UTF8", "--no-locale", s.dir).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w: %s", err, output)
	}
	return s, s.Start(ctx)
}

const host = "127.0.0.54"

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.Bin, program), args...)
	command.SysProcAttr = nonroot.Attributes(syscall.SIGQUIT)
	return command
}

// Start starts a server that is down, and waits until it answers.
func (s *Server) Start(ctx context.Context) error {
	s.process = s.command("postgres", "-D", s.dir, "-h", host, "-p", s.port, "-k", "")
	if err := s.process.Start(); err != nil {
		return fmt.Errorf("starting PostgreSQL: %w", err)
	}
	var last error
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		last = s.exec(ctx, "SELECT 1")
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("PostgreSQL did not start: %w", last)
	}
	return nil
}

// Crash stops the server without a checkpoint, so that its next start must recover from its log.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		_ = s.process.Wait()
		s.process = nil
	}
}

// Standby copies the server as it is now. failOver crashes the server, and promotes the copy in its place,
// so every later commit is lost.
func (s *Server) Standby() (failOver func(context.Context) error, err error) {
	copied := s.dir + ".standby"
	backup := s.command("pg_basebackup", "--dbname", s.dsn("postgres"), "--pgdata", copied, "--checkpoint=fast", "--no-sync")
	if output, err := backup.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("pg_basebackup: %w: %s", err, output)
	}
	return func(ctx context.Context) error {
		s.Crash()
		if err := errors.Join(os.RemoveAll(s.dir), os.Rename(copied, s.dir), os.WriteFile(filepath.Join(s.dir, "standby.signal"), nil, 0o600)); err != nil {
			return err
		}
		if err := s.Start(ctx); err != nil {
			return fmt.Errorf("starting the standby: %w", err)
		}
		return s.exec(ctx, "SELECT pg_promote()")
	}, nil
}

// Remove stops the server, and removes its data.
func (s *Server) Remove() error {
	s.Crash()
	return errors.Join(os.RemoveAll(s.dir), os.RemoveAll(s.dir+".standby"))
}

// NewDatabase creates an empty database, and returns its DSN.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	s.databases++
	name := fmt.Sprint("store", s.databases)
	return s.dsn(name), s.exec(ctx, "CREATE DATABASE "+name)
}

func (s *Server) dsn(database string) string {
	return "postgres://bobbin@" + host + ":" + s.port + "/" + database + "?sslmode=disable"
}

func (s *Server) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.dsn("postgres"))
	if err != nil {
		return fmt.Errorf("connecting to PostgreSQL: %w", err)
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
