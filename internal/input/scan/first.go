package scan

import "context"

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
			if b.Items[i].Skip == "" {
				return &b.Items[i]
			}
		}
		if b.AtEnd {
			return nil
		}
	}
}
