package store

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// server is a Postgres database. The password is kept out of the URL, so that no
// error can quote it.
type server struct{ url, password string }

func parseURL(text string) (Location, bool) {
	scheme, rest, ok := strings.Cut(text, "://")
	dialect, _, _ := strings.Cut(strings.ToLower(scheme), "+")
	switch {
	case !ok:
	case dialect == "postgres", dialect == "postgresql":
		return serverAt(rest), true
	case dialect == "sqlite" && strings.HasPrefix(rest, "/"):
		// As in codex-lb, the path is literal: a % in it escapes nothing.
		path, _, _ := strings.Cut(rest[1:], "?")
		if path, _, _ = strings.Cut(path, "#"); path != "" && path != ":memory:" {
			return fileAt(ExpandHome(path)), true
		}
	}
	return Location{}, false
}

// queryStart finds a ? that is in no password: no @ follows it, but in a parameter that may hold one.
var queryStart = regexp.MustCompile(`\?\w+=[^@]*$|\?(\w+=[^&@]*&)*(user|password|sslpassword)=`)

// serverAt reads what follows the scheme. SQLAlchemy lets a password hold / ? and # unescaped, so net/url cannot.
func serverAt(text string) Location {
	query := url.Values{}
	if at := queryStart.FindStringIndex(text); at != nil {
		query, _ = url.ParseQuery(text[at[0]+1:])
		text = text[:at[0]]
	}
	var user, password string
	if at := strings.LastIndex(text, "@"); at >= 0 {
		user, password, _ = strings.Cut(text[:at], ":")
		text = text[at+1:]
	}
	password = cmp.Or(query.Get("password"), unescape(password))
	if user != "" && !query.Has("user") {
		query.Set("user", unescape(user))
	}
	if query.Has("ssl") { // asyncpg's name for it
		query.Set("sslmode", query.Get("ssl"))
	}
	for _, key := range []string{"password", "ssl", "prepared_statement_cache_size", "async_fallback"} {
		query.Del(key)
	}

	place := url.Values{}
	for _, key := range []string{"host", "port", "dbname", "service"} {
		if query.Has(key) {
			place[key] = query[key]
		}
	}
	with := func(v url.Values) string {
		return strings.TrimSuffix("postgresql://"+text+"?"+strings.ReplaceAll(v.Encode(), "+", "%20"), "?")
	}
	return Location{server: &server{url: with(query), password: password}, name: Mask(with(place))}
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

var passwords = []*regexp.Regexp{
	regexp.MustCompile(`(?i)(password\s*=\s*)(?:'[^']*'|[^\s&]+)()`),
	regexp.MustCompile(`(:/+[^\s:/]*:).*(@)`),
	// The scheme may be mistyped or missing.
	regexp.MustCompile(`(:)/?[^\s/]\S*(@)`),
	// Or the host, so that the password stands in the place of the port.
	regexp.MustCompile(`(?i)(postgres[\w+]*:/+[^\s:/@\[]*:)\d*[^\s\d/?,:*"'][^\s@]*(\s|$)`),
}

// Mask hides whatever in text may be the password of a database, even in a mistyped URL.
func Mask(text string) string {
	for _, pattern := range passwords {
		text = pattern.ReplaceAllString(text, "${1}***${2}")
	}
	return text
}
