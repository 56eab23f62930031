package store

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// patience is how long a lock or a connection is waited for.
	patience = 3 * time.Second
	// statementLimit ends a statement that a lost server will never answer.
	statementLimit = 30 * time.Second
)

type postgres struct {
	server *server
	conn   *pgconn.PgConn
}

func (p *postgres) view(ctx context.Context, read func(queries) error) error {
	if p.conn == nil {
		config, err := pgconn.ParseConfig(p.server.url)
		if err != nil {
			return errors.New(Mask(err.Error()))
		}
		config.Password = cmp.Or(p.server.password, config.Password)
		config.ConnectTimeout = cmp.Or(config.ConnectTimeout, patience)
		config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "quotalog")
		if p.conn, err = pgconn.ConnectConfig(ctx, config); err != nil {
			return lastAttempt(err)
		}
	}
	err := read(postgresQueries{ctx, p.conn})
	if err != nil {
		p.close()
	}
	return err
}

// lastAttempt picks one line out of the failures with and without TLS at each address.
func lastAttempt(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal
	}
	var attempts interface{ Unwrap() []error }
	if errors.As(err, &attempts) {
		all := attempts.Unwrap()
		return all[len(all)-1]
	}
	return err
}

// version is the set of finished transactions, which costs the server no read of a table.
func (p *postgres) version(ctx context.Context) (version string) {
	if p.conn != nil {
		_ = p.view(ctx, func(q queries) error {
			return q.each(func(r row) { version = string(r.bytes(0)) }, `select txid_current_snapshot()::text`)
		})
	}
	return version
}

func (p *postgres) close() {
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = p.conn.Close(ctx)
		p.conn = nil
	}
}

type postgresQueries struct {
	ctx  context.Context
	conn *pgconn.PgConn
}

// each gives every statement a transaction of its own, in one round trip. It never holds one
// table while it waits for another, so a migration cannot deadlock with it. Nothing is
// prepared or set for the session, so a pooler may stand between.
func (p postgresQueries) each(f func(row), sql string, args ...any) error {
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = fmt.Append(nil, arg)
	}
	var batch pgconn.Batch
	batch.ExecParams(`begin read only`, nil, nil, nil, nil)
	batch.ExecParams(`set local lock_timeout = '1s'`, nil, nil, nil, nil)
	batch.ExecParams(sql, params, nil, nil, []int16{binaryFormat})
	batch.ExecParams(`commit`, nil, nil, nil, nil)

	ctx, cancel := context.WithTimeout(p.ctx, statementLimit)
	defer cancel()
	results := p.conn.ExecBatch(ctx, &batch)
	for current := new(postgresRow); results.NextResult(); {
		rows := results.ResultReader()
		for rows.NextRow() {
			*current = rows.Values()
			f(current)
		}
		_, _ = rows.Close() // results.Close repeats its error
	}
	return results.Close()
}

func (p postgresQueries) columns(table string) (map[string]bool, error) {
	found := map[string]bool{}
	return found, p.each(func(r row) { found[string(r.bytes(0))] = r.int(1) != 0 },
		`select attname::text, has_column_privilege(attrelid, attnum, 'select') from pg_attribute
		where attrelid = to_regclass($1) and attnum > 0 and not attisdropped`, table)
}

const binaryFormat = 1

// postgresRow holds values in the binary format, where a number's length tells its type.
type postgresRow [][]byte

func (r *postgresRow) width() int              { return len(*r) }
func (r *postgresRow) null(column int) bool    { return (*r)[column] == nil }
func (r *postgresRow) bytes(column int) []byte { return (*r)[column] }

func (r *postgresRow) int(column int) int64 {
	switch value := (*r)[column]; len(value) {
	case 1:
		return int64(value[0])
	case 2:
		return int64(int16(binary.BigEndian.Uint16(value)))
	case 4:
		return int64(int32(binary.BigEndian.Uint32(value)))
	case 8:
		return int64(binary.BigEndian.Uint64(value))
	default:
		return 0
	}
}

func (r *postgresRow) float(column int) float64 {
	if len((*r)[column]) == 4 {
		return float64(math.Float32frombits(uint32(r.int(column))))
	}
	return math.Float64frombits(uint64(r.int(column)))
}

func (r *postgresRow) time(column int) instant {
	const year2000 = 946684800 * second
	if at := instant(r.int(column)); !r.null(column) && at > -year2000 && at < forever-year2000 {
		return at + year2000
	}
	return never
}
