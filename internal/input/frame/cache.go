package frame

// cache holds the last few values of something that the lines of a request
// repeat. It has room for the requests that are in flight together.
type cache[T any] struct {
	values [32]T
	// last is the value that was found last, and newest the one that was added last.
	last, newest int
}

// find gives the first value that matches, starting with the likeliest; or nil.
func (c *cache[T]) find(matches func(*T) bool) *T {
	for i := range c.values {
		if at := (c.last + len(c.values) - i) % len(c.values); matches(&c.values[at]) {
			c.last = at
			return &c.values[at]
		}
	}
	return nil
}

// replace gives the oldest value, for the caller to overwrite.
func (c *cache[T]) replace() *T {
	c.newest = (c.newest + 1) % len(c.values)
	c.last = c.newest
	return &c.values[c.last]
}
