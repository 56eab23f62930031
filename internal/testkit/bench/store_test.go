package bench

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"runtime"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/ncruces/go-sqlite3"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/quotalog/quotalog/internal/testkit/storetest"
	"github.com/quotalog/quotalog/pipeline"
	"github.com/quotalog/quotalog/pipeline/source"
	"github.com/quotalog/quotalog/pipeline/store"
	"github.com/quotalog/quotalog/stages"
)

var (
	storeArg  = flag.String("store", "", "a SQLite file or a Postgres URL to use in place of the synthetic stores")
	storeDays = flag.Int("store.days", 8, "the days of history in the synthetic stores")
	storePool = flag.Int("store.accounts", 20, "the accounts in the synthetic stores")
)

// BenchmarkStore compares reading a store with the driver's bare scan of the same rows.
func BenchmarkStore(b *testing.B) {
	binary := build(b)
	if *storeArg != "" {
		benchmarkStore(b, binary, *storeArg)
		return
	}
	spec := storetest.Synthetic{
		Seed: 1, Accounts: *storePool, Start: time.Date(2026, 9, 7, 0, 0, 0, 0, time.UTC), Length: time.Duration(*storeDays) * 24 * time.Hour,
	}
	b.Run("sqlite", func(b *testing.B) {
		s := storetest.SQLite(b)
		s.Fill(spec)
		benchmarkStore(b, binary, s.Arg)
	})
	b.Run("postgres", func(b *testing.B) {
		s := storetest.StartPostgres(b).NewStore(b)
		s.Fill(spec)
		benchmarkStore(b, binary, s.Arg)
	})
}

func benchmarkStore(b *testing.B, binary, arg string) {
	b.Helper()
	loc, ok := store.Parse(arg)
	require.True(b, ok)
	inProcess := func(sparse bool, chain func() slog.Handler) func(*testing.B) cost {
		return func(b *testing.B) cost {
			b.Helper()
			return timeCall(func() {
				opts := pipeline.Options{Sources: []source.Source{store.New(loc, store.Options{})}, Sparse: sparse}
				_, err := pipeline.Replay(b.Context(), chain(), nil, opts)
				require.NoError(b, err)
			})
		}
	}
	command := func(args ...string) func(*testing.B) cost {
		return func(b *testing.B) cost {
			b.Helper()
			return timeCommand(b, nil, append(append([]string{binary}, args...), arg)...)
		}
	}
	nothing := func() slog.Handler { return slog.DiscardHandler }
	rules := func() slog.Handler { return pipeline.Chain(slog.DiscardHandler, stages.Default(stages.Options{})...) }

	for _, run := range []struct {
		name string
		cost func(*testing.B) cost
	}{
		{"source", inProcess(false, nothing)},
		{"source-sparse", inProcess(true, nothing)},
		{"stages-sparse", inProcess(true, rules)},
		{"status", command("status", "--at=end")},
		{"replay", command("replay", "--format=console")},
		{"replay-with-heartbeats", command("replay", "--format=json")},
	} {
		b.Run(run.name, func(b *testing.B) {
			scan := func() { require.NoError(b, bareScan(b.Context(), arg, loc.Path() != "")) }
			compare(b, "x-scan", func() cost { return timeCall(scan) }, func() cost { return run.cost(b) })
		})
	}
	secondAnswers(b, binary, arg)
}

// scans has the columns that quotalog reads, and a letter for the type of each: int, float, bool, text or stamp.
var scans = []struct{ table, columns, types string }{
	{"usage_history", `id, recorded_at, account_id, "window", used_percent, reset_at, window_minutes, credits_has, credits_unlimited, credits_balance`, "isttfiibbf"},
	{"additional_usage_history", `id, recorded_at, account_id, "window", used_percent, reset_at, window_minutes, metered_feature, limit_name`, "isttfiitt"},
	{"request_logs", `id, requested_at, account_id, coalesce(archive_request_id, request_id), model, status, latency_ms, request_kind,
		coalesce(upstream_transport, transport), api_key_id, useragent_group, input_tokens, cached_input_tokens, output_tokens, cost_usd,
		error_code, upstream_status_code, deleted_at is null and model_source_id is null`, "isttttittttiiiftib"},
}

// bareScan gives each core an equal share of each table's ids. It fetches every value, and keeps none.
func bareScan(ctx context.Context, arg string, isSQLite bool) error {
	var all errgroup.Group
	cores := runtime.GOMAXPROCS(0)
	for core := range cores {
		all.Go(func() (err error) {
			for _, s := range scans {
				edge := func(n int) string {
					return fmt.Sprintf("(select cast(max(id) as bigint) * %d / %d from %s)", n, cores, s.table)
				}
				sql := fmt.Sprintf("select %s from %s where id > %s and id <= %s", s.columns, s.table, edge(core), edge(core+1))
				if isSQLite {
					err = scanSQLite(arg, sql, s.types)
				} else {
					err = scanPostgres(ctx, arg, sql, s.types)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return all.Wait()
}

func scanSQLite(path, sql, types string) error {
	conn, err := sqlite3.Open("file:" + path + "?immutable=1")
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	stmt, _, err := conn.Prepare(sql)
	if err != nil {
		return err
	}
	for stmt.Step() {
		for i, kind := range []byte(types) {
			switch kind {
			case 'i', 'b':
				stmt.ColumnInt64(i)
			case 'f':
				stmt.ColumnFloat(i)
			default:
				stmt.ColumnRawText(i)
			}
		}
	}
	return stmt.Close()
}

func scanPostgres(ctx context.Context, url, sql, types string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	var into []any
	for _, kind := range []byte(types) {
		into = append(into, map[byte]any{
			'i': new(pgtype.Int8), 'f': new(pgtype.Float8), 'b': new(pgtype.Bool), 't': new(pgtype.DriverBytes), 's': new(pgtype.Timestamp),
		}[kind])
	}
	rows, _ := conn.Query(ctx, sql)
	_, err = pgx.ForEachRow(rows, into, func() error { return nil })
	return err
}
