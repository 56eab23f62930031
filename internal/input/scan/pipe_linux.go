package scan

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// enlarge lets the writer of a pipe run 1 MiB ahead, not 64 KiB, so that the two
// take turns less often. Any other stream refuses, which does no harm.
func enlarge(stream io.Reader) {
	if file, ok := stream.(syscall.Conn); ok {
		if conn, err := file.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) { _, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, 1<<20) })
		}
	}
}
