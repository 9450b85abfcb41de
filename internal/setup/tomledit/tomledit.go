// Package tomledit sets and removes keys in a TOML document, and leaves every
// other byte as it is. Removing a table that Set added gives back the document
// that Set was given.
package tomledit

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Key is a key of a table, and the value that it should have.
type Key struct {
	Name  string // dots lead into sub-tables
	Value any    // a string, []string, int or bool; nil removes the key
}

// Set gives keys their values in the table with the dotted name, which is
// added at the end if it is absent. A key that has its value is left alone.
func Set(doc, table string, keys ...Key) (string, error) {
	for _, key := range keys {
		var err error
		if key.Value == nil {
			doc, err = Remove(doc, table+"."+key.Name)
		} else {
			doc, err = set(doc, split(table), split(table+"."+key.Name), encode(key.Value))
		}
		if err != nil {
			return "", err
		}
	}
	return doc, nil
}

// Get returns the value with the dotted name, or nil.
func Get(doc, name string) (any, error) {
	var value any
	err := toml.Unmarshal([]byte(doc), &value)
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		err = fmt.Errorf("line %d: %s", line, strings.TrimPrefix(bad.Error(), "toml: "))
	}
	for _, part := range split(name) {
		table, _ := value.(map[string]any)
		value = table[part]
	}
	return value, err
}

func set(doc string, table, path []string, value string) (string, error) {
	name := strings.Join(path, ".")
	have, err := Get(doc, name)
	if err != nil {
		return "", err
	}
	if want, _ := Get("v = "+value, "v"); reflect.DeepEqual(have, want) {
		return doc, nil
	}
	edited := put(doc, table, path, value)
	if got, err := Get(edited, name); err != nil || got == nil {
		return "", fmt.Errorf("cannot set %s: the file has something other than a table on the way to it", name)
	}
	return edited, nil
}

func put(doc string, table, path []string, value string) string {
	// The new key follows the last of its nearest relatives.
	var after *entry
	for _, e := range scan(doc) {
		switch {
		case !e.opens && slices.Equal(e.path, path):
			return doc[:e.value] + value + doc[e.end:]
		case !within(path, e.path[:e.scope]), !e.inline && !within(e.path, table):
		case after == nil, shared(e.path, path) >= shared(after.path, path) && e.scope >= after.scope:
			after = &e
		}
	}
	pair := func(scope int) string { return strings.Join(path[scope:], ".") + " = " + value }
	switch {
	case after == nil:
		return appendTable(doc, "["+strings.Join(table, ".")+"]\n"+pair(len(table)))
	case after.inline && after.opens:
		return doc[:after.end] + pair(after.scope) + doc[after.end:]
	case after.inline:
		return doc[:after.end] + ", " + pair(after.scope) + doc[after.end:]
	}
	end := lineEnd(doc, after.end)
	return doc[:end] + "\n" + doc[lineStart(doc, after.start):after.start] + pair(after.scope) + doc[end:]
}

func appendTable(doc, table string) string {
	switch {
	case doc == "":
		return table + "\n"
	case strings.HasSuffix(doc, "\n"):
		return doc + "\n" + table + "\n"
	}
	return doc + "\n\n" + table
}

// Remove takes out the key or table with the dotted name, and all below it.
func Remove(doc, name string) (string, error) {
	if _, err := Get(doc, name); err != nil {
		return "", err
	}
	path := split(name)
	for _, e := range slices.Backward(scan(doc)) {
		switch {
		case !within(e.path, path):
		case !e.inline:
			doc = cutLines(doc, e)
		case e.scope < len(path): // the others go with their braces
			doc = cutInline(doc, e)
		}
	}
	return doc, nil
}

func cutInline(doc string, e entry) string {
	if before, ok := strings.CutSuffix(strings.TrimRight(doc[:e.start], " \t"), ","); ok {
		return before + doc[e.end:]
	}
	if rest, ok := strings.CutPrefix(strings.TrimLeft(doc[e.end:], " \t"), ","); ok {
		return doc[:e.start] + strings.TrimLeft(rest, " \t")
	}
	return doc[:e.start] + doc[e.end:]
}

func cutLines(doc string, e entry) string {
	before, after := doc[:lineStart(doc, e.start)], doc[lineEnd(doc, e.end):]
	if e.opens && strings.HasSuffix(before, "\n\n") {
		before = before[:len(before)-1]
	}
	if after == "" {
		return strings.TrimSuffix(before, "\n")
	}
	return before + after[1:]
}

func encode(value any) string {
	switch value := value.(type) {
	case string:
		return quote(value)
	case []string:
		items := make([]string, len(value))
		for i, item := range value {
			items[i] = quote(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(value)
}

// quote writes a basic string, as people do; the library would write a literal one.
func quote(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return `"` + b.String() + `"`
}

func split(name string) []string { return strings.Split(name, ".") }

func within(path, table []string) bool { return shared(path, table) == len(table) }

func shared(a, b []string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func lineStart(doc string, at int) int { return strings.LastIndexByte(doc[:at], '\n') + 1 }

func lineEnd(doc string, at int) int {
	line, _, _ := strings.Cut(doc[at:], "\n")
	return at + len(line)
}
