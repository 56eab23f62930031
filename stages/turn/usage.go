package turn

// Usage is who sent a request, and what it used.
type Usage struct {
	KeyID   string `json:"key_id,omitzero"`
	KeyName string `json:"key_name,omitzero"`
	Client  string `json:"client,omitzero"`
	// Failed is the class of the attempt's failure, if it had one. It stays when
	// the Turn loses its Failure to a more direct witness. stages.Classify sets it.
	Failed Class `json:"failed,omitzero"`

	InputTokens  int64 `json:"input_tokens,omitzero"`
	CachedTokens int64 `json:"cached_tokens,omitzero"`
	OutputTokens int64 `json:"output_tokens,omitzero"`
	// CostUSD is codex-lb's estimate, and 0 where it has none.
	CostUSD float64 `json:"cost_usd,omitzero"`
}
