package scan

import (
	"context"

	"github.com/quotalog/quotalog/stages/turn"
)

// First gives a file's first record, or nil. It reads little more than it has to.
func First(ctx context.Context, file File) *Item {
	file.Growing = true // so that a line is not taken for bad where the part ends
	for size, whole := int64(16<<10), file.Size; ; size *= 8 {
		file.Size = min(size, whole)
		if item := firstIn(Start(ctx, file, Position{})); item != nil || size >= whole {
			return item
		}
	}
}

func firstIn(r *Reader) *Item {
	defer r.Close()
	for {
		b := r.Next()
		for i := range b.Items {
			if item := &b.Items[i]; item.Skip == "" {
				if item.Kind == turn.Selection {
					item.Body = "" // saved positions know a file by this record, and had none
				}
				return item
			}
		}
		if b.AtEnd {
			return nil
		}
	}
}
