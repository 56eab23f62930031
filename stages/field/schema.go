// Package field is quotalog's schema: every key that an entry or a metric may
// carry. The guard stage, the reference in docs and the dashboard coverage
// check all read it.
package field

import "strings"

// Prefix starts every key.
const Prefix = "codexlb."

// Type says which values a field may hold.
type Type string

// The types of fields.
const (
	Identifier Type = "identifier"
	Word       Type = "word"
	Name       Type = "name"
	Number     Type = "number"
	Instant    Type = "instant"
	Boolean    Type = "boolean"
)

// Field is one row of the schema.
type Field struct {
	Key     string
	Type    Type
	Meaning string
	// Cap is how many values the key may take as a metric attribute; 0 if it is never one.
	Cap int
}

var (
	fields []Field
	types  = map[string]Type{}
)

// Fields lists the keys of entries, in the order of their declaration.
func Fields() []Field { return fields }

// TypeOf gives the type of an entry's key, and whether the key is declared.
func TypeOf(key string) (Type, bool) {
	t, ok := types[key]
	return t, ok
}

func declare(name string, t Type, meaning string) string { return capped(name, t, 0, meaning) }

func capped(name string, t Type, limit int, meaning string) string {
	key := Prefix + name
	fields = append(fields, Field{Key: key, Type: t, Meaning: meaning, Cap: limit})
	types[key] = t
	return key
}

// Label spells a key as LogQL and PromQL do.
func Label(key string) string { return strings.ReplaceAll(key, ".", "_") }
