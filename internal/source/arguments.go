package source

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/jsonlimit"
)

// ListArguments writes a call's arguments for an approval's detail, one a line.
// Further lines of a value are indented, so that none can pass for an argument.
func ListArguments(arguments json.RawMessage) string {
	var fields map[string]json.RawMessage
	switch err := jsonlimit.Unmarshal(arguments, &fields); {
	case err == nil && fields == nil: // null says nothing of what would run
		return ""
	case err != nil || len(fields) == 0:
		return string(arguments)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		_ = json.Unmarshal(fields[name], &value) // what is not a string stays JSON
		separator := ": "
		if strings.Contains(value, "\n") {
			separator = ":\n"
		}
		lines = append(lines, strings.ReplaceAll(name+separator+value, "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}
