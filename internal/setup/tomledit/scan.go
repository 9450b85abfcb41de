package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// entry is where a key and its value stand in a document, or where a table opens.
type entry struct {
	path              []string // from the document's root
	scope             int      // how much of path the enclosing header or braces give
	start, value, end int
	opens             bool // a header, or the brace of an inline table
	inline            bool
}

// scan lists the entries of a valid document, in order.
func scan(doc string) (entries []entry) {
	var parser unstable.Parser
	var table []string
	for parser.Reset([]byte(doc)); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			entries = appendPair(entries, doc, node, table, false)
			continue
		}
		var end int
		table, end = keyOf(node)
		start := lineStart(doc, end)
		start += strings.IndexByte(doc[start:], '[')
		entries = append(entries, entry{path: table, scope: len(table), start: start, end: end, opens: true})
	}
	return entries
}

func appendPair(entries []entry, doc string, node *unstable.Node, table []string, inline bool) []entry {
	key, keyEnd := keyOf(node)
	e := entry{
		path: slices.Concat(table, key), scope: len(table), inline: inline,
		start: int(node.Raw.Offset), end: int(node.Raw.Offset + node.Raw.Length),
		value: len(doc) - len(strings.TrimLeft(doc[keyEnd:], " \t=")),
	}
	entries = append(entries, e)
	if node.Value().Kind != unstable.InlineTable {
		return entries
	}
	entries = append(entries, entry{path: e.path, scope: len(e.path), start: e.value, end: e.value + 1, opens: true, inline: true})
	for pairs := node.Value().Children(); pairs.Next(); {
		entries = appendPair(entries, doc, pairs.Node(), e.path, true)
	}
	return entries
}

func keyOf(node *unstable.Node) (key []string, end int) {
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		key, end = append(key, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return key, end
}
