package store

import (
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

const vfsName = "quotalog"

func init() { vfs.Register(vfsName, readOnlyFS{}) }

// openUnshared opens a database through readOnlyFS. The exclusive locking mode takes no
// real lock there, and makes SQLite read the WAL into memory in place of the -shm file.
func openUnshared(path string) (*sqlite3.Conn, error) {
	uri := url.URL{Scheme: "file", Path: path, RawQuery: "vfs=" + vfsName +
		"&_pragma=locking_mode(exclusive)&_pragma=cache_size(-512)&_pragma=temp_store(memory)"}
	return sqlite3.OpenFlags(uri.String(), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
}

// readOnlyFS gives SQLite files that it can neither create, change, delete nor lock.
type readOnlyFS struct{}

func (readOnlyFS) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	flags = flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY
	f, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && flags&vfs.OPEN_WAL != 0 {
		f, err = os.Open(os.DevNull)
	}
	if err != nil {
		return nil, flags, err
	}
	return readOnlyFile{f}, flags, nil
}

func (readOnlyFS) Delete(string, bool) error                { return nil }
func (readOnlyFS) FullPathname(name string) (string, error) { return name, nil }

// Access denies that there is a journal to roll back. The file's header says whether it has a WAL.
func (readOnlyFS) Access(string, vfs.AccessFlag) (bool, error) { return false, nil }

type readOnlyFile struct{ *os.File }

func (f readOnlyFile) Size() (int64, error)                          { return f.Seek(0, io.SeekEnd) }
func (readOnlyFile) Sync(vfs.SyncFlag) error                         { return nil }
func (readOnlyFile) Lock(vfs.LockLevel) error                        { return nil }
func (readOnlyFile) Unlock(vfs.LockLevel) error                      { return nil }
func (readOnlyFile) CheckReservedLock() (bool, error)                { return false, nil }
func (readOnlyFile) SectorSize() int                                 { return 0 }
func (readOnlyFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
