// Package filetest writes files as a running codex-lb does, for tests that follow them.
package filetest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/testkit/synth"
)

// Append adds to a file, which it creates with its folder if need be.
func Append(t testing.TB, path string, data ...[]byte) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	require.NoError(t, err)
	_, err = f.Write(bytes.Join(data, nil))
	require.NoError(t, err)
	require.NoError(t, f.Close())
}

// Archive adds lines, as one gzip member, to the folder's file for an hour. It gives that file's path.
func Archive(t testing.TB, folder string, hour time.Time, lines ...[]byte) string {
	t.Helper()
	path := filepath.Join(folder, synth.FileName(hour))
	Append(t, path, synth.Member(lines...))
	return path
}

// Recover replaces an archive as codex-lb does one that is damaged: with its
// readable lines, one member each.
func Recover(t testing.TB, path string, lines ...[]byte) {
	t.Helper()
	stamp := fmt.Sprint(time.Now().UnixNano())
	recovered := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".recovered-"+stamp)
	members := make([][]byte, len(lines))
	for i, line := range lines {
		members[i] = synth.Member(line)
	}
	Append(t, recovered, members...)
	require.NoError(t, os.Rename(path, path+".corrupt-"+stamp))
	require.NoError(t, os.Rename(recovered, path))
}

// Failover gives the application log's line for a 429.
func Failover(at time.Time, account, requestID string) []byte {
	return fmt.Appendf(nil, "%s INFO:     app.modules.proxy.service Failover decision request_id=%s transport=websocket "+
		"account_id=%s attempt=1 failure_class=rate_limit action=failover_next\n", at.UTC().Format(time.RFC3339), requestID, account)
}
