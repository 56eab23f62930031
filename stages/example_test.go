package stages_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
	"github.com/quotalog/quotalog/stages/turn"
)

// A program puts the chain in front of its own logger. Its records pass
// through, and a Codex event becomes entries.
func Example_logger() {
	own := slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}})
	logger := slog.New(pipeline.Chain(own, stages.Default(stages.Options{})...))

	logger.Info("listening", "port", 8080)
	for _, frame := range []string{
		`{"type":"response.output_text.delta","delta":"a private answer"}`,
		`{"type":"error","status":429,"error":{"code":"slow_down","message":"a private message"}}`,
	} {
		logger.Info("upstream frame", stages.Line([]byte(frame)), "codexlb.account_id", "team-1")
	}
	// Output:
	// level=INFO msg=listening port=8080
	// level=ERROR msg="request failed" codexlb.event=error codexlb.account_id=team-1 codexlb.error.code=slow_down codexlb.error.class=throttle codexlb.status_code=429
}

// A stage before Track works on typed Turns.
func Example_turns() {
	report := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		if t := turn.Of(r); t != nil && t.Failure.IsRefusal() {
			fmt.Println(t.Seat, "was refused", t.Model, "with", t.Readings[0].Primary.Window, "at", *t.Readings[0].Primary.UsedPercent)
		}
		return next.Handle(ctx, r)
	})
	var opts stages.Options
	chain := pipeline.Chain(slog.DiscardHandler, stages.Select(opts), stages.Normalize(opts), stages.Reduce(opts), stages.Classify(), report)
	if _, err := pipeline.Replay(context.Background(), chain, []string{"../fixtures/incident.jsonl"}, pipeline.Options{}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// 11111111 was refused gpt-5.5 with 7d at 100
	// 22222222 was refused gpt-5.5 with 5h at 100
}
