package applog

import (
	"bytes"
	"regexp"

	"github.com/quotalog/quotalog/stages/turn"
)

// Form says what was found in a line.
type Form uint8

// The forms of a line.
const (
	// Unknown is a banner, a traceback, a bare message that does not matter, or another program's line.
	Unknown Form = iota
	// Stamped is "TIME LEVEL: LOGGER MESSAGE".
	Stamped
	// Bare is a message alone, as releases up to 1.19 write their warnings.
	Bare
	// JSON is an object.
	JSON
	// Piece and LastPiece are a line as a container runtime stores it, cut up if it is long.
	Piece
	LastPiece
)

// Line is a line of a log, taken apart.
type Line struct {
	Form Form
	// Prefix is what a supervisor or a log tool put in front.
	Prefix []byte
	// Stamp is set in a stamped line, and Stderr in a piece.
	Stamp  []byte
	Stderr bool
	// Text is the message, the object or the piece. It is empty if another logger than codex-lb's wrote the message.
	Text []byte
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// Find looks for the place where codex-lb's own text starts, behind any prefix.
//
// A client's text can imitate a line, so only the first such place counts, and
// the search ends where the line stops looking like a prefix. Prefixes are made
// of times, names, punctuation and labels in brackets. What brings in a client's
// text is a quote, a key=value pair after a word, an exception's name, or a sentence.
func Find(line []byte) Line {
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = colour.ReplaceAll(line, nil)
	}
	afterWord, sentence := false, 0
	for rest := line; len(rest) > 0; {
		name := rest[:span(rest, &nameBytes)]
		if len(name) > 0 || rest[0] == '{' {
			if found := startOfOwnText(rest); found.Form != Unknown {
				found.Prefix = line[:len(line)-len(rest)]
				return found
			}
		}
		if len(name) == 0 {
			rest = pastPunctuation(rest)
			continue
		}
		if rest = rest[len(name):]; len(rest) == 0 || rest[0] == '=' && afterWord || rest[0] == ':' && isException(name) {
			break
		}
		isWord := rest[0] == ' ' && span(name, &wordBytes) == len(name)
		afterWord = afterWord || isWord
		if sentence++; !isWord || name[0] < 'a' {
			sentence = 0
		} else if sentence == 3 {
			break
		}
	}
	return Line{}
}

func startOfOwnText(text []byte) Line {
	switch first := text[0]; {
	case first == '{':
		if bytes.HasPrefix(bytes.TrimLeft(text[1:], " "), []byte(`"`)) {
			return Line{Form: JSON, Text: text}
		}
	case first <= '9':
		return stamped(text)
	case bytes.HasPrefix(text, []byte("stdout ")), bytes.HasPrefix(text, []byte("stderr ")):
		return piece(text)
	case Kind(text) != turn.Tick:
		return Line{Form: Bare, Text: bytes.TrimSpace(text)}
	}
	return Line{}
}

func stamped(text []byte) Line {
	const longestStamp = len("2006-01-02T15:04:05.999999999+07:00 ")
	end := bytes.IndexByte(text[:min(len(text), longestStamp)], ' ')
	if end < len("2006-01-02T15:04:05") || text[4] != '-' || text[7] != '-' || text[13] != ':' {
		return Line{}
	}
	level, rest := cutWord(bytes.TrimLeft(text[end:], " "))
	switch string(level) {
	case "TRACE:", "DEBUG:", "INFO:", "WARNING:", "ERROR:", "CRITICAL:":
	default:
		return Line{}
	}
	logger, message := cutWord(rest)
	if !bytes.HasPrefix(logger, []byte("app.")) {
		message = nil
	}
	return Line{Form: Stamped, Stamp: text[:end], Text: bytes.TrimSpace(message)}
}

// piece reads "STREAM FLAG TEXT", in which the flag is P for partial or F for full.
func piece(text []byte) Line {
	stream, rest := cutWord(text)
	flag, rest, _ := bytes.Cut(rest, []byte(" "))
	line := Line{Stderr: string(stream) == "stderr", Text: rest}
	switch string(flag) {
	case "P":
		line.Form = Piece
	case "F":
		line.Form = LastPiece
	}
	return line
}

// pastPunctuation passes one mark, or a whole group in brackets. It gives nil
// at a quote, other than a label's value in a group.
func pastPunctuation(text []byte) []byte {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case quoted && b == '\\':
			i++
		case quoted:
			quoted = b != '"'
		case b == '"' && depth > 0 && text[i-1] == '=':
			quoted = true
		case b == '"', b == '\'':
			return nil
		case b == '[', b == '{':
			depth++
		case b == ']', b == '}':
			depth--
		}
		if depth <= 0 {
			return text[i+1:]
		}
	}
	return nil
}

// isException spots a Python class, such as httpx.ReadError.
func isException(name []byte) bool {
	class := name[bytes.LastIndexByte(name, '.')+1:]
	return len(class) > 0 && class[0] <= 'Z' && wordBytes[class[0]] && bytes.IndexByte(class, '-') < 0 && bytes.ContainsAny(class, lowerCase)
}

const lowerCase = "abcdefghijklmnopqrstuvwxyz"

var (
	wordBytes = byteSet(lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")
	nameBytes = byteSet(lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.-/")
)

func byteSet(members string) (set [256]bool) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

// span gives the length of the start of text that is in a set.
func span(text []byte, set *[256]bool) int {
	for i, b := range text {
		if !set[b] {
			return i
		}
	}
	return len(text)
}

func cutWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(text, []byte(" "))
	return word, bytes.TrimLeft(rest, " ")
}
