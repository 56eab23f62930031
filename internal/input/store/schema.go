package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// table is one that codex-lb appends to.
type table uint8

const (
	usageHistory table = iota
	modelHistory
	requestLogs
	tableCount
)

func (t table) String() string {
	return [...]string{"usage_history", "additional_usage_history", "request_logs"}[t]
}

// sql fills in the table's name, its column of times, and the columns that a scan reads.
func (t table) sql(text string) string {
	stamp, columns := "recorded_at", usageColumns
	switch t {
	case modelHistory:
		columns = modelColumns
	case requestLogs:
		stamp, columns = "requested_at", requestColumns
	}
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "TABLE", t.String()), "STAMP", stamp), "COLUMNS", columns)
}

// needed lists every column that is read, but for optionalColumn. None holds a
// secret, a person's address or upstream's prose. docs/store.md grants the same.
var needed = []struct{ table, columns string }{
	{"accounts", "id chatgpt_account_id codex_installation_id alias plan_type status reset_at blocked_at created_at"},
	{"usage_history", "id recorded_at account_id window used_percent reset_at window_minutes credits_has credits_unlimited credits_balance"},
	{"additional_usage_history", "id recorded_at account_id window used_percent reset_at window_minutes metered_feature limit_name"},
	{"request_logs", "id requested_at account_id request_id archive_request_id model status error_code upstream_status_code latency_ms " +
		"request_kind transport upstream_transport api_key_id useragent_group input_tokens cached_input_tokens output_tokens cost_usd " +
		"deleted_at model_source_id"},
	{"api_keys", "id name"},
}

// optionalColumn of accounts came with the betas of codex-lb 1.24.
const optionalColumn = "delete_requested_at"

// Check gives the one reason for which a store cannot be read now, or nil.
func Check(ctx context.Context, loc Location) error { return loc.view(ctx, checkSchema) }

func checkSchema(q queries) error {
	var missing, denied []string
	for _, want := range needed {
		have, err := q.columns(want.table)
		if err != nil {
			return err
		}
		if len(have) == 0 && slices.Contains([]string{"accounts", "usage_history"}, want.table) {
			return fmt.Errorf("it is not codex-lb's database, or codex-lb has not set it up yet: it has no table %s", want.table)
		}
		for column := range strings.FieldsSeq(want.columns) {
			if allowed, exists := have[column]; !exists {
				missing = append(missing, want.table+"."+column)
			} else if !allowed {
				denied = append(denied, want.table+"."+column)
			}
		}
	}
	switch {
	case len(missing) > 0:
		return fmt.Errorf("it has no column %s; quotalog reads the database of codex-lb 1.21 or later, so upgrade codex-lb", missing[0])
	case len(denied) > 0:
		return fmt.Errorf("this role may not select %s; give it the GRANTs in docs/store.md", denied[0])
	default:
		return nil
	}
}

// explain makes an error say which store it is about.
func (l Location) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == l.name {
		err = failure.Err
	}
	if errors.Is(err, fs.ErrPermission) && l.server == nil {
		err = fmt.Errorf("%w; run quotalog as a user who may read codex-lb's files", err)
	}
	return fmt.Errorf("cannot read the store %s: %w", l, err)
}
