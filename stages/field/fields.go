package field

// The values of Event.
const (
	EventRefusal    = "refusal"
	EventError      = "error"
	EventQuota      = "quota"
	EventBlocked    = "blocked"
	EventUnblocked  = "unblocked"
	EventState      = "state"
	EventPool       = "pool"
	EventPoolChange = "pool_change"
	EventUsage      = "usage"
)

// Events lists every kind of entry.
var Events = []string{EventRefusal, EventError, EventQuota, EventBlocked, EventUnblocked, EventState, EventPool, EventPoolChange, EventUsage}

// Keys that any kind of entry may have.
var (
	Event       = declare("event", Word, "The kind of entry: `refusal`, `error`, `quota`, `blocked`, `unblocked`, `state`, `pool`, `pool_change` or `usage`.")
	AccountID   = capped("account_id", Identifier, 1000, "The ChatGPT workspace, which seats share.")
	Seat        = capped("seat", Identifier, 2000, "The first 8 characters of codex-lb's installation id for the account.")
	AccountName = capped("account_name", Name, 1000, "The account's alias in the config file, else in codex-lb.")
	PlanType    = capped("plan_type", Word, 32, "The subscription, such as `plus` or `pro`.")
	Family      = capped("limit.family", Identifier, 16, "The limit: `codex` for the whole account, else a model's or a feature's own.")
)

// Keys of refusal, error and quota entries.
var (
	RequestID = declare("request_id", Identifier, "codex-lb's id of the request.")
	Transport = declare("transport", Word, "The upstream leg: `websocket` or `http`.")
	Model     = capped("model", Identifier, MaxModels, "The request's model, else the routing hint's.")
	Drift     = declare("drift", Number, "How many things in the record quotalog did not understand; on the record's first entry. `quotalog probe` names them.")

	ErrorType       = declare("error.type", Word, "Upstream's error type.")
	ErrorCode       = declare("error.code", Word, "Upstream's error code.")
	ErrorClass      = capped("error.class", Word, 16, "`quota` or `credits` on a refusal; `throttle`, `auth`, `overload`, `client`, `no_account` or `other` on an error.")
	StatusCode      = declare("status_code", Number, "The HTTP status of the failure.")
	ResetsAt        = declare("resets_at", Instant, "When the refusal says that the limit resets.")
	ResetsInSeconds = declare("resets_in_seconds", Number, "The same, counted from the refusal.")
	ActiveLimit     = declare("limit.active", Identifier, "The id of the limit that refused, as sent.")
	LimitMinutes    = declare("limit.window_minutes", Number, "The length of the window that refused, where the error names it.")

	QuotaSource          = declare("quota.source", Word, "Where the reading was: `event`, `headers` or `store`.")
	LimitName            = declare("limit.name", Identifier, "The family's display name.")
	Allowed              = declare("rate_limit.allowed", Boolean, "Whether upstream allows requests on this limit.")
	LimitReached         = declare("rate_limit.limit_reached", Boolean, "Whether upstream calls this limit reached.")
	PrimaryOverSecondary = declare("primary_over_secondary_percent", Number, "Upstream's ratio of the primary limit to the secondary one.")
	Primary              = slot("primary")
	Secondary            = slot("secondary")
	HasCredits           = declare("credits.has_credits", Boolean, "Whether the account holds credits; on family `codex`.")
	UnlimitedCredits     = declare("credits.unlimited", Boolean, "Whether its credits are unlimited.")
	CreditBalance        = declare("credits.balance", Number, "Its credit balance.")
)

// Keys of state, blocked and unblocked entries.
var (
	State         = capped("state", Word, 8, "`ok`, `on_credits`, `full`, `blocked`, `benched` or `paused`; `removed` on the entry that ends a deleted account's block.")
	Blocked       = declare("blocked", Number, "1 while there is a block, even on a paused account; else 0.")
	Available     = declare("available", Number, "1 for `ok` and `on_credits`, else 0.")
	ObservedAt    = declare("observed_at", Instant, "The time of the newest evidence.")
	BenchedUntil  = declare("benched_until", Instant, "When codex-lb's own hold on the account ends, whatever the state.")
	ReturnsAt     = declare("returns_at", Instant, "When a limit that is blocked, full or benched takes requests again, if that is known.")
	BlockReason   = capped("block.reason", Word, 4, "`quota`, `credits` or `auth`.")
	BlockSince    = declare("block.since", Instant, "When the block started. It pairs an `unblocked` entry with its `blocked` one.")
	BlockUntil    = declare("block.until", Instant, "When the block is due to end, if that is known.")
	BlockWindow   = declare("block.window", Word, "The window that blocks: `5h`, `1d`, `7d`, `30d`, or an unusual length such as `15m`.")
	BlockRefusals = declare("block.refusals", Number, "Refusals during the block.")
	BlockEnd      = declare("block.end", Word, "How the block ended: `reset`, `early`, `lapsed` or `removed`.")
	BlockDuration = declare("block.duration_seconds", Number, "How long the block lasted.")

	// Windows holds the keys of each kind of window, by its name.
	Windows = map[string]WindowKeys{"5h": window("5h"), "1d": window("1d"), "7d": window("7d"), "30d": window("30d")}
)

// Keys of pool entries, all over family codex.
var (
	PoolAccounts    = declare("pool.accounts", Number, "Accounts in the pool; each seat counts.")
	PoolAvailable   = declare("pool.available", Number, "Those that can take a request.")
	PoolBlocked     = declare("pool.blocked", Number, "Those that are blocked.")
	PoolPaused      = declare("pool.paused", Number, "Those that the operator has paused.")
	PoolBenched     = declare("pool.benched", Number, "Those that codex-lb holds back although they are not blocked.")
	PoolListed      = declare("pool.listed", Number, "1 if the accounts are those of codex-lb's store; 0 if they are only what the logs have shown.")
	PoolNextResetAt = declare("pool.next_reset_at", Instant, "When the next unavailable account returns.")
	PoolExhaustsAt  = declare("pool.exhausts_at", Instant, "When no account is forecast to be free.")
)

// SlotKeys are the keys of what upstream said in one slot.
type SlotKeys struct{ Window, UsedPercent, Minutes, ResetAt, ResetAfter string }

func slot(name string) SlotKeys {
	return SlotKeys{
		Window:      declare(name+".window", Word, "The kind of window in the "+name+" slot: `5h`, `1d`, `7d` or `30d`."),
		UsedPercent: declare(name+".used_percent", Number, "How much of it is used."),
		Minutes:     declare(name+".window_minutes", Number, "Its length; 0 marks a placeholder."),
		ResetAt:     declare(name+".reset_at", Instant, "When it resets."),
		ResetAfter:  declare(name+".reset_after_seconds", Number, "The same, counted from the reading."),
	}
}

// WindowKeys are the keys of what quotalog concludes about one window.
type WindowKeys struct{ UsedPercent, Minutes, ResetAt, ExhaustsAt, Size string }

func window(kind string) WindowKeys {
	name := "window." + kind
	return WindowKeys{
		UsedPercent: declare(name+".used_percent", Number, "How much of the "+kind+" window is used."),
		Minutes:     declare(name+".minutes", Number, "Its true length."),
		ResetAt:     declare(name+".reset_at", Instant, "When it resets."),
		ExhaustsAt:  declare(name+".exhausts_at", Instant, "When it is forecast to fill, if that is before its reset."),
		Size:        declare(name+".size_usd", Number, "What the whole of it holds, in codex-lb's estimate of cost, once there is enough evidence."),
	}
}
