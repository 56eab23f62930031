package store

import (
	"strings"
	"time"

	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

const requestColumns = `id, requested_at, account_id, coalesce(archive_request_id, request_id), model, status, latency_ms, request_kind,
	coalesce(upstream_transport, transport), api_key_id, useragent_group, input_tokens, cached_input_tokens, output_tokens, cost_usd,
	error_code, upstream_status_code, deleted_at is null and model_source_id is null`

// emptyPool has the codes with which codex-lb turns a request away for want of an account.
var emptyPool = map[string]bool{
	"no_accounts": true, "usage_limit_reached": true, "quota_exhausted": true, "no_additional_quota_eligible_accounts": true,
}

// request is a finished attempt. Its Turn lacks only what the position knows.
type request struct {
	at     instant
	id     int64
	handle string
	turn   *turn.Turn
}

func (d *decoder) requestOf(r row) request {
	all := &struct {
		turn.Turn
		usage turn.Usage
	}{}
	req := request{id: r.int(0), at: r.time(1), handle: d.text(r, 2), turn: &all.Turn}
	t, u := &all.Turn, &all.usage
	t.Kind, t.Usage = turn.Report, u
	t.RequestID, t.Model, t.Transport = string(r.bytes(3)), d.text(r, 4), d.text(r, 8)
	t.Started = (req.at - instant(max(r.int(6), 0))*instant(time.Millisecond/time.Microsecond)).time()
	t.Prewarm = !runsModel(r.bytes(7), t.Model)
	u.KeyID, u.Client = d.text(r, 9), d.text(r, 10)
	u.KeyName = d.keyNames[u.KeyID]
	u.InputTokens, u.CachedTokens, u.OutputTokens, u.CostUSD = r.int(11), r.int(12), r.int(13), finite(r.float(14))

	switch string(r.bytes(5)) {
	case "success":
		t.Kind = turn.Completion
	case "error":
		t.Failure = &turn.Failure{Witness: turn.Outcome, Code: d.text(r, 15), Status: int(r.int(16))}
		// A deleted account's rows lose their account too, and another provider's never had one.
		if req.handle == "" && emptyPool[t.Failure.Code] && r.int(17) != 0 {
			t.Failure.Class = turn.NoAccount
		}
	}
	return req
}

// runsModel tells a turn from a request whose success says nothing of the quota.
// codex-lb also logs uploads, transcriptions and control calls, as of the normal kind.
func runsModel(kind []byte, model string) bool {
	switch string(kind) {
	case "prewarm", "warmup", "realtime_live":
		return false
	default:
		return model != "" && !strings.HasPrefix(model, "files-") && !strings.HasSuffix(model, "-transcribe")
	}
}

func readKeyNames(q queries) (map[string]string, error) {
	names := map[string]string{}
	return names, q.each(func(r row) { names[string(r.bytes(0))] = allowed(field.Name, string(r.bytes(1))) }, `select id, name from api_keys`)
}
