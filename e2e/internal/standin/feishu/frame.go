package feishu

import (
	"encoding/binary"
	"errors"
	"iter"
)

// frame is the long connection's proto2 message. It is coded by hand, so that
// the SDK is checked against the documentation and not against itself.
type frame struct {
	seq, log, service, method uint64
	headers                   map[string]string
	payload                   []byte
}

const (
	controlFrame = 0
	dataFrame    = 1
)

func appendBytes(to []byte, field byte, value []byte) []byte {
	return append(binary.AppendUvarint(append(to, field<<3|2), uint64(len(value))), value...)
}

func (f frame) encode() (out []byte) {
	for i, number := range []uint64{f.seq, f.log, f.service, f.method} {
		out = binary.AppendUvarint(append(out, byte(i+1)<<3), number)
	}
	for key, value := range f.headers {
		out = appendBytes(out, 5, appendBytes(appendBytes(nil, 1, []byte(key)), 2, []byte(value)))
	}
	return appendBytes(out, 8, f.payload)
}

type field struct {
	number uint64
	bytes  []byte
}

// fields yields each field by its tag, and tag 0 if the data is malformed.
func fields(data []byte) iter.Seq2[byte, field] {
	return func(yield func(byte, field) bool) {
		for len(data) > 0 {
			key := data[0]
			number, n := binary.Uvarint(data[1:])
			data = data[1+max(n, 0):]
			if n <= 0 || key&7 != 0 && (key&7 != 2 || number > uint64(len(data))) {
				yield(0, field{})
				return
			}
			f := field{number: number}
			if key&7 == 2 {
				f.bytes, data = data[:number], data[number:]
			}
			if !yield(key>>3, f) {
				return
			}
		}
	}
}

func decodeFrame(data []byte) (frame, error) {
	f := frame{headers: map[string]string{}}
	required := map[byte]*uint64{1: &f.seq, 2: &f.log, 3: &f.service, 4: &f.method}
	for tag, value := range fields(data) {
		switch {
		case tag == 0 || tag > 9:
			return f, errors.New("a frame is malformed")
		case required[tag] != nil:
			*required[tag] = value.number
			delete(required, tag)
		case tag == 5:
			pair := map[byte]string{}
			for tag, part := range fields(value.bytes) {
				pair[tag] = string(part.bytes)
			}
			f.headers[pair[1]] = pair[2]
		case tag == 8:
			f.payload = value.bytes
		}
	}
	if len(required) > 0 {
		return f, errors.New("a frame lacks a required field")
	}
	return f, nil
}
