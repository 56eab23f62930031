package attr

// The values of Event.
const (
	EventRefusal   = "refusal"
	EventError     = "error"
	EventQuota     = "quota"
	EventBlocked   = "blocked"
	EventUnblocked = "unblocked"
	EventState     = "state"
	EventPool      = "pool"
)

// Events lists every kind of entry.
var Events = []string{EventRefusal, EventError, EventQuota, EventBlocked, EventUnblocked, EventState, EventPool}

// Keys that any kind of entry may have.
var (
	Event       = field("event", Word, "The kind of entry: `refusal`, `error`, `quota`, `blocked`, `unblocked`, `state` or `pool`.")
	AccountID   = capped("account_id", Identifier, 1000, "The ChatGPT workspace, which seats share.")
	Seat        = capped("seat", Identifier, 2000, "The first 8 characters of codex-lb's installation id for the account.")
	AccountName = capped("account_name", Name, 1000, "The account's alias in the config file.")
	PlanType    = capped("plan_type", Word, 32, "The subscription, such as `plus` or `pro`.")
	Family      = capped("limit.family", Identifier, 16, "The limit: `codex` for the whole account, else a model's or a feature's own.")
)

// Keys of refusal, error and quota entries.
var (
	RequestID = field("request_id", Identifier, "codex-lb's id of the request.")
	Transport = field("transport", Word, "The upstream leg: `websocket` or `http`.")
	Model     = field("model", Identifier, "The request's model, else the routing hint's.")
	Drift     = field("drift", Number, "How many things in the record quotalog did not understand; on the record's first entry. `quotalog probe` names them.")

	ErrorType       = field("error.type", Word, "Upstream's error type.")
	ErrorCode       = field("error.code", Word, "Upstream's error code.")
	ErrorClass      = capped("error.class", Word, 16, "`quota` or `credits` on a refusal; `throttle`, `auth`, `overload`, `client`, `no_account` or `other` on an error.")
	StatusCode      = field("status_code", Number, "The HTTP status of the failure.")
	ResetsAt        = field("resets_at", Instant, "When the refusal says that the limit resets.")
	ResetsInSeconds = field("resets_in_seconds", Number, "The same, counted from the refusal.")
	ActiveLimit     = field("limit.active", Identifier, "The id of the limit that refused, as sent.")
	LimitMinutes    = field("limit.window_minutes", Number, "The length of the window that refused, where the error names it.")

	QuotaSource          = field("quota.source", Word, "Where the reading was: `event` or `headers`.")
	LimitName            = field("limit.name", Identifier, "The family's display name.")
	Allowed              = field("rate_limit.allowed", Boolean, "Whether upstream allows requests on this limit.")
	LimitReached         = field("rate_limit.limit_reached", Boolean, "Whether upstream calls this limit reached.")
	PrimaryOverSecondary = field("primary_over_secondary_percent", Number, "Upstream's ratio of the primary limit to the secondary one.")
	Primary              = slot("primary")
	Secondary            = slot("secondary")
	HasCredits           = field("credits.has_credits", Boolean, "Whether the account holds credits; on family `codex`.")
	UnlimitedCredits     = field("credits.unlimited", Boolean, "Whether its credits are unlimited.")
	CreditBalance        = field("credits.balance", Number, "Its credit balance.")
)

// Keys of state, blocked and unblocked entries.
var (
	State         = field("state", Word, "`ok`, `on_credits`, `full` or `blocked`.")
	Blocked       = field("blocked", Number, "1 while blocked, else 0.")
	Available     = field("available", Number, "1 for `ok` and `on_credits`, else 0.")
	ObservedAt    = field("observed_at", Instant, "The time of the newest evidence.")
	BlockReason   = capped("block.reason", Word, 4, "`quota`, `credits` or `auth`.")
	BlockSince    = field("block.since", Instant, "When the block started. It pairs an `unblocked` entry with its `blocked` one.")
	BlockUntil    = field("block.until", Instant, "When the block is due to end, if that is known.")
	BlockWindow   = field("block.window", Word, "The window that blocks: `5h`, `1d`, `7d`, `30d`, or an unusual length such as `15m`.")
	BlockRefusals = field("block.refusals", Number, "Refusals during the block.")
	BlockEnd      = field("block.end", Word, "How the block ended: `reset`, `early` or `lapsed`.")
	BlockDuration = field("block.duration_seconds", Number, "How long the block lasted.")

	// Windows holds the keys of each kind of window, by its name.
	Windows = map[string]WindowKeys{"5h": window("5h"), "1d": window("1d"), "7d": window("7d"), "30d": window("30d")}
)

// Keys of pool entries, all over family codex.
var (
	PoolAccounts    = field("pool.accounts", Number, "Accounts in the pool; each seat counts.")
	PoolAvailable   = field("pool.available", Number, "Those that can take a request.")
	PoolBlocked     = field("pool.blocked", Number, "Those that are blocked.")
	PoolNextResetAt = field("pool.next_reset_at", Instant, "When the next unavailable account returns.")
	PoolExhaustsAt  = field("pool.exhausts_at", Instant, "When no account would be free, at the recent pace.")
)

// SlotKeys are the keys of what upstream said in one slot.
type SlotKeys struct{ Window, UsedPercent, Minutes, ResetAt, ResetAfter string }

func slot(name string) SlotKeys {
	return SlotKeys{
		Window:      field(name+".window", Word, "The kind of window in the "+name+" slot: `5h`, `1d`, `7d` or `30d`."),
		UsedPercent: field(name+".used_percent", Number, "How much of it is used."),
		Minutes:     field(name+".window_minutes", Number, "Its length; 0 marks a placeholder."),
		ResetAt:     field(name+".reset_at", Instant, "When it resets."),
		ResetAfter:  field(name+".reset_after_seconds", Number, "The same, counted from the reading."),
	}
}

// WindowKeys are the keys of what quotalog concludes about one window.
type WindowKeys struct{ UsedPercent, Minutes, ResetAt, ExhaustsAt string }

func window(kind string) WindowKeys {
	name := "window." + kind
	return WindowKeys{
		UsedPercent: field(name+".used_percent", Number, "How much of the "+kind+" window is used."),
		Minutes:     field(name+".minutes", Number, "Its true length."),
		ResetAt:     field(name+".reset_at", Instant, "When it resets."),
		ExhaustsAt:  field(name+".exhausts_at", Instant, "When it fills at its recent pace, if that is before its reset."),
	}
}
