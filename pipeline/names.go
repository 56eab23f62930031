package pipeline

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
)

// Named gives a stage a name, by which it is counted, tapped and found in a
// list. after names the stages that cannot work if they stand behind it.
func Named(name string, stage Stage, after ...string) Stage {
	return func(next slog.Handler) slog.Handler { return &named{stage(next), name, after} }
}

type named struct {
	slog.Handler
	name  string
	after []string
}

func build(stage Stage, next slog.Handler) *named {
	h := stage(next)
	if n, ok := h.(*named); ok {
		return n
	}
	return &named{Handler: h}
}

// Name gives the name that [Named] gave the stage, or "".
func (s Stage) Name() string { return build(s, slog.DiscardHandler).name }

// Check reports whether stages stand in an order that can work.
func Check(stages ...Stage) error {
	built := make([]*named, len(stages))
	for i, stage := range stages {
		built[i] = build(stage, slog.DiscardHandler)
	}
	return checkOrder(built)
}

func checkOrder(stages []*named) error {
	for i, earlier := range stages {
		for _, later := range stages[i+1:] {
			if slices.Contains(earlier.after, later.name) {
				return fmt.Errorf("the stage %s has to stand after %s", earlier.name, later.name)
			}
		}
	}
	return nil
}

// InsertAfter gives a copy of stages with more behind the one of that name.
func InsertAfter(stages []Stage, name string, more ...Stage) ([]Stage, error) {
	var names []string
	for i, stage := range stages {
		if known := stage.Name(); strings.EqualFold(known, name) {
			return slices.Concat(stages[:i+1], more, stages[i+1:]), nil
		} else if known != "" {
			names = append(names, known)
		}
	}
	return nil, fmt.Errorf("there is no stage %q, only %s", name, strings.Join(names, ", "))
}
