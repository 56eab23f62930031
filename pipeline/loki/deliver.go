package loki

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/grafana/dskit/backoff"
	"github.com/grafana/loki/pkg/push"
	"github.com/klauspost/compress/snappy"
)

// maxAnswer bounds what is read of Loki's answer, which names each refused entry.
const maxAnswer = 2 << 20

// deliver pushes items of one stream until Loki has answered for each.
func (q *queue) deliver(ctx context.Context, items []item) error {
	body, err := q.encode(items)
	if err != nil {
		return err
	}
	settings := q.config.Client.BackoffConfig
	policy := backoff.Config{MinBackoff: settings.MinBackoff, MaxBackoff: settings.MaxBackoff}
	giveUpAt := time.Now().Add(q.config.RetryFor)
	for retry := backoff.New(ctx, policy); ; retry.Wait() {
		a := q.post(ctx, body, len(items))
		switch {
		case a.tooLarge && len(items) > 1:
			if err := q.deliver(ctx, items[:len(items)/2]); err != nil {
				return err
			}
			return q.deliver(ctx, items[len(items)/2:])
		case a.err == nil && q.settle(items, a.refused):
			return nil
		case a.err == nil:
			a.err = errors.New("it takes the entries to be from the future; set its clock right")
		}

		err := fmt.Errorf("cannot push to Loki at %s://%s: %w", q.url.Scheme, q.url.Host, a.err)
		spent := time.Now().After(giveUpAt) || settings.MaxRetries > 0 && retry.NumRetries()+1 >= settings.MaxRetries
		if ctx.Err() != nil || !q.config.Follow && (spent || !a.passing) {
			return err
		}
		q.stats.update(func(s *Stats) { s.Retried, s.Failing = s.Retried+int64(len(items)), true })
		q.report(err)
	}
}

// settle counts what became of items. It reports false if they must be sent again.
func (q *queue) settle(items []item, refused map[*cause]int) bool {
	accepted := len(items)
	if refused[tooNew] > 0 && q.config.Follow {
		held, ok := q.holdEarly(items, refused[tooNew])
		if !ok {
			return false
		}
		accepted, refused[tooNew] = accepted-held, refused[tooNew]-held
	}
	for cause, n := range refused {
		accepted -= n
		q.refuse(cause, n)
	}
	q.stats.update(func(s *Stats) {
		s.Delivered, s.Failing = s.Delivered+int64(max(accepted, 0)), false
		if accepted > 0 && time.Since(items[0].Time) > ingesterReach {
			s.Backfilled = true
		}
	})
	return true
}

func (q *queue) report(err error) {
	if q.config.OnProblem != nil {
		q.config.OnProblem(err)
	}
}

func (q *queue) encode(items []item) ([]byte, error) {
	s := push.Stream{Labels: items[0].stream().labels(q.config.Client.ExternalLabels.LabelSet), Entries: make([]push.Entry, len(items))}
	for i := range items {
		s.Entries[i] = items[i].entry()
	}
	message, err := (&push.PushRequest{Streams: []push.Stream{s}}).Marshal()
	return snappy.Encode(nil, message), err
}

func (q *queue) post(ctx context.Context, body []byte, entries int) answer {
	ctx, cancel := context.WithTimeout(ctx, q.config.Client.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.url.String(), bytes.NewReader(body))
	if err != nil {
		return answer{err: withoutURL(err)}
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("User-Agent", "quotalog")
	if tenant := q.config.Client.TenantID; tenant != "" {
		request.Header.Set("X-Scope-OrgID", tenant)
	}
	response, err := q.client.Do(request)
	if err != nil {
		return noAnswer(withoutURL(err))
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return noAnswer(err)
	}
	return readAnswer(response, string(text), entries)
}

// withoutURL drops the URL from an error, since its query may hold a token.
func withoutURL(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		return inner.Err
	}
	return err
}
