package check_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// server is a Prometheus, or one tenant of a Loki. They answer queries alike.
type server struct{ url, queryAPI, tenant string }

func (s server) call(t *testing.T, method, path string) ([]byte, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, nil)
	require.NoError(t, err)
	request.Header.Set("X-Scope-OrgID", s.tenant)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}

// data fetches the part of an answer that has that name.
func data[T any](t *testing.T, s server, path string) (T, error) {
	t.Helper()
	var answer struct{ Data T }
	body, err := s.call(t, http.MethodGet, path)
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	return answer.Data, err
}

type series struct {
	Metric map[string]string
	// An instant query's Value is moved to Values.
	Value  *point
	Values []point
}

// point is a sample, or with only Text a log line.
type point struct {
	Time   time.Time
	Number float64
	Text   string
}

func (p *point) UnmarshalJSON(text []byte) error {
	var pair []any
	if err := json.Unmarshal(text, &pair); err != nil {
		return err
	}
	p.Text = pair[1].(string)
	unix, isSample := pair[0].(float64)
	if !isSample {
		return nil
	}
	p.Time = time.Unix(int64(unix), 0)
	return json.Unmarshal([]byte(p.Text), &p.Number)
}

// ask runs a query at end, or with a step over the span before it.
func (s server) ask(t *testing.T, query string, end time.Time, span, step time.Duration) ([]series, error) {
	t.Helper()
	stamp := func(at time.Time) []string { return []string{at.Format(time.RFC3339Nano)} }
	path, params := "/query?", url.Values{"time": stamp(end)}
	if step != 0 {
		path, params = "/query_range?", url.Values{"start": stamp(end.Add(-span)), "end": stamp(end), "step": {fmt.Sprint(step.Seconds())}}
	}
	params.Set("query", query)
	if s.tenant != "" {
		params.Set("limit", "500") // as many lines as the dashboard's log has
	}
	answer, err := data[struct{ Result []series }](t, s, s.queryAPI+path+params.Encode())
	for i, r := range answer.Result {
		if r.Value != nil {
			answer.Result[i] = series{Metric: r.Metric, Values: []point{*r.Value}}
		}
	}
	return answer.Result, err
}

func (s server) instant(t *testing.T, query string, at time.Time) []series {
	t.Helper()
	answer, err := s.ask(t, query, at, 0, 0)
	require.NoError(t, err, query)
	return answer
}

// sums adds up the points of an answer, by one label.
func sums(answer []series, label string) map[string]float64 {
	totals := map[string]float64{}
	for _, s := range answer {
		for _, p := range s.Values {
			totals[s.Metric[label]] += p.Number
		}
	}
	return totals
}

// await polls, in the test's own goroutine so that done may end the test.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited a minute for %s", what)
	}
}
