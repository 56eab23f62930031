package notify

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/quotalog/quotalog/pipeline/skip"
)

// urlVariable holds URLs, where no setting does.
const urlVariable = "QUOTALOG_NOTIFY_URL"

const (
	maxURLs     = 100
	maxFileSize = 1 << 20
)

// ErrNoURL is what [New] gives if there is nowhere to send to.
var ErrNoURL = errors.New("give --notify.url, --notify.url-file or $" + urlVariable)

// Config says where to send, and what.
type Config struct {
	// URLs and the lines of URLFile are where messages go. If neither is set,
	// QUOTALOG_NOTIFY_URL may hold URLs, with spaces between them.
	URLs    URLs
	URLFile string
	// Accounts adds each account's blocks and returns.
	Accounts bool

	// Dir is the folder in which each URL keeps its position. With none, a restart says again what is wrong.
	Dir string
	// Location is the zone of the times in a message. The default is [time.Local].
	Location *time.Location
	// Transport makes the requests. The default is [http.DefaultTransport].
	Transport http.RoundTripper
	// OnProblem, if set, hears of failed tries and saves, from any goroutine.
	OnProblem func(error)
}

// URLs is the value of a flag that may be repeated. It prints as nothing.
type URLs []string

func (u URLs) String() string { return "" }

// Type tells pflag, and the config file, that the flag takes a list.
func (URLs) Type() string { return "stringArray" }

// Set adds a URL. An empty one, as from an unset variable, is none.
func (u *URLs) Set(text string) error {
	if text = strings.TrimSpace(text); text != "" {
		*u = append(*u, text)
	}
	return nil
}

// RegisterFlags adds the notify.* flags to f.
func (c *Config) RegisterFlags(f *flag.FlagSet) {
	f.Var(&c.URLs, "notify.url", "send messages to this Slack, Discord, Telegram, ntfy or webhook `URL`; may be repeated")
	f.StringVar(&c.URLFile, "notify.url-file", "", "`file` with such URLs, one a line; or set $"+urlVariable)
	f.BoolVar(&c.Accounts, "notify.accounts", false, "also tell of each account's blocks and returns")
}

func (c Config) withDefaults() Config {
	if c.Location == nil {
		c.Location = time.Local
	}
	if c.OnProblem == nil {
		c.OnProblem = func(error) {}
	}
	return c
}

func (c *Config) now() time.Time { return time.Now().In(c.Location) }

// given is a URL as it was written, and where.
type given struct{ text, place string }

// targets gives each URL once.
func (c *Config) targets() (targets []target, err error) {
	list := numbered("notify.url", c.URLs)
	if c.URLFile != "" {
		lines, err := readURLFile(c.URLFile)
		if err != nil {
			return nil, err
		}
		list = append(list, lines...)
	}
	if len(list) == 0 {
		list = numbered("$"+urlVariable, strings.Fields(os.Getenv(urlVariable)))
	}
	if len(list) == 0 {
		return nil, ErrNoURL
	} else if len(list) > maxURLs {
		return nil, fmt.Errorf("messages can go to %d URLs at most", maxURLs)
	}
	for i, g := range list {
		t, err := parseTarget(strings.Trim(g.text, `"'`))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", g.place, err)
		}
		t.name = fmt.Sprintf("URL %d (%s)", i+1, t.service.name)
		if !slices.ContainsFunc(targets, func(other target) bool { return other.id() == t.id() }) {
			targets = append(targets, t)
		}
	}
	return targets, nil
}

func numbered(source string, texts []string) (list []given) {
	for i, text := range texts {
		list = append(list, given{text, fmt.Sprintf("%s, URL %d", source, i+1)})
	}
	return list
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readURLFile(path string) (list []given, err error) {
	text, err := readText(path)
	if err != nil {
		// The name is left out, in case the URL itself was given in its place.
		return nil, fmt.Errorf("notify.url-file cannot be read: %w", err)
	}
	for i, line := range strings.Split(lineEnds.Replace(text), "\n") {
		line, _, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #")
		if line = strings.TrimSpace(line); line != "" {
			list = append(list, given{line, skip.Place(path, int64(i+1))})
		}
	}
	if len(list) == 0 {
		return nil, fmt.Errorf("%s holds no URL", skip.Printable(path))
	}
	return list, nil
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxFileSize+1))
	if err != nil {
		return "", errors.Unwrap(err)
	} else if len(data) > maxFileSize {
		return "", errors.New("it is larger than 1 MiB")
	}
	return string(data), nil
}
