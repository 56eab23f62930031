package loki

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// answer is what a push came to. Loki's own words are matched and never
// repeated, since a proxy in between may echo credentials.
type answer struct {
	// err is set if the whole request has to be sent again.
	err error
	// temporary marks an error that may go away with no change of settings.
	temporary bool
	tooLarge  bool
	// throttled marks Loki's way of setting the pace of a backfill.
	throttled bool

	// refused counts the entries that Loki will not store.
	refused map[*cause]int
	// behind counts the first entries, which need another stream: this one takes none before floor.
	behind int
	floor  time.Time
	// unclear is set if the answer does not tell what became of the entries after those.
	unclear bool
}

// cause is a reason for which single entries are not stored.
type cause struct{ name, marker, remedy string }

var (
	pastMaxAge = &cause{"max_age", "", "older than --loki.max-age; to send them, set it to 0 and raise Loki's reject_old_samples_max_age"}
	tooNew     = &cause{"too_new", "timestamp too new", "stamped ahead of Loki's clock; check the clocks, and push again later"}
	tooOld     = &cause{"too_old", "timestamp too old", "older than Loki accepts; raise its reject_old_samples_max_age"}
	causes     = []*cause{
		pastMaxAge, tooNew, tooOld,
		{"too_long", "max entry size", "longer than Loki accepts; raise its max_line_size"},
		{"metadata", "max_structured_metadata", "over Loki's limits on structured metadata; raise its max_structured_metadata_*"},
	}
)

// remedies are for the bad requests whose cause is known, in lower case. The first that fits is given.
var remedies = []struct{ marker, remedy string }{
	{"http request to an https server", "use https:// in --loki.url"},
	{"plain http request was sent to https", "use https:// in --loki.url"},
	{"allow_structured_metadata", "set allow_structured_metadata: true in Loki's limits_config"},
	{"label names; limit", "give fewer --loki.external-labels"},
	{"has label name too long", "shorten the names in --loki.external-labels"},
	{"has label value too long", "shorten the values in --loki.external-labels"},
	{"missing required labels", "add the labels that Loki enforces with --loki.external-labels"},
	{"ingestion blocked", "ingestion is blocked for this tenant"},
	{"tenant id", "--loki.tenant-id may have up to 150 letters, digits and !-_.*'()"},
	{"multiple org ids", "--loki.tenant-id must name one tenant"},
}

func noAnswer(err error) answer {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return answer{err: fmt.Errorf("%w; see --loki.tls.ca-file", err)}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer within --loki.timeout")
	}
	return answer{err: fmt.Errorf("%w; check that Loki runs, and --loki.url", err), temporary: true}
}

// statusBlocked is Loki's default answer while an operator has blocked a tenant.
const statusBlocked = 260

func readAnswer(response head, text string, items []item) answer {
	status := response.status
	failure := func(remedy string) error {
		return fmt.Errorf("it answered %s; %s", strings.TrimSpace(strconv.Itoa(status)+" "+http.StatusText(status)), remedy)
	}
	switch {
	case status == statusBlocked:
		return answer{err: failure("ingestion is blocked for this tenant")}
	case status/100 == 2 && !strings.HasPrefix(response.contentType, "text/html"):
		return answer{}
	case status == http.StatusRequestEntityTooLarge, strings.Contains(text, "larger than max"), exceedsBurst(text):
		return answer{err: failure("lower --loki.batch-size-bytes"), tooLarge: true, temporary: status == http.StatusTooManyRequests}
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		text = strings.ToLower(text)
		if a, ok := readBehind(text, items); ok {
			return a
		}
		if refused, ok := countRefused(text, len(items)); ok {
			return answer{refused: refused}
		}
		for _, r := range remedies {
			if strings.Contains(text, r.marker) {
				return answer{err: failure(r.remedy)}
			}
		}
		return answer{err: failure("check the --loki.* settings, and any proxy in between; Loki's own log may say why")}
	case status == http.StatusUnauthorized && strings.Contains(text, "no org id"):
		return answer{err: failure("it needs a tenant: set --loki.tenant-id")}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return answer{err: failure("check the credentials: --loki.username and its password, or the bearer token")}
	case status == http.StatusTooManyRequests:
		return answer{err: failure("if this lasts, raise Loki's ingestion_rate_mb or max_global_streams_per_user"), temporary: true, throttled: true}
	case status/100 == 5, status == http.StatusRequestTimeout:
		return answer{err: failure("Loki's own log says why"), temporary: true}
	default:
		return answer{err: failure("check that --loki.url is Loki's address, not Grafana's or a login page's")}
	}
}

var rateLimited = regexp.MustCompile(`limit: (\d+) bytes/sec.* totaling '(\d+)' bytes`)

// exceedsBurst reports whether a request holds more than a second of Loki's
// rate. Loki does not tell its burst size, and a request over that never passes.
func exceedsBurst(text string) bool {
	m := rateLimited.FindStringSubmatch(text)
	return m != nil && number(m[2]) > number(m[1])
}

var (
	ignored    = regexp.MustCompile(`total ignored: (\d+) out of (\d+)`)
	acceptable = regexp.MustCompile(`oldest acceptable timestamp is: ([^'\s]+)`)
	grouped    = regexp.MustCompile(`(?:^|; )(\d+) errors like: `)
)

// readBehind reads an answer that finds entries too far behind their stream.
func readBehind(text string, items []item) (a answer, ok bool) {
	if !strings.Contains(text, "entry too far behind") && !strings.Contains(text, "entry out of order") {
		return a, false
	}
	if m := acceptable.FindStringSubmatch(text); m != nil {
		a.floor, _ = time.Parse(time.RFC3339, strings.ToUpper(m[1]))
	}
	if m := ignored.FindStringSubmatch(text); m != nil && number(m[2]) == len(items) {
		a.behind = min(number(m[1]), len(items))
	} else {
		// Loki has dropped or split off some entries, and says nothing of those. Its floor is in whole seconds.
		a.behind, a.unclear = countBefore(items, a.floor.Add(time.Second)), true
	}
	a.behind = cmp.Or(a.behind, len(items))
	return a, true
}

// countRefused reads an answer of which every part blames single entries.
func countRefused(text string, entries int) (counts map[*cause]int, ok bool) {
	parts, times := []string{text}, grouped.FindAllStringSubmatch(text, -1)
	if times != nil {
		parts = grouped.Split(text, -1)[1:]
	}
	counts = map[*cause]int{}
	for p, part := range parts {
		c := slices.IndexFunc(causes, func(c *cause) bool { return c.marker != "" && strings.Contains(part, c.marker) })
		if c < 0 {
			return nil, false
		}
		n := 1
		if times != nil {
			n = min(number(times[p][1]), entries)
		}
		counts[causes[c]] += n
		entries -= n
	}
	return counts, true
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
