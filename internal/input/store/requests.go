package store

import (
	"encoding/binary"
	"strings"
	"unique"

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

// request is a finished attempt. It is kept small, since it goes from one core to another.
type request struct {
	at, started instant
	id          int64
	requestID   string
	*route
	inputTokens, cachedTokens, outputTokens int64
	costUSD                                 float64
}

// route is what many requests have in common.
type route struct {
	handle, model, transport string
	keyID, keyName, client   string
	kind                     turn.Kind
	prewarm                  bool
	failure                  *turn.Failure
}

func (d *decoder) requestOf(r row, at instant) request {
	return request{
		at: at, started: at - instant(max(r.int(6), 0))*millisecond, id: r.int(0), requestID: string(r.bytes(3)), route: d.routeOf(r),
		inputTokens: r.int(11), cachedTokens: r.int(12), outputTokens: r.int(13), costUSD: finite(r.float(14)),
	}
}

// maxRoutes bounds those that a decoder keeps, since clients choose a part of them.
const maxRoutes = 4096

func (d *decoder) routeOf(r row) *route {
	status := r.bytes(5)
	failed := string(status) == "error"
	d.key = appendKey(d.key[:0], status, r.bytes(2), r.bytes(4), r.bytes(7), r.bytes(8), r.bytes(9), r.bytes(10))
	if failed {
		d.key = binary.AppendVarint(binary.AppendVarint(appendKey(d.key, r.bytes(15)), r.int(16)), r.int(17))
	}
	if known := d.routes[string(d.key)]; known != nil {
		return known
	}

	text := func(column int) string { return unique.Make(string(r.bytes(column))).Value() }
	rt := &route{handle: text(2), model: text(4), transport: text(8), keyID: text(9), client: text(10), kind: turn.Report}
	rt.keyName, rt.prewarm = d.keyNames[rt.keyID], !runsModel(r.bytes(7), rt.model)
	if string(status) == "success" {
		rt.kind = turn.Completion
	} else if failed {
		rt.failure = &turn.Failure{Witness: turn.Outcome, Code: text(15), Status: int(r.int(16))}
		// A deleted account's rows lose their account too, and another provider's never had one.
		if rt.handle == "" && emptyPool[rt.failure.Code] && r.int(17) != 0 {
			rt.failure.Class = turn.NoAccount
		}
	}
	if len(d.routes) >= maxRoutes {
		clear(d.routes)
	}
	d.routes[string(d.key)] = rt
	return rt
}

// turn gives a Turn that lacks only what the position knows.
func (r *request) turn() *turn.Turn {
	all := &struct {
		turn.Turn
		usage turn.Usage
	}{}
	t, u := &all.Turn, &all.usage
	t.Kind, t.Usage, t.Started, t.Prewarm = r.kind, u, r.started.time(), r.prewarm
	t.RequestID, t.Model, t.Transport = r.requestID, r.model, r.transport
	u.KeyID, u.KeyName, u.Client = r.keyID, r.keyName, r.client
	u.InputTokens, u.CachedTokens, u.OutputTokens, u.CostUSD = r.inputTokens, r.cachedTokens, r.outputTokens, r.costUSD
	if r.failure != nil {
		t.Failure = new(*r.failure)
	}
	return t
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
