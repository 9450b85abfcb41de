package jsonedit

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tailscale/hujson"
)

const space = " \t\r\n"

// item is a member of an object or an element of an array.
type item struct {
	first, value *hujson.Value // first is a member's name
	comma        int           // the offset of the comma after it, or -1
}

func items(container *hujson.Value) (all []item) {
	add := func(first, value *hujson.Value) {
		all = append(all, item{first, value, value.EndOffset + len(value.AfterExtra)})
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			add(&c.Members[i].Name, &c.Members[i].Value)
		}
	case *hujson.Array:
		for i := range c.Elements {
			add(&c.Elements[i], &c.Elements[i])
		}
	}
	if last := len(all) - 1; last >= 0 && all[last].value.AfterExtra == nil {
		all[last].comma = -1
	}
	return all
}

// insert adds an item at the end of a container, after any comments there.
func insert(doc string, container *hujson.Value, unit, name string, value any) string {
	closing := container.EndOffset - 1
	at := len(strings.TrimRight(doc[:closing], space))
	head, tail := doc[:at], doc[at:]
	outer := indentAt(doc, container.StartOffset)
	indent, endsLine := outer+unit, strings.Contains(doc[at:closing], "\n")

	all := items(container)
	if len(all) == 0 {
		if unit == "" && !endsLine {
			return head + name + encode(value, "", "") + tail
		}
		if !endsLine {
			tail = "\n" + outer + doc[closing:]
		}
		return head + "\n" + indent + name + encode(value, indent, unit) + tail
	}

	last := all[len(all)-1]
	if last.comma < 0 {
		head = doc[:last.value.EndOffset] + "," + doc[last.value.EndOffset:at]
	} else {
		tail = "," + tail
	}
	switch {
	case strings.Contains(string(last.first.BeforeExtra), "\n"):
		indent = indentAt(doc, last.first.StartOffset)
	case !endsLine:
		return head + " " + name + encode(value, "", "") + tail
	}
	return head + "\n" + indent + name + encode(value, indent, unit) + tail
}

// cut removes an item with its comma and the space before it. Comments stay.
func cut(doc string, all []item, i int) string {
	gone := all[i]
	head, tail := doc[:gone.first.StartOffset], doc[gone.value.EndOffset:]
	if gone.comma >= 0 {
		tail = doc[gone.value.EndOffset:gone.comma] + doc[gone.comma+1:]
	} else if i > 0 {
		head = head[:all[i-1].comma] + head[all[i-1].comma+1:]
	}
	// What follows must not slide into a comment.
	if !strings.Contains(string(gone.first.BeforeExtra), "//") || strings.HasPrefix(strings.TrimLeft(tail, " \t\r"), "\n") {
		head = strings.TrimRight(head, space)
	}
	return head + tail
}

// indentUnit returns one level of the document's indentation, or "" if it is all on one line.
func indentUnit(doc string, root *hujson.Value) string {
	all := items(root)
	switch {
	case len(all) == 0:
		return "  "
	case !strings.Contains(doc[root.StartOffset:root.EndOffset], "\n"):
		return ""
	}
	return cmp.Or(indentAt(doc, all[0].first.StartOffset), "  ")
}

// indentAt returns the indentation of the line that holds an offset.
func indentAt(doc string, at int) string {
	line := doc[strings.LastIndexByte(doc[:at], '\n')+1 : at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// encode writes a value on one line if unit is empty.
func encode(value any, indent, unit string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if unit != "" {
		encoder.SetIndent(indent, unit)
	}
	if err := encoder.Encode(value); err != nil {
		panic(err) // callers pass plain data
	}
	return strings.TrimSuffix(text.String(), "\n")
}
