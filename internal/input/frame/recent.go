package frame

// recent remembers the last few values of something that the lines of a turn
// repeat. It has room for the turns that are in flight together.
type recent[T any] struct {
	values [32]T
	// last is the value that was found last, and newest the one that was added last.
	last, newest int
}

// find gives the first value that matches, starting with the likeliest; or nil.
func (r *recent[T]) find(matches func(*T) bool) *T {
	for i := range r.values {
		if at := (r.last + len(r.values) - i) % len(r.values); matches(&r.values[at]) {
			r.last = at
			return &r.values[at]
		}
	}
	return nil
}

// replace gives the oldest value, for the caller to overwrite.
func (r *recent[T]) replace() *T {
	r.newest = (r.newest + 1) % len(r.values)
	r.last = r.newest
	return &r.values[r.last]
}
