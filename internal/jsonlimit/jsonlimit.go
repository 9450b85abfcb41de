// Package jsonlimit decodes JSON from outside without letting it multiply.
// Three bytes, "{},", make a struct of hundreds, so a limit on bytes is not enough.
package jsonlimit

import (
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/beckon/beckon/question"
)

// Both are well above what the limits on asks and answers allow.
const (
	maxList    = 4096    // entries in one list or object
	maxEntries = 1 << 17 // entries in all
	maxDepth   = 10_000  // as in encoding/json
)

// Unmarshal is json.Unmarshal, but first counts the entries of data, and
// refuses too many. It does not count inside the members named in raw, which v
// must keep as json.RawMessage or ignore. Its errors are Refusals.
func Unmarshal(data []byte, v any, raw ...string) error {
	if !fewEntries(data, raw) {
		return question.Refuse(question.OverLimit, "the JSON has too many entries: the limits are %d questions per ask and %d options per question",
			question.MaxQuestions, question.MaxOptions)
	}
	err := json.Unmarshal(data, v)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok { // its own words name Go's types
		member := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return question.Refuse(question.Invalid, "the JSON is not valid: %q has a JSON %s where %s belongs", member, wrong.Value, shapeOf(wrong.Type))
	}
	if err != nil {
		return question.Refuse(question.Invalid, "the JSON is not valid: %v", err)
	}
	return nil
}

func shapeOf(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String, reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return "text in quotes"
	case kind == reflect.Struct, kind == reflect.Map:
		return "an object"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Bool:
		return "true or false"
	}
	return "a number"
}

// fewEntries leaves it to the decoder to find that data is not JSON.
func fewEntries(data []byte, raw []string) bool {
	var open []int // the entries so far of each list or object that is open
	var name []byte
	total, rawDepth := 0, 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			start := i + 1
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			name = data[start:min(i, len(data))]
		case ':':
			if rawDepth == 0 && slices.ContainsFunc(raw, func(r string) bool { return r == string(name) }) {
				rawDepth = len(open)
			}
		case '[', '{':
			if open = append(open, 1); len(open) > maxDepth {
				return false
			}
		case ']', '}', ',':
			if len(open) == 0 {
				return true
			}
			last := len(open) - 1
			if len(open) == rawDepth {
				rawDepth = 0
			}
			if rawDepth == 0 {
				total++
				if total > maxEntries || open[last] > maxList {
					return false
				}
				open[last]++
			}
			if data[i] != ',' {
				open = open[:last]
			}
		}
	}
	return true
}
