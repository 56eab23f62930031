package storetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Password is the superuser's. No output may show it.
const Password = "CANARY-password"

// Nobody is the user as whom a test that runs as root starts what must not.
var Nobody = &syscall.Credential{Uid: 65534, Gid: 65534}

// Server is a Postgres on loopback that ends with its test.
type Server struct {
	t         testing.TB
	bin, dir  string
	port      string
	process   *exec.Cmd
	databases int
}

// StartPostgres starts a server, or skips the test if none is installed.
func StartPostgres(t testing.TB) *Server {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres") // Debian keeps it off the PATH
	if path, err := exec.LookPath("postgres"); err == nil {
		found = append(found, path)
	}
	if len(found) == 0 {
		t.Skip("skipped on Postgres: install its server (Debian: postgresql), or put postgres and initdb on the PATH")
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{t: t, bin: filepath.Dir(found[len(found)-1]), dir: OpenTempDir(t), port: fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)}

	passwordFile := filepath.Join(s.dir, "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte(Password), 0o644))
	out, err := s.command("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", "postgres", "-A", "password", "--pwfile", passwordFile).CombinedOutput()
	require.NoError(t, err, string(out))
	require.NoError(t, listener.Close())
	t.Cleanup(s.Stop)
	s.Start()
	return s
}

// OpenTempDir gives a temporary folder that [Nobody] can reach and write, unlike t.TempDir.
func OpenTempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "storetest") //nolint:usetesting // its parent would be 0700
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(dir, int(Nobody.Uid), int(Nobody.Gid)))
	}
	return dir
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), filepath.Join(s.bin, name), append(args, "-D", filepath.Join(s.dir, "data"))...)
	cmd.Dir = s.dir
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: Nobody}
	}
	return cmd
}

// Start starts the server again after Stop, and waits until it answers.
func (s *Server) Start() {
	s.t.Helper()
	s.process = s.command("postgres", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-F")
	require.NoError(s.t, s.process.Start())
	require.Eventually(s.t, func() bool { return execPostgres(s.URL("postgres", "postgres"), "select") == nil }, time.Minute, 20*time.Millisecond)
}

// Stop shuts the server down, and so ends its connections.
func (s *Server) Stop() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(os.Interrupt)
		_ = s.process.Wait()
		s.process = nil
	}
}

// URL names a database for a role that has the [Password].
func (s *Server) URL(role, database string) string {
	return fmt.Sprintf("postgresql://%s:%s@127.0.0.1:%s/%s", role, Password, s.port, database)
}

// NewStore makes an empty store on the server.
func (s *Server) NewStore(t testing.TB) *Store {
	t.Helper()
	s.databases++
	name := fmt.Sprint("codex_lb", s.databases)
	require.NoError(t, execPostgres(s.URL("postgres", "postgres"), "create database "+name))
	store := &Store{t: t, Arg: s.URL("postgres", name), Server: s}
	store.Exec(`create type account_status as enum ('active', 'rate_limited', 'quota_exceeded', 'paused', 'reauth_required', 'deactivated');` +
		strings.NewReplacer("STATUS", "account_status", "STAMP", "timestamp").Replace(schema))
	return store
}
