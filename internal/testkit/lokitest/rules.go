package lokitest

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/grafana/loki/pkg/push"
)

// RefuseBehind makes the fake refuse, in Loki's words, an entry that is over an
// hour behind its stream. A second call forgets the streams, as an idle Loki does.
func (f *Fake) RefuseBehind() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.newest = map[string]time.Time{}
}

// dropBehind takes those entries out of p, and gives the last stream's error.
func (f *Fake) dropBehind(p *Push) (refusal string) {
	if f.newest == nil {
		return ""
	}
	for n := range p.Streams {
		s := &p.Streams[n]
		all, floor := len(s.Entries), f.newest[s.Labels].Add(-time.Hour)
		s.Entries = slices.DeleteFunc(s.Entries, func(e push.Entry) bool {
			if e.Timestamp.After(f.newest[s.Labels]) {
				f.newest[s.Labels] = e.Timestamp
			}
			return e.Timestamp.Before(f.newest[s.Labels].Add(-time.Hour))
		})
		if refusal = ""; len(s.Entries) < all {
			refusal = fmt.Sprintf("entry ignored, reason: 'entry too far behind, oldest acceptable timestamp is: %s',\nuser 'fake', total ignored: %d out of %d for stream: %s",
				floor.Format(time.RFC3339), all-len(s.Entries), all, s.Labels)
		}
	}
	return refusal
}

// AllowQueries makes the fake answer forward log queries that have only label matchers.
func (f *Fake) AllowQueries() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.shown = math.MaxInt
}

// ShowOnlyStored allows queries too, but hides later pushes from them, as if they were not flushed.
func (f *Fake) ShowOnlyStored() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.shown = len(f.stored)
}

// Queries counts the queries so far, allowed or not.
func (f *Fake) Queries() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.queries
}

// Streams counts the entries of each stream that has any.
func (f *Fake) Streams() map[string]int {
	streams := map[string]int{}
	for _, p := range f.Stored() {
		for _, s := range p.Streams {
			if len(s.Entries) > 0 {
				streams[s.Labels] += len(s.Entries)
			}
		}
	}
	return streams
}

func (f *Fake) query(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.queries++; f.shown < 0 || !strings.HasSuffix(r.URL.Path, "/loki/api/v1/query_range") {
		http.NotFound(w, r)
		return
	}
	start, _ := time.Parse(time.RFC3339, r.FormValue("start"))
	end, _ := time.Parse(time.RFC3339, r.FormValue("end"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	matchers := strings.Split(strings.Trim(r.FormValue("query"), "{}"), ", ")
	var found []push.Entry
	for _, p := range f.stored[:min(f.shown, len(f.stored))] {
		for _, s := range p.Streams {
			if slices.ContainsFunc(matchers, func(m string) bool { return !strings.Contains(s.Labels, m) }) {
				continue
			}
			for _, e := range s.Entries {
				if !e.Timestamp.Before(start) && e.Timestamp.Before(end) {
					found = append(found, e)
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b push.Entry) int { return a.Timestamp.Compare(b.Timestamp) })
	values := [][2]string{}
	for _, e := range found[:min(limit, len(found))] {
		values = append(values, [2]string{strconv.FormatInt(e.Timestamp.UnixNano(), 10), e.Line})
	}
	list, _ := json.Marshal(values)
	_, _ = fmt.Fprintf(w, `{"status":"success","data":{"resultType":"streams","result":[{"values":%s}]}}`, list)
}
