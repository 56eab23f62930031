package pool

import (
	"log/slog"
	"slices"
	"time"

	"github.com/quotalog/quotalog/internal/typed"
	"github.com/quotalog/quotalog/stages/field"
	"github.com/quotalog/quotalog/stages/turn"
)

// Caller says who sent a request, and for which model.
type Caller struct {
	KeyID   string `json:"key_id,omitzero"`
	KeyName string `json:"key_name,omitzero"`
	Client  string `json:"client,omitzero"`
	Model   string `json:"model,omitzero"`
}

// CallerOf gives the caller of a Turn that has a Usage.
func CallerOf(t *turn.Turn) Caller {
	return Caller{t.Usage.KeyID, t.Usage.KeyName, t.Usage.Client, t.Model}
}

// Route is a caller, and the account that its request went to, if any.
type Route struct {
	Caller
	Account string `json:"account,omitzero"`
	Seat    string `json:"seat,omitzero"`
	Name    string `json:"name,omitzero"`
	Plan    string `json:"plan,omitzero"`
}

// RouteOf gives the route of a Turn that has a Usage.
func RouteOf(t *turn.Turn) Route { return Route{CallerOf(t), t.Account, t.Seat, t.Alias, t.Plan} }

// Counts adds requests up.
type Counts struct {
	// Requests includes those that Failed. An attempt that failed over is in neither.
	Requests     int64   `json:"requests,omitzero"`
	Failed       int64   `json:"failed,omitzero"`
	InputTokens  int64   `json:"input_tokens,omitzero"`
	CachedTokens int64   `json:"cached_tokens,omitzero"`
	OutputTokens int64   `json:"output_tokens,omitzero"`
	CostUSD      float64 `json:"cost_usd,omitzero"`
}

// AddAttempt counts what an attempt used. One that failed counts as a request
// only once it is a [Loss].
func (c *Counts) AddAttempt(u *turn.Usage) {
	if u.Failed == "" {
		c.Requests++
	}
	c.InputTokens += u.InputTokens
	c.CachedTokens += u.CachedTokens
	c.OutputTokens += u.OutputTokens
	c.CostUSD += u.CostUSD
}

// AddLoss counts a request that failed.
func (c *Counts) AddLoss() {
	c.Requests++
	c.Failed++
}

// Usage is the requests on one route in the minute that ends at Time.
type Usage struct {
	Time time.Time `json:"time,omitzero"`
	Route
	Counts
}

// Record wraps u for the next stage.
func (u *Usage) Record() slog.Record { return typed.Record(u.Time, u) }

// UsageOf gives the usage that r carries, or nil.
func UsageOf(r slog.Record) *Usage { return typed.Value[*Usage](r) }

// Loss is a request whose client got an error. It gives no entry.
type Loss struct {
	// Time is when it was clear that no other attempt would follow.
	Time     time.Time  `json:"time"`
	FailedAt time.Time  `json:"failed_at"`
	Class    turn.Class `json:"class"`
	Route
}

// ForWantOfAccount reports whether the pool had no account with quota for the request.
func (l *Loss) ForWantOfAccount() bool {
	return l.Class == turn.NoAccount || l.Class == turn.Quota || l.Class == turn.NoCredits
}

// Record wraps l for the next stage.
func (l *Loss) Record() slog.Record { return typed.Record(l.Time, l) }

// LossOf gives the loss that r carries, or nil.
func LossOf(r slog.Record) *Loss { return typed.Value[*Loss](r) }

// Cause says what filled a window. The percentages are of the part of the
// filling that quotalog saw.
type Cause struct {
	// TopKey is the name of the API key that used most, else its id.
	TopKey        string  `json:"top_key,omitzero"`
	TopKeyPercent float64 `json:"top_key_percent,omitzero"`
	TopModel      string  `json:"top_model,omitzero"`
	// OutsidePercent is what no request through codex-lb explains, if that is known.
	OutsidePercent *float64 `json:"outside_percent,omitzero"`
}

// Callers caps how many API keys, clients and models are told apart, as the
// schema does for metrics. The zero value has seen none.
type Callers struct {
	Keys    []string `json:"keys,omitempty"`
	Clients []string `json:"clients,omitempty"`
	Models  []string `json:"models,omitempty"`
}

// Admit gives the caller with field.Overflow for each part that is past its cap.
func (c *Callers) Admit(caller Caller) Caller {
	if admit(&c.Keys, &caller.KeyID, field.MaxKeys); caller.KeyID == field.Overflow {
		caller.KeyName = ""
	}
	admit(&c.Clients, &caller.Client, field.MaxClients)
	admit(&c.Models, &caller.Model, field.MaxModels)
	return caller
}

func admit(known *[]string, value *string, limit int) {
	switch i, found := slices.BinarySearch(*known, *value); {
	case found || *value == "":
	case len(*known) < limit:
		*known = slices.Insert(*known, i, *value)
	default:
		*value = field.Overflow
	}
}
