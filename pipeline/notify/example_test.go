package notify_test

import (
	"context"
	"log"

	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/notify"
	"github.com/quotalog/quotalog/stages"
)

func Example() {
	ctx := context.Background()
	sink, err := notify.New(notify.Config{URLFile: "urls.txt", Dir: "."})
	if err != nil {
		log.Fatal(err)
	}
	go sink.Run(ctx)
	chain := pipeline.Chain(sink, stages.Default(stages.Options{})...)
	if err := pipeline.Follow(ctx, chain, []string{"conversation-archive"}, pipeline.Options{}); err != nil {
		log.Fatal(err)
	}
}
