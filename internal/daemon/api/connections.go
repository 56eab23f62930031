package api

import (
	"net"
	"net/http"
	"slices"
	"sync"
)

// maxConnections keeps clients from using up the descriptors that reading needs.
const maxConnections = 128

// connections closes the one that has been silent longest when there are too
// many. Refusing the newest instead would let idle ones lock everyone out.
type connections struct {
	mu sync.Mutex
	// open is in the order of their last activity.
	open []net.Conn
}

func (c *connections) note(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = slices.DeleteFunc(c.open, func(other net.Conn) bool { return other == conn })
	if state == http.StateClosed || state == http.StateHijacked {
		return
	}
	if c.open = append(c.open, conn); len(c.open) > maxConnections {
		_ = c.open[0].Close()
		c.open = slices.Delete(c.open, 0, 1)
	}
}
