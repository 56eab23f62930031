package typed_test

import (
	"bytes"
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quotalog/quotalog/internal/typed"
)

func TestWhatWasAddedToARecordStaysWithItsValue(t *testing.T) {
	var out bytes.Buffer
	pass := func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		return next.Pass(ctx, at, value)
	}
	add := func(ctx context.Context, at time.Time, value any, next typed.Next) error {
		require.NoError(t, next.Pass(ctx, at, "added"))
		return next.Pass(ctx, at, value)
	}
	chain := typed.Stage(pass)(typed.Stage(add)(typed.Stage(pass)(slog.NewTextHandler(&out, nil))))

	r := typed.Record(time.Time{}, "given")
	r.Level = slog.LevelWarn
	r.Add("team", "a")
	require.NoError(t, chain.Handle(t.Context(), r))
	assert.Equal(t, `level=INFO msg="between stages" codexlb.value=added
level=WARN msg="between stages" codexlb.value=given team=a
`, out.String())
}
