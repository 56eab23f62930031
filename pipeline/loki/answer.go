package loki

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// answer is what a push came to. Loki's own words are matched and never
// repeated, since a proxy in between may echo credentials.
type answer struct {
	// err is nil once every entry is stored or refused for good.
	err error
	// passing marks an error that may go away with no change of settings.
	passing  bool
	tooLarge bool
	refused  map[*cause]int
}

// cause is a reason for which single entries are not stored.
type cause struct{ name, marker, remedy string }

var (
	pastMaxAge = &cause{"max_age", "", "older than --loki.max-age; to send them, set it to 0 and raise Loki's reject_old_samples_max_age"}
	tooNew     = &cause{"too_new", "timestamp too new", "stamped ahead of Loki's clock; check the clocks, and push again later"}
	tooBehind  = &cause{"too_far_behind", "entry too far behind", "too far behind their stream; set Loki's max_chunk_age to 2h or more"}
	rejected   = &cause{"rejected", "", "rejected as a bad request; Loki's own log says why"}
	causes     = []*cause{
		pastMaxAge, tooNew, tooBehind, rejected,
		{"too_old", "timestamp too old", "older than Loki accepts; raise its reject_old_samples_max_age"},
		{"too_long", "max entry size", "longer than Loki accepts; raise its max_line_size"},
		{"metadata", "max_structured_metadata", "over Loki's limits on structured metadata; raise its max_structured_metadata_*"},
	}
)

// misconfigured gives the remedy for each 400 that every push would get.
var misconfigured = map[string]string{
	"HTTP request to an HTTPS server":      "use https:// in --loki.url",
	"plain HTTP request was sent to HTTPS": "use https:// in --loki.url",
	"allow_structured_metadata":            "set allow_structured_metadata: true in Loki's limits_config",
	"label names; limit":                   "give fewer --loki.external-labels",
	"missing required labels":              "add the labels that Loki enforces with --loki.external-labels",
}

func noAnswer(err error) answer {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return answer{err: fmt.Errorf("%w; see --loki.tls.ca-file", err)}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("no answer within --loki.timeout")
	}
	return answer{err: fmt.Errorf("%w; check that Loki runs, and --loki.url", err), passing: true}
}

// statusBlocked is Loki's default answer while an operator has blocked a tenant.
const statusBlocked = 260

func readAnswer(response *http.Response, text string, entries int) answer {
	status := response.StatusCode
	failure := func(remedy string) error {
		return fmt.Errorf("it answered %s; %s", strings.TrimSpace(strconv.Itoa(status)+" "+http.StatusText(status)), remedy)
	}
	switch {
	case status == statusBlocked:
		return answer{err: failure("ingestion is blocked for this tenant")}
	case status/100 == 2 && !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return answer{}
	case status == http.StatusRequestEntityTooLarge, strings.Contains(text, "larger than max"), exceedsBurst(text):
		return answer{err: failure("lower --loki.batch-size-bytes"), tooLarge: true, passing: status == http.StatusTooManyRequests}
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity:
		for marker, remedy := range misconfigured {
			if strings.Contains(text, marker) {
				return answer{err: failure(remedy)}
			}
		}
		return answer{refused: countRefused(text, entries)}
	case status == http.StatusUnauthorized && strings.Contains(text, "no org id"):
		return answer{err: failure("it needs a tenant: set --loki.tenant-id")}
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return answer{err: failure("check the credentials: --loki.username and its password, or the bearer token")}
	case status == http.StatusTooManyRequests:
		return answer{err: failure("a few of these are normal in a backfill; if they last, raise Loki's ingestion_rate_mb or max_global_streams_per_user"), passing: true}
	case status/100 == 5, status == http.StatusRequestTimeout:
		return answer{err: failure("Loki's own log says why"), passing: true}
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
	ignored = regexp.MustCompile(`total ignored: (\d+) out of`)
	grouped = regexp.MustCompile(`^(\d+) errors like: `)
)

func countRefused(text string, entries int) map[*cause]int {
	if m := ignored.FindStringSubmatch(text); m != nil {
		return map[*cause]int{tooBehind: min(number(m[1]), entries)}
	}
	counts, left := map[*cause]int{}, entries
	for part := range strings.SplitSeq(text, "; ") {
		n := 1
		if m := grouped.FindStringSubmatch(part); m != nil {
			n = number(m[1])
		}
		for _, c := range causes {
			if c.marker != "" && strings.Contains(part, c.marker) {
				counts[c] += min(n, left)
				left -= min(n, left)
			}
		}
	}
	if len(counts) == 0 {
		counts[rejected] = entries
	}
	return counts
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
