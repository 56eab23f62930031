// Package pipeline runs records through a chain of [log/slog] middleware.
//
// A [Stage] wraps the next [slog.Handler], and a sink is any handler: [Console],
// [JSON], the one in pipeline/loki, or a program's own. Calls are synchronous,
// and a sink's error travels back to whoever called Handle.
//
//	chain := pipeline.Chain(pipeline.JSON(os.Stdout), stages.Default(stages.Options{})...)
//	totals, err := pipeline.Replay(ctx, chain, []string{"conversation-archive"}, pipeline.Options{})
//
// [Replay] reads paths and other sources to their ends, and [Follow] does not stop.
//
// Package stages has quotalog's own stages, and pipeline/stagetest tests any
// stage on a recorded stream.
package pipeline
