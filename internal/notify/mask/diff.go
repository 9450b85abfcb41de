package mask

import (
	"path"
	"slices"
	"strings"
)

// envValues returns the values in a diff's `.env` files, but for booleans and
// small numbers. If whole, those on lines that it does not add are of the kind unadded.
func envValues(text string, whole bool) (values []run) {
	if !strings.Contains(text, ".env") {
		return nil
	}
	values = make([]run, 0, strings.Count(text, "\n")+1)
	env, at := !whole && listsEnvFile(text), 0
	for line := range strings.Lines(text) {
		start := at
		at += len(line)
		if strings.HasPrefix(line, "--- ") && strings.HasPrefix(text[at:], "+++ ") {
			next, _, _ := strings.Cut(text[at:], "\n")
			env = isEnvFile(line[len("--- "):]) || isEnvFile(next[len("+++ "):])
			continue
		}
		if !env || !oneOf(line[0], " +-") {
			continue
		}
		i := skipAny(line, 1, "# \t\uFEFF")
		if strings.HasPrefix(line[i:], "export ") {
			i += len("export ")
		}
		nameEnd := skip(line, i, dotted)
		sign := skipAny(line, nameEnd, " \t")
		padded := strings.Trim(line[sign:], "=\"'\r\n") == "" && line[i:nameEnd] != strings.ToUpper(line[i:nameEnd]) // the end of some base64
		if nameEnd == i || charAt(line, sign) != '=' || padded {
			// A line that names nothing goes on with a value of several lines.
			if end := len(strings.TrimRight(line, " \t\r\n")); whole && line[0] != '+' && end > i && !strings.Contains(line[:i], "#") {
				values = append(values, run{start: start + i, end: start + end, kind: unadded})
			}
			continue
		}
		from := skipAny(line, sign+1, " \t\"'")
		value := run{start: start + from, end: start + wholeValueEnd(line, from), kind: unadded}
		if harmlessValue(text[value.start:value.end]) {
			continue
		}
		if !whole || line[0] == '+' {
			value.end, value.kind = start+valueEnd(line, from), unsafe
		}
		values = append(values, value)
	}
	return values
}

// listsEnvFile reports whether a text is the arguments of an edit of a `.env` file, one a line.
func listsEnvFile(text string) bool {
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, ": "); ok && hasEnding(name, "path") && isEnvFile(value) {
			return true
		}
	}
	return false
}

// isEnvFile reads a file's name, as a diff gives it. A file of examples holds no secrets.
func isEnvFile(file string) bool {
	name, _, _ := strings.Cut(file, "\t")
	name = path.Base(strings.Trim(name, "\"\r\n"))
	if slices.Contains([]string{".example", ".sample", ".template"}, path.Ext(name)) {
		return false
	}
	return strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") || name == ".envrc"
}

func harmlessValue(value string) bool {
	const longestPort = 5
	value, _, _ = strings.Cut(value, " #")
	value = strings.TrimSpace(value)
	return len(value) <= longestPort &&
		(strings.Trim(value, digits+".") == "" || slices.Contains([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(value)))
}

// wholeValueEnd returns the closing quote of the value that starts at i in a line, or else the line's end.
func wholeValueEnd(line string, i int) int {
	end := max(i, len(strings.TrimRight(line, " \t\r\n")))
	quote := charAt(line, i-1)
	for j := i; j < end && oneOf(quote, `"'`); j++ {
		switch line[j] {
		case '\\':
			j++
		case quote:
			return j
		}
	}
	return end
}

// widenUnadded marks the runs on the lines that a diff does not add, and there takes each named value to its end.
func widenUnadded(text string, found []run) []run {
	at, next := 0, 0
	for line := range strings.Lines(text) {
		start, covered := at, 0
		at += len(line)
		namesFile := strings.HasPrefix(line, "--- ") && strings.HasPrefix(text[at:], "+++ ")
		for ; next < len(found) && found[next].start < at; next++ {
			r := &found[next]
			if !oneOf(line[0], " -") || namesFile {
				continue
			}
			if r.kind = unadded; r.named && r.start >= covered {
				r.start -= r.prefix
				r.end, r.prefix = max(r.end, start+wholeValueEnd(line, r.start-start)), 0
				covered = r.end
			}
		}
	}
	return found
}
