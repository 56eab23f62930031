// Package config reads the YAML config file: accounts, paths, and a setting
// for any flag, either nested or under the flag's dotted name.
package config

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/quotalog/quotalog/internal/input/store"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages"
)

// maxSize holds ten thousand accounts several times over.
const maxSize = 4 << 20

// File is what a config file holds besides settings.
type File struct {
	Accounts []stages.Account
	Paths    []string
}

// Load reads a file, and sets each flag that the command line has not set.
// Its errors name the line, and quote no value: that could be a secret.
func Load(path string, flags *pflag.FlagSet) (File, error) {
	l := loader{flags: flags, seen: map[string]int{}}
	if err := l.load(path); err != nil {
		return File{}, fmt.Errorf("%s: %w", skip.Printable(path), err)
	}
	return l.File, nil
}

type loader struct {
	File
	flags *pflag.FlagSet
	// seen gives the line of each key so far.
	seen map[string]int
}

func (l *loader) load(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if err != nil {
		return errors.Unwrap(err)
	} else if len(data) > maxSize {
		return errors.New("a config file may have 4 MiB at most")
	}
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.New(plainer.Replace(quoted.ReplaceAllString(err.Error(), "anchor")))
		}
		if err := l.section("", document.Content[0]); err != nil {
			return err
		}
	}
}

// quoted matches the one YAML error that repeats a value.
var quoted = regexp.MustCompile(`anchor '.*'`)

var plainer = strings.NewReplacer("yaml: ", "", "start any token", "start any token, such as a tab or a backtick")

func at(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

func isEmpty(node *yaml.Node) bool { return node.Tag == "!!null" }

// pairs calls f on each member of a mapping.
func pairs(node *yaml.Node, f func(key, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode && !isEmpty(node) {
		return at(node, "expected lines of the form key: value")
	}
	lines := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if line, twice := lines[spelling(key)]; twice {
			return at(key, "this key is already set on line %d", line)
		}
		lines[spelling(key)] = key.Line
		if value.Alias != nil && value.Alias.Kind == yaml.ScalarNode {
			value = value.Alias
		}
		if err := f(key, value); err != nil {
			return err
		}
	}
	return nil
}

func spelling(key *yaml.Node) string { return strings.ReplaceAll(strings.ToLower(key.Value), "_", "-") }

func (l *loader) section(prefix string, node *yaml.Node) error {
	return pairs(node, func(key, value *yaml.Node) error {
		name := prefix + spelling(key)
		known, isSection := []string{"accounts", "paths"}, false
		l.flags.VisitAll(func(f *pflag.Flag) {
			known, isSection = append(known, f.Name), isSection || strings.HasPrefix(f.Name, name+".")
		})
		if isSection {
			return l.section(name+".", value)
		}
		if line, twice := l.seen[name]; twice {
			return at(key, "%s is already set on line %d", name, line)
		}
		l.seen[name] = key.Line
		switch flag := l.flags.Lookup(name); {
		case name == "accounts":
			return l.accounts(value)
		case name == "paths":
			return l.paths(value)
		case flag == nil, name == "config.file":
			return unknownKey(key, name, known)
		default:
			return set(flag, value)
		}
	})
}

func unknownKey(key *yaml.Node, name string, known []string) error {
	if strings.ContainsAny(name, "@ /") || len(name) > 64 {
		return at(key, "unknown key")
	}
	return at(key, "unknown key %q%s", name, Suggest(name, known))
}

// Suggest gives a pointer to the known word that is nearest to a mistyped one, or "".
func Suggest(word string, known []string) string {
	best, nearest := "", 2+len(word)/6
	for _, k := range known {
		d := levenshtein.ComputeDistance(word, k)
		if strings.HasPrefix(k, word+".") || strings.HasSuffix(k, "."+word) {
			d = 1
		}
		if d < nearest || d == nearest && best == "" {
			best, nearest = k, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func set(flag *pflag.Flag, node *yaml.Node) error {
	text := store.ExpandHome(node.Value)
	switch {
	case flag.Changed, isEmpty(node):
		return nil
	case node.Kind == yaml.MappingNode && strings.HasSuffix(flag.Name, "labels"):
		if text = labels(node); text == "" {
			return nil
		}
	case node.Kind == yaml.SequenceNode && flag.Value.Type() == "stringArray":
		for _, item := range node.Content {
			if err := set(flag, item); err != nil {
				return err
			}
		}
		return nil
	case node.Kind != yaml.ScalarNode:
		return at(node, "%s takes a single value", flag.Name)
	case flag.NoOptDefVal == "true":
		var on bool
		if node.Decode(&on) == nil { // YAML also spells it yes and on
			text = fmt.Sprint(on)
		}
	}
	if flag.Value.Set(text) != nil {
		_, usage := pflag.UnquoteUsage(flag)
		return at(node, "%s cannot have that value (%s)", flag.Name, usage)
	}
	return nil
}

// labels spells a mapping as the flag takes it.
func labels(node *yaml.Node) string {
	var list []string
	for i := 0; i < len(node.Content); i += 2 {
		list = append(list, node.Content[i].Value+"="+node.Content[i+1].Value)
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{list})
	return strings.TrimSpace(text.String())
}

func (l *loader) paths(node *yaml.Node) error {
	if node.Decode(&l.Paths) != nil {
		return at(node, "paths must be a list, as in: paths: [/var/lib/codex-lb/conversation-archive]")
	}
	for i, path := range l.Paths {
		l.Paths[i] = store.ExpandHome(path)
	}
	return nil
}
