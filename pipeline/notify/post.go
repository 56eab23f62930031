package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// answerWithin is generous, since a webhook that is only slow would get each retry as a message.
	answerWithin = 30 * time.Second
	maxAnswer    = 16 << 10
	// maxWait bounds the wait that a service may ask for.
	maxWait = 24 * time.Hour
)

// failure is a try that did not deliver. It wraps no error, since those of net/http name the URL or its host.
type failure struct {
	cause string
	// status is 0 if there was no answer.
	status int
	// wait is what the service asked for, if it did.
	wait time.Duration
}

func (f *failure) Error() string { return f.cause }

// refused reports whether the fault is with the URL or the request, so that a quick retry is in vain.
func (f *failure) refused() bool {
	return f.status >= 300 && f.status < 500 && f.status != http.StatusRequestTimeout && f.status != http.StatusTooManyRequests
}

// post tries once, and gives nil if the service took the message.
func (t *target) post(ctx context.Context, transport http.RoundTripper, m *message) *failure {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	u := t.url
	header, body := t.request(&u, m)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if err != nil {
		return &failure{cause: "no request can be made of the URL"}
	}
	request.Header = header
	header.Set("User-Agent", "quotalog")
	// A redirect would hand the URL to another host as the Referer, and can turn the POST into a GET that succeeds.
	client := http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return &failure{cause: causeOf(err)}
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 == 2 {
		return nil
	}
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	f := &failure{status: response.StatusCode, wait: waitOf(response.Header, answer)}
	f.cause = strings.TrimSpace(fmt.Sprintf("it answered %d %s", f.status, http.StatusText(f.status)))
	if f.status/100 == 3 {
		f.cause += " (redirects are not followed; give the final URL)"
	} else if reason := reasonOf(answer); reason != "" && !t.shownIn(reason) {
		f.cause += " (" + reason + ")"
	}
	if f.wait > 0 {
		f.cause += fmt.Sprintf(", and asks for a pause of %s", f.wait.Round(time.Millisecond))
	}
	return f
}

func causeOf(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	switch {
	case errors.As(err, new(*net.DNSError)):
		return "its host name cannot be looked up"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "its certificate is not trusted, has expired, or is for another name"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the server speaks http, not https"
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("no answer within %s", answerWithin)
	case errors.Is(err, context.Canceled):
		return "interrupted"
	default:
		return "the connection failed before an answer came"
	}
}

// waitOf gives the longest wait in the Retry-After header, Discord's body and Telegram's.
func waitOf(header http.Header, answer []byte) time.Duration {
	seconds, _ := strconv.ParseFloat(header.Get("Retry-After"), 64)
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		seconds = time.Until(date).Seconds()
	}
	seconds = max(seconds, gjson.GetBytes(answer, "retry_after").Float(), gjson.GetBytes(answer, "parameters.retry_after").Float())
	if seconds > 0 {
		return time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second))
	}
	return 0
}

// plainWords leaves no room for a URL, an address or a terminal escape.
var plainWords = regexp.MustCompile(`^[A-Za-z_ ,.:'-]{1,100}$`)

// reasonOf gives the reason in an answer: Telegram's, Discord's or ntfy's member, or Slack's whole body.
func reasonOf(answer []byte) string {
	member := func(name string) string { return gjson.GetBytes(answer, name).Str }
	reason := strings.TrimSpace(cmp.Or(member("description"), member("message"), member("error"), string(answer)))
	if !plainWords.MatchString(reason) {
		return ""
	}
	return reason
}
