package mask

import (
	"slices"
	"strings"
)

// scanner goes through a text once, word by word.
type scanner struct {
	text  string
	found []run
	// namesFrom is the end of a value that was looked at and left, so that it is not read again for each name in it.
	namesFrom int
}

func scan(text string) []run {
	s := scanner{text: text}
	for i := 0; i < len(text); {
		if classOf[text[i]]&alnum == 0 {
			i++
			continue
		}
		i = s.word(i, skip(text, i, word))
	}
	return s.found
}

// word looks at text[start:end] and what follows it, and returns where to go on.
func (s *scanner) word(start, end int) int {
	text, next := s.text, charAt(s.text, end)
	if end-start >= minBody || next == '.' && (text[start:end] == "ya29" || skip(text, end+1, word)-end > minBody) {
		if r, ok := tokenAt(text, afterEscape(text, start)); ok {
			return s.add(r)
		}
	}
	if next == ':' {
		if strings.HasPrefix(text[end:], "://") {
			return s.url(end + len("://"))
		}
		if r, ok := botToken(text, start, end); ok {
			return s.add(r)
		}
		if stop := s.login(start, end); stop > end {
			return stop
		}
	}
	if text[start:end] == "PRIVATE" {
		for _, rest := range []string{" KEY-----", " KEY BLOCK-----"} {
			if strings.HasPrefix(text[end:], rest) && strings.Contains(text[max(0, start-len("BEGIN ENCRYPTED ")):start], "BEGIN ") {
				s.found, end = appendPrivateKey(s.found, text, end+len(rest))
				return end
			}
		}
	}
	if start >= s.namesFrom && oneOf(next, "=: \t\"'\\") && secretName(text[start:end]) {
		return s.named(start, end)
	}
	return end
}

func (s *scanner) add(r run) int {
	if len(s.found) == cap(s.found) {
		s.found = slices.Grow(s.found, len(s.found)) // append grows a long list by only a quarter
	}
	s.found = append(s.found, r)
	return r.end
}

// afterEscape steps over the rest of a `\n` or a `%20`, which runs into the word after it.
func afterEscape(text string, start int) int {
	switch before := charAt(text, start-1); {
	case before == '\\' && oneOf(text[start], "nrt"):
		return start + 1
	case before == '%' && oneOf(text[start], digits):
		return min(start+2, len(text))
	}
	return start
}

// url hides the password of the address whose user would start at i. A password
// has no slash, or `https://evil.example:443/x@good.example` would read as a visit to the second.
func (s *scanner) url(i int) int {
	text := s.text
	colon := skip(text, i, dotted|percent)
	if charAt(text, colon) == '@' { // a user that is an e-mail address
		colon = skip(text, colon+1, dotted)
	}
	if charAt(text, colon) != ':' {
		return i
	}
	start, at := colon+1, -1
	for end := start; end < len(text) && !oneOf(text[end], "/?#\\ \t\r\n\"'`&;|<>(){"); end++ {
		if text[end] == '@' {
			at = end
		}
	}
	if at <= start || text[start] == '$' {
		return i
	}
	if r, ok := tokenAt(text[:colon], i); ok {
		s.add(r)
	}
	if r, ok := tokenAt(text[:at], start); ok && r.end == at {
		r.kind = urlPassword
		return s.add(r)
	}
	if skip(text, start, dotted|percent) == at {
		return s.add(run{start: start, end: at, kind: urlPassword})
	}
	s.found = appendRuns(s.found, text, start, at)
	return at
}
