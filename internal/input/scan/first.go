package scan

import (
	"context"

	"github.com/quotalog/quotalog/stages/turn"
)

// First gives a file's first record, or nil. It reads little more than it has to.
//
// Saved positions know a file by this record, so it must stay what earlier
// releases of quotalog saw. They read neither the message of a selection nor a
// bare log line, so such a line counts only in a file that has no other.
func First(ctx context.Context, file File) *Item {
	file.Growing = true // so that a line is not taken for bad where the part ends
	for size, whole := int64(16<<10), file.Size; ; size *= 8 {
		file.Size = min(size, whole)
		if item := firstIn(Start(ctx, file, Position{})); item != nil && !item.Bare || size >= whole {
			return item
		}
	}
}

func firstIn(r *Reader) (bare *Item) {
	defer r.Close()
	for b := (Batch{}); !b.AtEnd; {
		b = r.Next()
		for i := range b.Items {
			item := &b.Items[i]
			if item.Kind == turn.Selection {
				item.Body = ""
			}
			if item.Skip == "" && !item.Bare {
				return item
			}
			if item.Bare && bare == nil {
				bare = item
			}
		}
	}
	return bare
}
