package store

import "sort"

// thin drops, in place, most readings that repeat the one before. Of each series it keeps the
// last, the first in each hour, and the first after a change or a failure of its account. It
// also keeps the first of all in each five minutes and the last before a gap as long,
// which show when codex-lb was running.
func thin(readings []reading, requests []request, changes []change) []reading {
	if len(readings) == 0 {
		return nil
	}
	changes = changes[sort.Search(len(changes), func(i int) bool { return changes[i].At >= readings[0].at }):]
	stirred := map[string]instant{}
	keep := make([]bool, len(readings))
	for i := range readings {
		r := &readings[i]
		for ; len(changes) > 0 && changes[0].At <= r.at; changes = changes[1:] {
			stirred[changes[0].Handle] = max(stirred[changes[0].Handle], changes[0].At)
		}
		for ; len(requests) > 0 && requests[0].at < r.at; requests = requests[1:] {
			if req := &requests[0]; req.handle != "" && req.failure != nil {
				stirred[req.handle] = max(stirred[req.handle], req.at)
			}
		}
		keep[i] = r.series.latest == 0 || r.at/(5*minute) != readings[i-1].at/(5*minute) || i+1 < len(readings) && readings[i+1].at-r.at >= 5*minute
		if !keep[i] {
			before := &readings[r.series.latest-1]
			keep[i] = r.differs(&before.values, 0) || r.at/(60*minute) != before.at/(60*minute) || stirred[r.series.handle] >= before.at
		}
		r.series.latest = i + 1
	}
	kept := readings[:0]
	for i := range readings {
		r := &readings[i]
		isLast := r.series.latest == i+1
		if isLast {
			r.series.latest = 0
		}
		if keep[i] || isLast {
			kept = append(kept, *r)
		}
	}
	return kept
}
