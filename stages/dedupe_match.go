package stages

import (
	"slices"
	"time"

	"github.com/quotalog/quotalog/stages/turn"
)

// Clients reuse request ids, so reports further apart than this are two failures.
const sameRequest = time.Minute

// failureReport is what tells one failure from another.
type failureReport struct {
	Time      time.Time    `json:"time"`
	Account   string       `json:"account,omitzero"`
	Seat      string       `json:"seat,omitzero"`
	RequestID string       `json:"request_id,omitzero"`
	Code      string       `json:"code,omitzero"`
	Type      string       `json:"type,omitzero"`
	Class     turn.Class   `json:"class"`
	Witness   turn.Witness `json:"witness,omitzero"`
	// Summed says that the attempt's outcome has been seen too.
	Summed bool `json:"summed,omitzero"`
}

func reportOf(t *turn.Turn) failureReport {
	f := t.Failure
	return failureReport{Time: t.Time, Account: t.Account, Seat: t.Seat, RequestID: t.RequestID, Code: f.Code, Type: f.Type, Class: f.Class, Witness: f.Witness}
}

// compatible reports whether two values are the same, as far as both are known.
func compatible(a, b string) bool { return a == "" || b == "" || a == b }

// repeats reports whether r, an outcome or a remark, tells of the other failure.
func (r *failureReport) repeats(other *failureReport) bool {
	byRequest := r.RequestID != "" && other.RequestID != ""
	if byRequest && r.RequestID != other.RequestID || !compatible(r.Seat, other.Seat) {
		return false
	}
	apart, emptyPool := r.Time.Sub(other.Time).Abs(), r.Class == turn.NoAccount
	if byRequest {
		// A request that is retried can meet an overload and then a limit.
		retried := r.Class == turn.Quota && slices.Contains([]turn.Class{turn.Overload, turn.Client, turn.Auth}, other.Class)
		return apart <= sameRequest &&
			(r.Account == "" && !emptyPool || r.Account == other.Account && emptyPool == (other.Class == turn.NoAccount) && !retried)
	}
	// codex-lb gives upstream's type as the code, if there is no code.
	sameCause := r.Code == other.Code || r.Code != "" && r.Code == other.Type || r.Class == turn.Quota && other.Class == turn.Quota
	switch {
	case !sameCause || other.Account == "" || apart > patience:
		return false
	case r.Witness != other.Witness:
		return r.Account == other.Account
	case r.Account == "": // the client's answer, after the bridge's remark that has no request id
		return !emptyPool && r.RequestID != "" && apart <= moment
	default:
		return r.Account == other.Account && apart == 0
	}
}
