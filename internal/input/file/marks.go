package file

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quotalog/quotalog/internal/input/scan"
	"github.com/quotalog/quotalog/pipeline/state"
	"github.com/quotalog/quotalog/stages/turn"
)

var marksState = state.Declare[marks]("marks", 1)

// marks is how far every file has been read.
type marks struct {
	// Cutoff leaves out the hourly files that end before it. They need no mark.
	Cutoff time.Time `json:"cutoff,omitzero"`
	// Files is keyed by a file's path before any rotation, "#", and its fingerprint.
	Files map[string]*mark `json:"files,omitempty"`
	// Stdin is the time of the newest line read from standard input. StdinSums
	// has a checksum for each log line of that very time that mattered.
	Stdin     time.Time `json:"stdin,omitzero"`
	StdinSums []uint32  `json:"stdin_sums,omitempty"`

	// fingerprints has those of Files. It is nil until it is needed.
	fingerprints map[string]struct{}
}

// mark is how far one file has been read.
type mark struct {
	cursor
	// Size and Modified describe the file as of its last complete read, so that
	// a restart need not open it.
	Size     int64 `json:"size,omitzero"`
	Modified int64 `json:"modified,omitzero"`
	// Missing is since when no file has had the mark. One may yet come back.
	Missing time.Time `json:"missing,omitzero"`
}

// cursor says how much of a file has been handed on.
type cursor struct {
	scan.Position
	// Done counts the lines handed on. It is past the position inside a gzip
	// member, and when a rewritten file is read again.
	Done int64 `json:"done"`
	// Newest is the latest stamp among them, and Latest when the last one that mattered took effect.
	Newest time.Time `json:"newest,omitzero"`
	Latest time.Time `json:"latest,omitzero"`
	IsLog  bool      `json:"is_log,omitzero"`
}

func markKey(name, fingerprint string) string { return name + "#" + fingerprint }

func nameIn(key string) string { return key[:max(strings.LastIndexByte(key, '#'), 0)] }

func fingerprintIn(key string) string { return key[strings.LastIndexByte(key, '#')+1:] }

// fingerprint names a file by its first record, which a recovery rewrite, a
// rotation and compression all keep. It is "" while there is none.
//
// A log line with no stamp tells little, so it names only a file that had
// nothing else when it got its mark.
func (m *marks) fingerprint(d *diskRead, items []scan.Item) string {
	var stamped, bare string
	for i := 0; i < len(items) && stamped == ""; i++ {
		switch first := items[i]; {
		case first.Skip != "":
		case first.Bare:
			bare = cmp.Or(bare, fmt.Sprintf("bare.%x", sumOf(&first)))
		default:
			if first.Kind != turn.Report {
				first.Body = "" // saved marks have the text of a report only
			}
			stamped = fmt.Sprintf("%x.%x", uint64(first.Time.UnixMicro()), crc32.ChecksumIEEE([]byte(first.Account+first.RequestID+first.Body)))
		}
	}
	if known := m.Files[markKey(d.file.name, bare)]; stamped == "" || bare != "" && known != nil && d.content.Holds(known.Position) {
		return bare
	}
	return stamped
}

func (m *marks) offset(key string) int64 {
	if found := m.Files[key]; found != nil {
		return found.Offset
	}
	return 0
}

func (m *marks) add(key string, added *mark) {
	if m.Files[key] = added; m.fingerprints != nil {
		m.fingerprints[fingerprintIn(key)] = struct{}{}
	}
}

func (m *marks) drop(gone func(key string, m *mark) bool) {
	maps.DeleteFunc(m.Files, gone)
	m.fingerprints = nil
}

func (m *marks) withFingerprint(fingerprint string) (keys []string) {
	if m.fingerprints == nil {
		m.fingerprints = map[string]struct{}{}
		for key, known := range m.Files {
			m.add(key, known)
		}
	}
	if _, seen := m.fingerprints[fingerprint]; !seen || fingerprint == "" {
		return nil
	}
	for key := range m.Files {
		if strings.HasSuffix(key, fingerprint) && fingerprintIn(key) == fingerprint {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// lastKeys gives, for each name, the key of the mark that it had last.
func (m *marks) lastKeys() map[string]string {
	last := map[string]string{}
	for key, known := range m.Files {
		if other := m.Files[last[nameIn(key)]]; other == nil || known.Newest.After(other.Newest) {
			last[nameIn(key)] = key
		}
	}
	return last
}
