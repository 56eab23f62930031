package pipeline_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/stages"
)

func ExampleReplay() {
	chain := pipeline.Chain(pipeline.Console(os.Stdout, false), stages.Default(stages.Options{})...)
	read, err := pipeline.Replay(context.Background(), chain, []string{"../fixtures/cases/plus-five-hour.jsonl"}, pipeline.Options{})
	fmt.Println(read.Lines, err)
	// Output:
	// 2026-05-04 19:24:56Z WRN request refused account=aaaaaaaa seat=11111111 class=quota code=usage_limit_reached status=429 resets_in=3h51m
	// 2026-05-04 19:24:56Z INF quota reading account=aaaaaaaa seat=11111111 5h=100% resets_in=3h51m 7d=80%
	// 2026-05-04 19:24:56Z WRN account blocked account=aaaaaaaa seat=11111111 reason=quota window=5h until=2026-05-04T23:16Z in=3h51m
	// 2026-05-04 19:24:56Z ERR pool changed state=empty available=0 seen=1 next_back_in=3h51m
	// 1 <nil>
}

// A stage of your own. This one keeps the blocked entries, and says whom to
// page. It stands after the guard, which would remove its field.
func ExampleFunc() {
	page := pipeline.Func(func(ctx context.Context, r slog.Record, next slog.Handler) error {
		blocked := false
		r.Attrs(func(a slog.Attr) bool {
			blocked = a.Key == "codexlb.event" && a.Value.String() == "blocked"
			return !blocked
		})
		if !blocked {
			return nil
		}
		r = r.Clone()
		r.Add("page", "on-call")
		return next.Handle(ctx, r)
	})
	chain := pipeline.Chain(pipeline.Console(os.Stdout, false), append(stages.Default(stages.Options{}), page)...)
	if _, err := pipeline.Replay(context.Background(), chain, []string{"../fixtures/incident.jsonl"}, pipeline.Options{}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// 2026-09-12 07:55:04Z WRN account blocked account=aaaaaaaa seat=11111111 reason=quota window=7d until=2026-09-16T23:42Z in=4d15h page=on-call
	// 2026-09-12 08:02:04Z WRN account blocked account=bbbbbbbb seat=22222222 reason=quota window=5h until=2026-09-12T08:20Z in=17m page=on-call
}
