package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/quotalog/quotalog/internal/cli/screen"
)

// conclusion says what happened, what would have helped, and who used the quota.
func (v view) conclusion() string {
	color := uint8(screen.Green)
	if len(v.Outages) > 0 {
		color = screen.Red
	}
	out := v.Paragraph(color, "", v.verdict())
	for _, text := range []string{v.advice(), v.blame()} {
		if text != "" {
			out += v.Paragraph(0, "", text)
		}
	}
	return out + v.sizeChanges() + v.Paragraph(screen.Faint, "", fmt.Sprintf("%s to %s, %s",
		screen.Instant(v.Start), screen.Instant(v.End), screen.Count(len(v.Accounts), "account")))
}

func (v view) verdict() string {
	text := fmt.Sprintf("In %s the pool was never empty", screen.Span(v.End-v.Start))
	if len(v.Outages) > 0 {
		text = fmt.Sprintf("In %s the pool was empty for %s, in %s", screen.Span(v.End-v.Start), screen.Span(v.OutageSeconds), screen.Count(len(v.Outages), "outage"))
	}
	switch {
	case v.Requests == nil:
		return text + "."
	case *v.Requests == 0:
		return text + ", and had no requests."
	case *v.FailedRequests == 0:
		return fmt.Sprintf("%s. None of %s failed for want of an account.", text, requests(*v.Requests))
	default:
		return fmt.Sprintf("%s. %s of %s (%s) failed for want of an account.", text,
			number(*v.FailedRequests), requests(*v.Requests), percent(float64(*v.FailedRequests)/float64(*v.Requests)))
	}
}

func (v view) advice() string {
	var plans []string
	if v.FailedRequests == nil || v.failedInOutages() == 0 {
		for _, w := range v.WhatIf {
			if w.Count < 0 && w.FailedRequests == *v.FailedRequests {
				plans = append(plans, "one "+planName(w.Add))
			}
		}
		if plans == nil || v.End-v.Start < weekPeriod {
			return ""
		}
		return fmt.Sprintf("The same demand would have fitted with %s account fewer.", strings.Join(plans, " or "))
	}
	more := slices.DeleteFunc(slices.Clone(v.WhatIf), func(w WhatIf) bool { return w.Count != 1 })
	slices.SortStableFunc(more, func(a, b WhatIf) int { return cmp.Compare(a.FailedRequests, b.FailedRequests) })
	for i, w := range more {
		saved := "about " + percent(1-float64(w.FailedRequests)/float64(*v.FailedRequests))
		switch w.FailedRequests {
		case 0:
			saved = "all"
		case *v.FailedRequests:
			saved = "hardly any"
		}
		if i == 0 {
			plans = append(plans, fmt.Sprintf("One more %s account would have saved %s of them", planName(w.Add), saved))
		} else {
			plans = append(plans, fmt.Sprintf("one more %s, %s", planName(w.Add), saved))
		}
	}
	if plans == nil {
		return ""
	}
	return strings.Join(plans, "; ") + "."
}

func (v view) blame() string {
	var sentences []string
	if len(v.Keys) > 1 && v.Keys[0].ID != "" && v.total() > 0 {
		sentences = append(sentences, fmt.Sprintf("The API key %s used most: %s.", v.Keys[0].label(), percent(v.weight(v.Keys[0])/v.total())))
	}
	most, others := -1, -1
	for i := range v.Accounts {
		if share := v.Accounts[i].outside(); share >= noticeable {
			if others++; most < 0 || share > v.Accounts[most].outside() {
				most = i
			}
		}
	}
	if most >= 0 {
		text := fmt.Sprintf("%s of the use of %s was outside codex-lb", percent(v.Accounts[most].outside()), v.labels[most])
		if others > 0 {
			text += fmt.Sprintf(", as was some of %s", screen.Count(others, "other account"))
		}
		sentences = append(sentences, text+".")
	}
	return strings.Join(sentences, " ")
}

func (v view) sizeChanges() (out string) {
	changed := 0
	for i, a := range v.Accounts {
		if len(a.SizeChanges) == 0 {
			continue
		}
		if changed++; changed > maxChanges && !v.all {
			continue
		}
		var windows []string
		for _, c := range a.SizeChanges {
			verb := "shrank"
			if c.ToUSD > c.FromUSD {
				verb = "grew"
			}
			windows = append(windows, fmt.Sprintf("%s window %s from %s to %s around %s", c.Window, verb, dollars(c.FromUSD), dollars(c.ToUSD), moment(c.At)))
		}
		out += v.Paragraph(screen.Yellow, "", fmt.Sprintf("On %s, the %s.", v.labels[i], strings.Join(windows, ", and the ")))
	}
	if changed > maxChanges && !v.all {
		out += v.more(screen.Count(changed-maxChanges, "more account") + " whose windows changed size")
	}
	return out
}
