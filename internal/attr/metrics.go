package attr

import (
	"slices"
	"strings"
)

// Metric describes one instrument. None declares a unit, so that it has the
// same name in Prometheus whether it is scraped or sent over OTLP.
type Metric struct {
	Name    string
	Counter bool
	Keys    []string
	Meaning string
}

// Keys that only metrics have.
const (
	Window    = Prefix + "window"
	Reason    = Prefix + "reason"
	DriftKind = Prefix + "drift.kind"
	Attribute = Prefix + "attribute"
)

// Overflow stands for every value of an attribute past its cap.
const Overflow = "_overflow"

// MetricOnlyFields describes the keys that only metrics have.
var MetricOnlyFields = []Field{
	{Window, Word, "The kind of window: `5h`, `1d`, `7d` or `30d`.", 4},
	{Reason, Word, "Why a line was skipped or an entry refused.", 32},
	{DriftKind, Word, "The kind of finding, as `quotalog probe` names it.", 16},
	{Attribute, Identifier, "The attribute that reached its cap.", 16},
}

// Cap gives how many values key may take as a metric attribute.
func Cap(key string) int {
	for _, f := range slices.Concat(fields, MetricOnlyFields) {
		if f.Key == key {
			return f.Cap
		}
	}
	return 0
}

var metrics []*Metric

// Metrics lists every instrument.
func Metrics() []*Metric { return metrics }

// The instruments that describe accounts.
var (
	MetricLimitReached = gauge("codexlb.rate_limit.limit_reached", "1 while upstream calls the limit reached or not allowed, or refuses on it; else 0.", AccountID, Seat, Family)
	MetricUsedPercent  = gauge("codexlb.rate_limit.used_percent", "How much of a window is used.", AccountID, Seat, Family, Window)
	MetricResetAt      = gauge("codexlb.rate_limit.reset_at", "When a window resets, in Unix seconds.", AccountID, Seat, Family, Window)
	MetricExhaustsAt   = gauge("codexlb.rate_limit.exhausts_at", "When a window fills at its recent pace, in Unix seconds.", AccountID, Seat, Family, Window)

	MetricFailures           = counter("codexlb.quota_failures", "Refusals.", AccountID, Seat, Family)
	MetricFailureUsedPercent = gauge("codexlb.quota_failure.used_percent", "How much of a window was used at the last refusal that said so.", AccountID, Seat, Family, Window)
	MetricFailureResetAfter  = gauge("codexlb.quota_failure.reset_after", "Seconds from that refusal to the window's reset.", AccountID, Seat, Family, Window)
	MetricErrors             = counter("codexlb.errors", "Errors other than refusals.", AccountID, Seat, ErrorClass)

	MetricBlocked       = gauge("codexlb.account.blocked", "1 while blocked, else 0.", AccountID, Seat, Family)
	MetricAvailable     = gauge("codexlb.account.available", "1 while the account can take a request, else 0.", AccountID, Seat, Family)
	MetricBlockedSince  = gauge("codexlb.account.blocked_since", "When the current block started, in Unix seconds.", AccountID, Seat, Family, BlockReason)
	MetricBlockedUntil  = gauge("codexlb.account.blocked_until", "When the current block is due to end, in Unix seconds.", AccountID, Seat, Family)
	MetricAccountInfo   = gauge("codexlb.account.info", "Always 1; carries the account's alias and plan.", AccountID, Seat, AccountName, PlanType)
	MetricCreditBalance = gauge("codexlb.credits.balance", "The account's credit balance.", AccountID, Seat)

	MetricPoolAccounts    = gauge("codexlb.pool.accounts", "Accounts in the pool.")
	MetricPoolAvailable   = gauge("codexlb.pool.available", "Those that can take a request.")
	MetricPoolBlocked     = gauge("codexlb.pool.blocked", "Those that are blocked.")
	MetricPoolNextResetAt = gauge("codexlb.pool.next_reset_at", "When the next unavailable account returns, in Unix seconds.")
	MetricPoolExhaustsAt  = gauge("codexlb.pool.exhausts_at", "When no account would be free at the recent pace, in Unix seconds.")
)

// The instruments that describe quotalog itself.
var (
	MetricBytesRead = counter("quotalog.read.bytes", "Bytes of input read, as stored.")
	MetricLinesRead = counter("quotalog.read.lines", "Lines of input read.")
	MetricSkipped   = counter("quotalog.skipped", "Lines, or parts of them, that were skipped.", Reason)
	MetricLag       = gauge("quotalog.lag_seconds", "How far the log time of delivered entries is behind the clock.")
	MetricDelivered = counter("quotalog.entries.delivered", "Entries that Loki accepted.")
	MetricRetried   = counter("quotalog.entries.retried", "Entries sent again after a failed push.")
	MetricRefused   = counter("quotalog.entries.refused", "Entries that Loki refused for good, or that were too old to send.", Reason)
	MetricFailing   = gauge("quotalog.delivery.failing", "1 while the last push failed and is being retried, else 0.")
	MetricDrift     = counter("quotalog.drift.findings", "Things in the input that quotalog did not understand.", DriftKind)
	MetricOverflows = counter("quotalog.attribute.overflows", "Values that were replaced with `_overflow` because their attribute had reached its cap.", Attribute)
)

// PrometheusName gives the metric's name as Prometheus stores it.
func (m *Metric) PrometheusName() string {
	if m.Counter {
		return Label(m.Name) + "_total"
	}
	return Label(m.Name)
}

// Label spells a key as LogQL and PromQL do.
func Label(key string) string { return strings.ReplaceAll(key, ".", "_") }

func gauge(name, meaning string, keys ...string) *Metric {
	m := &Metric{Name: name, Keys: keys, Meaning: meaning}
	metrics = append(metrics, m)
	return m
}

func counter(name, meaning string, keys ...string) *Metric {
	m := gauge(name, meaning, keys...)
	m.Counter = true
	return m
}
