// Package memory holds all that the stages remember between records, so that
// it can be saved and restored as one value.
package memory

import (
	"time"

	"github.com/quotalog/quotalog/internal/quota"
)

// State is the memory of one chain. The zero value is empty. Its JSON is part
// of the state file's format.
type State struct {
	// Selected is the newest time that the select stage has passed.
	Selected time.Time  `json:"selected,omitzero"`
	Requests Requests   `json:"requests"`
	Failures Failures   `json:"failures"`
	Pool     quota.Pool `json:"pool"`
}
