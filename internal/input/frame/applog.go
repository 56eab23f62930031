package frame

import (
	"bytes"

	"github.com/quotalog/quotalog/internal/input/applog"
	"github.com/quotalog/quotalog/pipeline/skip"
	"github.com/quotalog/quotalog/stages/turn"
)

func logFrame(f *Frame, timestamp, message []byte) skip.Reason {
	var ok bool
	if f.Time, ok = parseTime(timestamp); !ok {
		return skip.BadTimestamp
	}
	f.FromLog = true
	if f.Kind = applog.Kind(message); f.Kind != turn.Tick {
		f.Body = string(message)
	}
	return ""
}

// textLogFrame reads "TIME LEVEL: LOGGER MESSAGE". The level may be coloured.
func textLogFrame(f *Frame, line []byte) skip.Reason {
	timestamp, rest := cutWord(line)
	level, rest := cutWord(rest)
	logger, message := cutWord(rest)
	if !bytes.HasPrefix(logger, []byte("app.")) {
		message = nil
	}
	if !bytes.HasSuffix(level, []byte(":")) || !startsLikeTime(timestamp) {
		return skip.NotARecord
	}
	return logFrame(f, timestamp, message)
}

// withoutDockerPrefix drops what `docker compose logs` and `docker logs -t` put before a line.
func withoutDockerPrefix(line []byte) []byte {
	if _, rest := cutWord(line); bytes.HasPrefix(rest, []byte("|")) {
		_, line = cutWord(rest)
	}
	if first, rest := cutWord(line); startsLikeTime(first) && (startsLikeTime(rest) || bytes.HasPrefix(rest, []byte("{"))) {
		return rest
	}
	return line
}

func startsLikeTime(text []byte) bool {
	return len(text) > 19 && text[4] == '-' && text[7] == '-' && text[13] == ':'
}

func cutWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(text, []byte(" "))
	return word, bytes.TrimLeft(rest, " ")
}
