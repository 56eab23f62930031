package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// scale is a list of states from best to worst. A series holds only numbers,
// so a query gives a state's place in it, and the panel shows the word.
type scale []level

type level struct {
	word, color string
	// logql is a template's test of an entry. The first level that passes is the entry's.
	logql string
	// promql has a series for whatever is at this level. The worst level that has one stands.
	promql string
}

func is(label, word string) string { return fmt.Sprintf("eq .%s %q", label, word) }

func accountLevel(state, word, color string) level {
	return level{word, color, is("codexlb_state", state), accountIs(state)}
}

func blockLevel(reason, word, color string) level {
	return level{word, color, is("codexlb_block_reason", reason), blockedFor(fmt.Sprintf("=%q", reason))}
}

var accountScale = scale{
	accountLevel("ok", "ok", "green"),
	accountLevel("on_credits", "on credits", "blue"),
	accountLevel("full", "full", "yellow"),
	accountLevel("benched", "benched", "orange"),
	accountLevel("paused", "paused", "#8e8e9a"),
	blockLevel("quota", "blocked", "red"),
	blockLevel("credits", "out of credits", "light-red"),
	blockLevel("auth", "needs login", "purple"),
}

func poolLevel(state, word, color string) level {
	return level{word, color, is("codexlb_pool_state", state), poolIs(state)}
}

var poolScale = scale{
	poolLevel("ok", "OK", "green"),
	poolLevel("low", "Low", "yellow"),
	poolLevel("running_dry", "Running dry", "orange"),
	poolLevel("empty", "Empty", "red"),
}

// choose is a template that gives some text for an entry's level.
func (s scale) choose(text func(place int, l level) string) string {
	var branches []string
	for place, l := range s {
		branches = append(branches, "if "+l.logql+" }}"+text(place, l))
	}
	return firstOf(branches)
}

// firstOf joins branches, each of the form "if TEST }}TEXT", into a template.
func firstOf(branches []string) string {
	return "{{ " + strings.Join(branches, "{{ else ") + "{{ end }}"
}

// template gives an entry's place.
func (s scale) template() string {
	return s.choose(func(place int, _ level) string { return strconv.Itoa(place) })
}

// promql gives the place of each group of series.
func (s scale) promql(by string) string {
	var places []string
	for place, l := range slices.Backward(s) {
		places = append(places, fmt.Sprintf("%d * group by (%s) (%s)", place, by, l.promql))
	}
	return "(" + strings.Join(places, "\nor ") + ")"
}

func (s scale) byPlace() (meanings []meaning) {
	for place, l := range s {
		meanings = append(meanings, meaning{strconv.Itoa(place), l.word, l.color})
	}
	return meanings
}
