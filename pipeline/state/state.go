// Package state holds what a run remembers, as named parts that each have a
// version. A stage or a source declares its own part, so adding one needs no
// new format.
//
//	var seen = state.Declare[map[string]int]("team.seen", 1)
//
//	counts := seen.In(opts.State) // a *map[string]int that is saved with the rest
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
)

// Version is the format of a State's JSON. Every earlier one is read too.
const Version = 2

// ErrNewer marks a state that a later release wrote.
var ErrNewer = errors.New("a newer quotalog wrote it")

// State is the memory of one run. The zero value is empty. Save it with
// [encoding/json] while no record is being handled, and a run that is given the
// restored value goes on exactly where the first one stopped.
type State struct {
	values map[string]any
	// foreign keeps the parts that this program does not declare.
	foreign map[string]savedPart
}

// Part is a declared part that holds a T, which is saved as JSON.
type Part[T any] struct{ name string }

// Upgrader is a part's type that has had earlier versions. Upgrade is called in
// place of decoding for the JSON of any of those, while other parts are being decoded.
type Upgrader interface {
	Upgrade(version int, data []byte) error
}

type declaration struct {
	version int
	empty   func() any
}

var declarations sync.Map

// Declare names a part, from a package-level variable. It panics if the name is taken.
func Declare[T any](name string, version int) Part[T] {
	if _, taken := declarations.LoadOrStore(name, declaration{version, func() any { return new(T) }}); taken {
		panic("state: the part " + name + " is declared twice")
	}
	return Part[T]{name}
}

func declared(name string) (declaration, bool) {
	found, _ := declarations.Load(name)
	d, ok := found.(declaration)
	return d, ok
}

// In gives the part's value in s, which starts as a zero T. With a nil s, it
// gives one that is never saved.
func (p Part[T]) In(s *State) *T {
	if s == nil {
		return new(T)
	}
	return s.value(p.name).(*T)
}

func (s *State) value(name string) any {
	if s.values == nil {
		s.values = map[string]any{}
	}
	if s.values[name] == nil {
		d, _ := declared(name)
		s.values[name] = d.empty()
	}
	return s.values[name]
}

type savedPart struct {
	Version int
	Value   json.RawMessage
}

// MarshalJSON implements [json.Marshaler].
func (s State) MarshalJSON() ([]byte, error) {
	type part struct {
		Version int `json:"version"`
		Value   any `json:"value"`
	}
	parts := map[string]part{}
	for name, p := range s.foreign {
		parts[name] = part{p.Version, p.Value}
	}
	for name, value := range s.values {
		d, _ := declared(name)
		parts[name] = part{d.version, value}
	}
	return json.Marshal(struct {
		Version int             `json:"version"`
		Parts   map[string]part `json:"parts"`
	}{Version, parts})
}

// UnmarshalJSON implements [json.Unmarshaler]. It decodes all parts at once, since that is
// much of the time of a cached answer.
func (s *State) UnmarshalJSON(data []byte) error {
	parts, err := partsOf(data)
	if err != nil {
		return err
	}
	s.foreign = map[string]savedPart{}
	var all errgroup.Group
	for name, part := range parts {
		d, known := declared(name)
		if !known {
			s.foreign[name] = part
			continue
		}
		value := s.value(name)
		all.Go(func() error {
			if err := part.restore(value, d.version); err != nil {
				return fmt.Errorf("the state's part %q: %w", name, err)
			}
			return nil
		})
	}
	return all.Wait()
}

// partsOf only finds where each part lies, which encoding/json would take as long for as to decode it.
func partsOf(data []byte) (map[string]savedPart, error) {
	switch version := gjson.GetBytes(data, "version").Int(); {
	case version > Version:
		return nil, fmt.Errorf("the state has format version %d: %w", version, ErrNewer)
	case version < Version:
		return partsOfVersion1(data)
	}
	parts := map[string]savedPart{}
	for name, part := range gjson.GetBytes(data, "parts").ForEach {
		parts[name.Str] = savedPart{int(part.Get("version").Int()), json.RawMessage(part.Get("value").Raw)}
	}
	return parts, nil
}

func (p savedPart) restore(value any, version int) error {
	switch upgrader, canUpgrade := value.(Upgrader); {
	case p.Version > version:
		return ErrNewer
	case p.Version == version:
		return json.Unmarshal(p.Value, value)
	case canUpgrade:
		return upgrader.Upgrade(p.Version, p.Value)
	default:
		return fmt.Errorf("its type has no Upgrade method for version %d", p.Version)
	}
}
