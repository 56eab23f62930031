package turn

// Class groups errors by what an operator can do about them.
type Class string

// The classes. Quota and NoCredits are refusals.
const (
	Quota     Class = "quota"
	NoCredits Class = "credits"
	Throttle  Class = "throttle"
	Auth      Class = "auth"
	Overload  Class = "overload"
	Client    Class = "client"
	NoAccount Class = "no_account"
	Other     Class = "other"
)

// Witness says who tells of a failure. A lower one is more direct.
type Witness uint8

// The witnesses.
const (
	// Verbatim is upstream's own answer, with its resets and its reasons.
	Verbatim Witness = iota
	// Outcome is codex-lb's summary of a finished attempt: a code and little else.
	Outcome
	// Remark is something that codex-lb said while it handled the failure.
	Remark
)

// The steps at which codex-lb remarks on one failure, in its order.
const (
	// StepCause is what went wrong. With class NoAccount, another search may yet succeed.
	StepCause = iota + 1
	StepDecision
	// StepAnswer is the error that the client gets. It names no account.
	StepAnswer
)

// Failure is an error, from upstream or from codex-lb's own log.
type Failure struct {
	Type   string `json:"type,omitzero"`
	Code   string `json:"code,omitzero"`
	Status int    `json:"status,omitzero"`
	Class  Class  `json:"class,omitzero"`
	// Reason is why a workspace was stopped, such as "workspace_owner_credits_depleted".
	Reason string `json:"reason,omitzero"`
	// LockedOut marks an account that needs a person: a new login, or a payment.
	LockedOut bool `json:"locked_out,omitzero"`

	ResetsAt        *int64 `json:"resets_at,omitzero"`
	ResetsInSeconds *int64 `json:"resets_in_seconds,omitzero"`
	WindowMinutes   *int64 `json:"window_minutes,omitzero"`
	// ActiveLimit is the id of the limit that refused, as sent.
	ActiveLimit string `json:"active_limit,omitzero"`
	// Family is the limit that refused.
	Family string `json:"family,omitzero"`

	// Witness says how direct the evidence is. Of several reports of one
	// failure, the most direct one stands.
	Witness Witness `json:"witness,omitzero"`
	// Step orders the remarks on one failure, from its cause to the client's answer.
	Step int `json:"log_step,omitzero"`
	// Doubtful marks a refusal that may have been a mere throttle.
	Doubtful bool `json:"doubtful,omitzero"`
}

// IsRefusal reports whether the account was out of quota or credits.
func (f *Failure) IsRefusal() bool {
	return f != nil && (f.Class == Quota || f.Class == NoCredits)
}
