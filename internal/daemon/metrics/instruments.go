package metrics

import (
	"slices"

	"github.com/quotalog/quotalog/stages/field"
)

// Instrument describes one instrument. None declares a unit, so that it has the
// same name in Prometheus whether it is scraped or sent over OTLP.
type Instrument struct {
	Name    string
	Counter bool
	Keys    []string
	Meaning string
}

// Keys that only metrics have.
const (
	Window    = field.Prefix + "window"
	Reason    = field.Prefix + "reason"
	DriftKind = field.Prefix + "drift.kind"
	Stage     = field.Prefix + "stage"
	Attribute = field.Prefix + "attribute"
)

// OwnFields describes the keys that only metrics have.
var OwnFields = []field.Field{
	{Key: Window, Type: field.Word, Meaning: "The kind of window: `5h`, `1d`, `7d` or `30d`.", Cap: 4},
	{Key: Reason, Type: field.Word, Meaning: "Why a line was skipped or an entry refused.", Cap: 32},
	{Key: DriftKind, Type: field.Word, Meaning: "The kind of finding, as `quotalog probe` names it.", Cap: 16},
	{Key: Stage, Type: field.Word, Meaning: "The stage of the chain.", Cap: 32},
	{Key: Attribute, Type: field.Identifier, Meaning: "The attribute that reached its cap.", Cap: 32},
}

// Cap gives how many values key may take as a metric attribute.
func Cap(key string) int {
	for _, f := range slices.Concat(field.Fields(), OwnFields) {
		if f.Key == key {
			return f.Cap
		}
	}
	return 0
}

var instruments []*Instrument

// Instruments lists every instrument.
func Instruments() []*Instrument { return instruments }

// The instruments that describe accounts.
var (
	LimitReached = gauge("codexlb.rate_limit.limit_reached", "1 while upstream calls the limit reached or not allowed, or refuses on it; else 0.", field.AccountID, field.Seat, field.Family)
	UsedPercent  = gauge("codexlb.rate_limit.used_percent", "How much of a window is used.", field.AccountID, field.Seat, field.Family, Window)
	ResetAt      = gauge("codexlb.rate_limit.reset_at", "When a window resets, in Unix seconds.", field.AccountID, field.Seat, field.Family, Window)
	ExhaustsAt   = gauge("codexlb.rate_limit.exhausts_at", "When a window is forecast to fill, in Unix seconds.", field.AccountID, field.Seat, field.Family, Window)

	Failures           = counter("codexlb.quota_failures", "Refusals.", field.AccountID, field.Seat, field.Family)
	FailureUsedPercent = gauge("codexlb.quota_failure.used_percent", "How much of a window was used at the last refusal that said so.", field.AccountID, field.Seat, field.Family, Window)
	FailureResetAfter  = gauge("codexlb.quota_failure.reset_after", "Seconds from that refusal to the window's reset.", field.AccountID, field.Seat, field.Family, Window)
	Errors             = counter("codexlb.errors", "Errors other than refusals.", field.AccountID, field.Seat, field.ErrorClass)

	Blocked       = gauge("codexlb.account.blocked", "1 while blocked, else 0.", field.AccountID, field.Seat, field.Family)
	Available     = gauge("codexlb.account.available", "1 while the account can take a request, else 0.", field.AccountID, field.Seat, field.Family)
	BlockedSince  = gauge("codexlb.account.blocked_since", "When the current block started, in Unix seconds.", field.AccountID, field.Seat, field.Family, field.BlockReason)
	BlockedUntil  = gauge("codexlb.account.blocked_until", "When the current block is due to end, in Unix seconds.", field.AccountID, field.Seat, field.Family)
	State         = gauge("codexlb.account.state", "Always 1; carries the account's present state.", field.AccountID, field.Seat, field.Family, field.State)
	BenchedUntil  = gauge("codexlb.account.benched_until", "When codex-lb's own hold on the account ends, in Unix seconds.", field.AccountID, field.Seat)
	ReturnsAt     = gauge("codexlb.account.returns_at", "When a limit that is blocked, full or benched takes requests again, in Unix seconds.", field.AccountID, field.Seat, field.Family)
	AccountInfo   = gauge("codexlb.account.info", "Always 1; carries the account's alias and plan.", field.AccountID, field.Seat, field.AccountName, field.PlanType)
	CreditBalance = gauge("codexlb.credits.balance", "The account's credit balance.", field.AccountID, field.Seat)

	PoolAccounts    = gauge("codexlb.pool.accounts", "Accounts in the pool.")
	PoolAvailable   = gauge("codexlb.pool.available", "Those that can take a request.")
	PoolBlocked     = gauge("codexlb.pool.blocked", "Those that are blocked.")
	PoolPaused      = gauge("codexlb.pool.paused", "Those that the operator has paused.")
	PoolBenched     = gauge("codexlb.pool.benched", "Those that codex-lb holds back although they are not blocked.")
	PoolListed      = gauge("codexlb.pool.listed", "1 if the accounts are those of codex-lb's store; 0 if they are only what the logs have shown.")
	PoolNextResetAt = gauge("codexlb.pool.next_reset_at", "When the next unavailable account returns, in Unix seconds.")
	PoolExhaustsAt  = gauge("codexlb.pool.exhausts_at", "When no account is forecast to be free, in Unix seconds.")
)

// The instruments that describe quotalog itself.
var (
	BytesRead  = counter("quotalog.read.bytes", "Bytes of input read, as stored.")
	LinesRead  = counter("quotalog.read.lines", "Lines of input read.")
	RowsRead   = counter("quotalog.read.rows", "Rows of codex-lb's database read.")
	Unreadable = gauge("quotalog.input.unreadable", "Inputs, or files of them, that cannot be read. While there is one, the answers may be wrong.")
	StageIn    = counter("quotalog.stage.in", "Records that entered a stage.", Stage)
	StageOut   = counter("quotalog.stage.out", "Records that left it.", Stage)
	Skipped    = counter("quotalog.skipped", "Lines, or parts of them, that were skipped.", Reason)
	Lag        = gauge("quotalog.lag_seconds", "How far the log time of delivered entries is behind the clock.")
	Delivered  = counter("quotalog.entries.delivered", "Entries that Loki accepted.")
	Retried    = counter("quotalog.entries.retried", "Entries sent again after a failed push.")
	Refused    = counter("quotalog.entries.refused", "Entries that Loki refused for good, or that were too old to send.", Reason)
	Failing    = gauge("quotalog.delivery.failing", "1 while the last push failed and is being retried, else 0.")
	Drift      = counter("quotalog.drift.findings", "Things in the input that quotalog did not understand.", DriftKind)
	Overflows  = counter("quotalog.attribute.overflows", "Values that were replaced with `_overflow` because their attribute had reached its cap.", Attribute)
)

// PrometheusName gives the metric's name as Prometheus stores it.
func (m *Instrument) PrometheusName() string {
	if m.Counter {
		return field.Label(m.Name) + "_total"
	}
	return field.Label(m.Name)
}

func gauge(name, meaning string, keys ...string) *Instrument {
	m := &Instrument{Name: name, Keys: keys, Meaning: meaning}
	instruments = append(instruments, m)
	return m
}

func counter(name, meaning string, keys ...string) *Instrument {
	m := gauge(name, meaning, keys...)
	m.Counter = true
	return m
}
