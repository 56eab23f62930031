package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

// The bytes that SQLite's readers lock, from https://sqlite.org/walformat.html and os.h.
const (
	sharedFirst, sharedSize = 0x40000002, 510
	// checkpointByte is WAL_READ_LOCK(0) of the -shm file.
	checkpointByte = 123
)

const (
	// checkpointFrames is the length of the WAL at which SQLite checkpoints, by default.
	checkpointFrames = 1000
	// giveWay is how long a read waits for a checkpoint that is due.
	giveWay = time.Second
)

// fileLock holds the two read locks under which a file in WAL mode cannot change. A
// writer waits for neither: it leaves its checkpoint to a later one.
//
// The first, on the main file, stops the last connection from checkpointing and
// removing the WAL as it closes. The second, on the -shm file, stops other checkpoints.
type fileLock struct {
	// path is the main file's, with no links, since the others lie beside that.
	path      string
	main, shm *os.File
	walHeader [32]byte
}

func lockFiles(ctx context.Context, path string) (l *fileLock, err error) {
	l = &fileLock{}
	if l.path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	// Reads that follow each other without a gap would let the WAL grow for ever.
	for deadline := time.Now().Add(giveWay); checkpointIsDue(l.path) && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	l.main, err = openLocked(ctx, l.path, sharedFirst, sharedSize)
	return l, err
}

// checkpointIsDue reports whether a writer is at work, and would checkpoint at its next commit.
func checkpointIsDue(path string) bool {
	if wal, err := os.Stat(path + "-wal"); err != nil || time.Since(wal.ModTime()) > giveWay {
		return false
	}
	var index [100]byte
	readStart(path+"-shm", index[:])
	frames, checkpointed := binary.NativeEndian.Uint32(index[16:]), binary.NativeEndian.Uint32(index[96:])
	return frames > checkpointed+checkpointFrames
}

// holdCheckpoints takes the second lock, if there is a file for it.
func (l *fileLock) holdCheckpoints(ctx context.Context) (err error) {
	if !isStill(l.main, l.path) {
		return errors.New("the file was replaced while it was read")
	}
	if !isStill(l.shm, l.path+"-shm") {
		_ = l.shm.Close()
		if l.shm, err = openLocked(ctx, l.path+"-shm", checkpointByte, 1); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	l.walHeader = walHeader(l.path)
	return ctx.Err()
}

// held reports whether the locks have covered everything since holdCheckpoints. They have
// not if a writer has made the -shm file since, or has begun the WAL anew after an
// earlier checkpoint. While the locks are held, neither happens twice.
func (l *fileLock) held() bool {
	return isStill(l.main, l.path) && isStill(l.shm, l.path+"-shm") && walHeader(l.path) == l.walHeader
}

func (l *fileLock) release() {
	_ = l.shm.Close()
	_ = l.main.Close()
}

// isStill reports whether f is the file at path, or nil and there is none.
func isStill(f *os.File, path string) bool {
	current, err := os.Stat(path)
	if f == nil || err != nil {
		return f == nil && errors.Is(err, fs.ErrNotExist)
	}
	opened, err := f.Stat()
	return err == nil && os.SameFile(opened, current)
}

// walHeader holds a salt that changes whenever the WAL is begun anew. It is zero if there is none.
func walHeader(path string) (header [32]byte) {
	readStart(path+"-wal", header[:])
	return header
}

func readStart(path string, into []byte) {
	if f, err := os.Open(path); err == nil {
		_, _ = f.ReadAt(into, 0)
		_ = f.Close()
	}
}

// openLocked opens a file with a read lock on a range, and waits out a checkpoint for that.
func openLocked(ctx context.Context, path string, start, size int64) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	// F_OFD_SETLK's lock belongs to f, so that closing another descriptor of the file leaves it.
	setLock := 37
	if runtime.GOOS == "darwin" {
		setLock = 90
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		err = syscall.FcntlFlock(f.Fd(), setLock, &syscall.Flock_t{Type: syscall.F_RDLCK, Start: start, Len: size})
		if err == nil {
			return f, nil
		}
		if busy := errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES); !busy || ctx.Err() != nil || time.Now().After(deadline) {
			_ = f.Close()
			return nil, fmt.Errorf("cannot get a read lock on %s: %w", filepath.Base(path), err)
		}
	}
}

// fileVersion changes with every write to a database. It is "" just after one, since a
// second write within a tick of the file system's clock would leave the same time.
func fileVersion(path string) string {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return ""
	}
	var version []byte
	for _, name := range []string{path, path + "-wal"} {
		info, err := os.Stat(name)
		if err != nil {
			continue
		}
		tick := 20 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if time.Since(info.ModTime()).Abs() < tick {
			return ""
		}
		version = fmt.Appendln(version, inode(info), info.Size(), info.Mode(), info.ModTime().UnixNano())
	}
	return string(version)
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
