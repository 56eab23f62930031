package forecast

import (
	"encoding/base64"
	"encoding/binary"
)

// packed is a list of fixed-size values that is saved as one string, which
// loads about ten times faster than JSON numbers.
type packed[T any] []T

func (p packed[T]) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []T(p))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func (p *packed[T]) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*p = make([]T, len(raw)/binary.Size(new(T)))
	_, err = binary.Decode(raw, binary.LittleEndian, []T(*p))
	return err
}
