package field

// How many API keys, clients and models are told apart. Clients choose the last two.
const (
	MaxKeys    = 200
	MaxClients = 32
	MaxModels  = 64
)

// Keys of pool_change entries, which also have those of pool entries.
var (
	PoolState          = capped("pool.state", Word, 4, "`ok`, `low`, `running_dry` or `empty`; on `pool` and `pool_change`.")
	PoolWas            = declare("pool.was", Word, "The state that has ended.")
	PoolWasSeconds     = declare("pool.was_seconds", Number, "How long it lasted.")
	PoolFailedRequests = declare("pool.failed_requests", Number, "The requests that failed in it for want of an account. Only the store tells of them.")
)

// Keys of a blocked entry that say what filled the window.
var (
	BlockTopKey         = declare("block.top_key", Name, "The API key that used most of the window: its name, else its id.")
	BlockTopKeyPercent  = declare("block.top_key_percent", Number, "How much of the window it used.")
	BlockTopModel       = declare("block.top_model", Identifier, "The model that used most of the window.")
	BlockOutsidePercent = declare("block.outside_percent", Number, "How much of the window was used outside codex-lb.")
)

// Keys of usage entries, which also have the account's and the model.
var (
	KeyID             = capped("api_key.id", Identifier, MaxKeys, "codex-lb's id of the API key.")
	KeyName           = capped("api_key.name", Name, MaxKeys, "The key's name, if that is a valid name.")
	Client            = capped("client", Identifier, MaxClients, "The kind of client, as codex-lb reads it from the user agent.")
	UsageRequests     = declare("usage.requests", Number, "Requests that ended in the minute before the entry, failed ones included.")
	UsageFailed       = declare("usage.failed", Number, "Those whose client got an error. An attempt that failed over is no request.")
	UsageInputTokens  = declare("usage.input_tokens", Number, "Their input tokens.")
	UsageCachedTokens = declare("usage.cached_tokens", Number, "Those of the input tokens that were cached.")
	UsageOutputTokens = declare("usage.output_tokens", Number, "Their output tokens.")
	UsageCost         = declare("usage.cost_usd", Number, "Their cost in dollars, as codex-lb estimates it.")
)
