// Package follow finds what is new in files that are still being written. It
// polls, since many mounts send no file events, and it knows a file by its
// content, since recovery and rotation change names and inodes.
package follow

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/internal/source"
)

// Marks is how far every input has been read. Its JSON is part of the state
// file's format.
type Marks struct {
	// Cutoff leaves out the hourly files that end before it. They need no mark.
	Cutoff time.Time `json:"cutoff,omitzero"`
	// Files is keyed by a file's path before any rotation, "#", and its fingerprint.
	Files map[string]*Mark `json:"files,omitempty"`
	// Stdin is the time of the newest line read from standard input.
	Stdin time.Time `json:"stdin,omitzero"`
}

// Mark is how far one file has been read.
type Mark struct {
	source.Cursor
	// Size and Modified describe the file as of its last complete read, so that
	// a restart need not open it.
	Size     int64 `json:"size,omitzero"`
	Modified int64 `json:"modified,omitzero"`

	missingSince time.Time
}

func markKey(name, fingerprint string) string { return name + "#" + fingerprint }

func nameInKey(key string) string { return key[:max(strings.LastIndexByte(key, '#'), 0)] }

// fingerprint names a file by its first record, which a recovery rewrite, a
// rotation and compression all keep. It is "" while there is none.
func fingerprint(ctx context.Context, file scan.File) string {
	item := scan.First(ctx, file)
	if item == nil {
		return ""
	}
	sum := crc32.ChecksumIEEE([]byte(item.Account + item.RequestID + item.Body))
	return fmt.Sprintf("%x.%x", uint64(item.Time.UnixMicro()), sum)
}
