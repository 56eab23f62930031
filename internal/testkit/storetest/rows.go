package storetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Row is something that [Store.Add] can write.
type Row interface {
	// insert gives a table with its columns, and the values of one or more rows.
	insert() (into string, rows [][]any)
}

// Add writes rows in one transaction, each table's in order.
func (s *Store) Add(rows ...Row) {
	s.t.Helper()
	s.Exec(SQL(rows...))
}

// SQL gives the statements that write rows.
func SQL(rows ...Row) string {
	var order []string
	tuples := map[string][]string{}
	for _, row := range rows {
		into, all := row.insert()
		if !slices.Contains(order, into) {
			order = append(order, into)
		}
		for _, values := range all {
			spelled := make([]string, len(values))
			for i, value := range values {
				spelled[i] = literal(value)
			}
			tuples[into] = append(tuples[into], "("+strings.Join(spelled, ",")+")")
		}
	}
	var sql strings.Builder
	for _, into := range order {
		fmt.Fprintf(&sql, "insert into %s values %s;", into, strings.Join(tuples[into], ","))
	}
	return sql.String()
}

// Account is a row of accounts. The plan is "plus" and the status "active" unless they are set.
type Account struct {
	// Handle is codex-lb's own id, and ID is ChatGPT's.
	Handle, ID, Seat    string
	Alias, Plan, Status string
	Created             time.Time
	ResetAt, BlockedAt  time.Time
}

// NewAccount gives the account whose ids are made of one hex digit, as "aaaaaaaa-…".
func NewAccount(digit rune, created time.Time) Account {
	start := strings.Repeat(string(digit), 8)
	id := start + "-0000-4000-8000-000000000001"
	return Account{Handle: id + "_0123abcd", ID: id, Seat: "5ea7" + start[:4] + "-0000-4000-8000-000000000002", Created: created}
}

func (a Account) insert() (string, [][]any) {
	return `accounts (id, chatgpt_account_id, codex_installation_id, alias, plan_type, status, created_at, reset_at, blocked_at)`, [][]any{{
		a.Handle, a.ID, a.Seat, a.Alias, cmp.Or(a.Plan, "plus"), cmp.Or(a.Status, "active"), a.Created.Truncate(time.Second), unix(a.ResetAt), unix(a.BlockedAt),
	}}
}

// SetStatus changes an account as codex-lb does. Either time may be zero.
func (s *Store) SetStatus(a Account, status string, resetAt, blockedAt time.Time) {
	s.t.Helper()
	s.Exec(`update accounts set status = ?, reset_at = ?, blocked_at = ? where id = ?`, status, unix(resetAt), unix(blockedAt), a.Handle)
}

// Delete deletes an account as codex-lb does: its readings go, and its requests lose it.
func (s *Store) Delete(a Account) {
	s.t.Helper()
	s.Exec(`update request_logs set account_id = null, deleted_at = ? where account_id = ?; delete from accounts where id = ?`, time.Now(), a.Handle, a.Handle)
}

// Window is one row of a Reading. The zero value is none.
type Window struct {
	Used    float64
	Minutes int
	ResetAt time.Time
}

// FiveHours gives the short window.
func FiveHours(used float64, resetAt time.Time) Window { return Window{used, 300, resetAt} }

// Week gives the long window.
func Week(used float64, resetAt time.Time) Window { return Window{used, 10080, resetAt} }

// Reading is the rows of one poll for one family.
type Reading struct {
	Account            Account
	At                 time.Time
	Primary, Secondary Window
	// Gap is how much later the secondary row is stamped, as before codex-lb 1.22.
	Gap time.Duration
	// Credits is the balance.
	Credits float64
	// Spark makes it a reading of that model's limit.
	Spark bool
}

func (r Reading) insert() (into string, rows [][]any) {
	into = `usage_history (account_id, recorded_at, "window", used_percent, reset_at, window_minutes, credits_has, credits_unlimited, credits_balance)`
	extras := [2][]any{{r.Credits > 0, false, r.Credits}, {nil, nil, nil}}
	if r.Spark {
		into = `additional_usage_history (account_id, recorded_at, "window", used_percent, reset_at, window_minutes, metered_feature, limit_name)`
		names := []any{"codex_bengalfox", "GPT-5.3-Codex-Spark"}
		extras = [2][]any{names, names}
	}
	for i, w := range []Window{r.Primary, r.Secondary} {
		if w != (Window{}) {
			at, slot := r.At.Add(time.Duration(i)*r.Gap), [...]string{"primary", "secondary"}[i]
			rows = append(rows, append([]any{r.Account.Handle, at, slot, w.Used, unix(w.ResetAt), w.Minutes}, extras[i]...))
		}
	}
	return into, rows
}

// Request is a row of request_logs: a success of gpt-5.5, unless it says otherwise.
type Request struct {
	// Account is the zero value for a request that got none.
	Account Account
	// At is when it ended.
	At      time.Time
	Latency time.Duration
	// Code makes it an error. Status is for "cancelled".
	Code, Status string
	HTTPStatus   int

	ID, Model, Kind, Key, Client string
	Input, Cached, Output        int
	Cost                         float64
}

func (r Request) insert() (string, [][]any) {
	status, id := "success", cmp.Or(r.ID, fmt.Sprint("ws_", r.At.UnixMicro()))
	if r.Code != "" {
		status = "error"
	}
	var httpStatus any
	if r.HTTPStatus != 0 {
		httpStatus = r.HTTPStatus
	}
	return `request_logs (account_id, requested_at, latency_ms, status, error_code, upstream_status_code, request_id, archive_request_id,
		model, request_kind, transport, api_key_id, useragent_group, input_tokens, cached_input_tokens, output_tokens, cost_usd)`, [][]any{{
			r.Account.Handle, r.At, r.Latency.Milliseconds(), cmp.Or(r.Status, status), r.Code, httpStatus, "resp_" + id, id,
			cmp.Or(r.Model, "gpt-5.5"), cmp.Or(r.Kind, "normal"), "websocket", r.Key, r.Client, r.Input, r.Cached, r.Output, r.Cost,
		}}
}

// Key is a row of api_keys.
type Key struct{ ID, Name string }

func (k Key) insert() (string, [][]any) { return `api_keys (id, name)`, [][]any{{k.ID, k.Name}} }

func unix(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.Unix()
}
