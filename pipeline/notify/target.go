package notify

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// target is a URL, and the service behind it.
type target struct {
	*service
	url url.URL
	// name is all that may be printed of it.
	name string
}

var (
	secondURL = regexp.MustCompile(`(?i)[,;|](\w+\+)?https?://`)
	errNoURL  = errors.New("a URL starts with https:// or http://, or with a service before that: slack+, discord+, telegram+, ntfy+ or json+")
)

// parseTarget's errors quote nothing.
func parseTarget(text string) (target, error) {
	if strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) || secondURL.MatchString(text) {
		return target{}, errors.New("expected one URL, with no space or invisible character in it")
	}
	if strings.HasPrefix(text, "ntfy.sh/") { // as ntfy's apps and docs show a topic
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return target{}, errors.New("this is no valid URL; check its port, and percent-encode any password")
	}
	place := strings.ToLower(u.Hostname()) + u.Path + "/"
	chosen := func(s *service) bool { return s.usual.MatchString(place) }
	if name, scheme, prefixed := strings.Cut(u.Scheme, "+"); prefixed {
		u.Scheme, chosen = scheme, func(s *service) bool { return s.name == name }
	}
	i := slices.IndexFunc(services, chosen)
	if i < 0 || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return target{}, errNoURL
	}
	if prepare := services[i].prepare; prepare != nil {
		err = prepare(u)
	}
	return target{service: services[i], url: *u}, err
}

// id tells targets apart without giving a URL away.
func (t *target) id() string {
	sum := sha256.Sum256([]byte(t.service.name + "+" + t.url.String()))
	return fmt.Sprintf("%x", sum[:8])
}

// shownIn reports whether text repeats a part of the URL.
func (t *target) shownIn(text string) bool {
	password, _ := t.url.User.Password()
	parts := append(strings.Split(t.url.Path, "/"), t.url.User.Username(), password, t.url.Hostname())
	for name, values := range t.url.Query() {
		if parts = append(parts, values...); values[0] == "" {
			parts = append(parts, name)
		}
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		return part != "" && strings.Contains(strings.ToLower(text), strings.ToLower(part))
	})
}
