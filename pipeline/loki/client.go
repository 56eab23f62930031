package loki

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/grafana/loki/pkg/push"
	"github.com/klauspost/compress/s2"

	"github.com/quotalog/quotalog/stages/field"
)

// maxAnswer bounds what is read of an answer: a page of a query, or a text that names each refused entry.
const maxAnswer = 16 << 20

// client makes one request at a time.
type client struct {
	config *Config
	url    *url.URL
	http   *http.Client

	// These are reused from push to push.
	entries         []push.Entry
	metadata        []push.LabelAdapter
	message, packed []byte
}

// push tries once to store items in a stream.
func (c *client) push(ctx context.Context, s stream, items []item) answer {
	body, err := c.encode(s, items)
	if err != nil {
		return answer{err: err}
	}
	response, text, err := c.do(ctx, http.MethodPost, c.url, body)
	if err != nil {
		return noAnswer(err)
	}
	return readAnswer(response, string(text), items)
}

var metadataNames = [...]string{field.Label(field.AccountID), field.Label(field.Seat), field.Label(field.Family)}

func (c *client) encode(s stream, items []item) ([]byte, error) {
	c.entries, c.metadata = c.entries[:0], c.metadata[:0]
	for _, i := range items {
		first := len(c.metadata)
		for n, value := range [...]string{i.Account, i.Seat, i.Family} {
			if value != "" {
				c.metadata = append(c.metadata, push.LabelAdapter{Name: metadataNames[n], Value: value})
			}
		}
		c.entries = append(c.entries, push.Entry{Timestamp: i.Time, Line: i.Line, StructuredMetadata: c.metadata[first:]})
	}
	request := push.PushRequest{Streams: []push.Stream{{Labels: s.labels(c.config.Client.ExternalLabels.LabelSet).String(), Entries: c.entries}}}
	size := request.Size()
	c.message = slices.Grow(c.message[:0], size)[:size]
	if _, err := request.MarshalToSizedBuffer(c.message); err != nil {
		return nil, err
	}
	c.packed = s2.EncodeSnappy(c.packed[:cap(c.packed)], c.message)
	// net/http may still read a body after it has given the answer.
	return bytes.Clone(c.packed), nil
}

// do gives Loki's response, and its body.
func (c *client) do(ctx context.Context, method string, u *url.URL, body []byte) (head, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Client.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return head{}, nil, withoutURL(err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/x-protobuf")
	}
	request.Header.Set("User-Agent", "quotalog")
	if tenant := c.config.Client.TenantID; tenant != "" {
		request.Header.Set("X-Scope-OrgID", tenant)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return head{}, nil, withoutURL(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return head{response.StatusCode, response.Header.Get("Content-Type")}, text, err
}

// head is what matters of a response, beside its body.
type head struct {
	status      int
	contentType string
}

// withoutURL drops the URL from an error, since its query may hold a token.
func withoutURL(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	return err
}
