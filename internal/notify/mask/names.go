package mask

import "strings"

// secretEndings end the names whose values are secrets, in any case. A space stands for a
// dash or for nothing, and an underscore for itself, which tells DB_PASS from bypass.
var secretEndings = [...]string{
	"password", "passwd", "passphrase", "secret", "token", "authorization", "_pass", "_pwd",
	"api key", "access key", "private key", "secret key", "signing key", "encryption key", "auth key", "secret key base",
}

func secretName(name string) bool {
	if len(name) < len("token") || !oneOf(name[len(name)-1]|0x20, "detnys") {
		return false
	}
	for _, ending := range &secretEndings {
		if hasEnding(name, ending) {
			return true
		}
	}
	return false
}

func hasEnding(name, ending string) bool {
	i := len(name) - 1
	for j := len(ending) - 1; j >= 0; j-- {
		switch {
		case i < 0:
			return false
		case ending[j] == ' ' && classOf[name[i]] == dash, name[i]|0x20 == ending[j], name[i] == ending[j]:
			i--
		case ending[j] != ' ':
			return false
		}
	}
	return true
}

// minValue leaves words such as "true", "null" and "none".
const minValue = 6

// named hides the value of the secret-sounding name text[start:end], and returns where to go on.
func (s *scanner) named(start, end int) int {
	text, name := s.text, s.text[start:end]
	sign := skipAny(text, skipAny(text, end, `\"'`), " \t")
	i := sign
	flag := charAt(text, start-1) == '-'
	switch {
	case strings.HasPrefix(text[sign:], "=>") || strings.HasPrefix(text[sign:], ":="):
		i = skipAny(text, sign+2, " \t")
	case charAt(text, sign) == '=' || charAt(text, sign) == ':':
		i = skipAny(text, sign+1, " \t")
	case !flag || sign == end || charAt(text, sign) == '-':
		return end
	}
	tight := charAt(text, sign) != ':' && (i == end+1 || i == sign) // NAME=value or --name value
	open := i
	i = skipAny(text, i, `\"'`)
	quoted := i > open
	if charAt(text, sign) == ':' && (hasEnding(name, "api key") || strings.Contains(name, "-")) && !quoted || hasEnding(name, "authorization") {
		if r, ok := credential(text, i); ok {
			return s.add(r)
		}
	}
	if hasEnding(name, "authorization") {
		return end
	}
	if r, ok := tokenAt(text, i); ok {
		return s.add(r)
	}

	stop := valueEnd(text, i)
	if quoted || charAt(text, sign) == ':' && i > sign+1 {
		stop = max(stop, punctuatedEnd(text, i))
	}
	value := text[i:stop]
	assigned := charAt(text, sign) == '=' && !tight // as in a program, with spaces
	if len(value) < minValue || oneOf(value[0], "/.~%=") || strings.Contains(value, "://") || strings.Trim(value, digits) == "" ||
		!quoted && !flag && (isCode(name, value, charAt(text, stop), tight) || assigned && strings.Contains(value, ".")) {
		s.namesFrom = stop
		return end
	}
	first := len(s.found)
	if skip(text, i, base64) == stop {
		s.add(run{start: i, end: stop})
	} else {
		s.found = appendRuns(s.found, text, i, stop)
	}
	if len(s.found) > first {
		s.found[first].named, s.found[first].prefix = true, s.found[first].start-i
	}
	return stop
}

// login hides the password of a `-u user:password` whose user is text[start:end], and returns where to go on.
func (s *scanner) login(start, end int) int {
	flag := strings.TrimRight(s.text[max(0, start-len(` --user "`)):start], `"'`)
	if !strings.HasSuffix(flag, " -u ") && !strings.HasSuffix(flag, " --user ") {
		return end
	}
	stop := valueEnd(s.text, end+1)
	if value := s.text[end+1 : stop]; len(value) < minValue || value == s.text[start:end] { // a user and a group
		return end
	}
	if r, ok := tokenAt(s.text, end+1); ok {
		return s.add(r)
	}
	s.found = appendRuns(s.found, s.text, end+1, stop)
	return stop
}

// valueEnd goes on over the punctuation that passwords have, but not over any that could start a command.
func valueEnd(text string, i int) int {
	start := i
	for i < len(text) && (classOf[text[i]] != 0 || oneOf(text[i], "@^!#:*?~")) {
		i++
	}
	return start + len(strings.TrimRight(text[start:i], ".:?"))
}

// punctuatedEnd returns the end of a value with any punctuation in it, if that
// is one word up to its closing quote or its line's end, and runs nothing. Otherwise it returns i.
func punctuatedEnd(text string, i int) int {
	const longest = 128
	window, quote := text[i:min(len(text), i+longest)], charAt(text, i-1)
	end := strings.IndexAny(window, " \t\r\n\"'`\\")
	if end < 0 {
		end = len(window)
	}
	value, next := window[:end], charAt(text, i+end)
	switch {
	case classOf[charAt(value, 0)] == 0, strings.Contains(value, "$(") || strings.Contains(value, "${"):
	case oneOf(quote, `"'`) && next == quote, !oneOf(quote, `"'`) && oneOf(next, "\r\n") && !strings.ContainsAny(value, "([<;|,"):
		return i + end
	}
	return i
}

// isCode tells an unquoted value that is a call, a variable, a type or the next word of a sentence.
func isCode(name, value string, next byte, tight bool) bool {
	switch {
	case oneOf(next, "([<"):
		return true
	case strings.ContainsAny(value, digits+"@!#"):
		return false
	case name == strings.ToUpper(name) && tight: // a variable of the environment
		return false
	case oneOf(next, ",)") || strings.Contains(value, "."):
		return true
	}
	isName := secretName(value) && (value == name || value != strings.ToLower(value) || strings.Contains(value, "_"))
	return !tight && (len(value) < 8 || !oneOf(next, "\r\n") || isName)
}

// credential returns the value of a header at i, after its scheme if it has one.
func credential(text string, i int) (run, bool) {
	const minCredential = 8
	end := skip(text, i, word)
	scheme := false
	for _, name := range [...]string{"Bearer", "Basic", "Token", "Bot", "Key", "ApiKey", "Api-Key", "SSWS", "OAuth"} {
		if strings.EqualFold(text[i:end], name) && charAt(text, end) == ' ' {
			i, scheme = skipAny(text, end, " "), true
			break
		}
	}
	if r, ok := tokenAt(text, i); ok {
		if r.kind != token {
			r.kind = headerValue
		}
		return r, true
	}
	c := base64
	if charAt(text, skip(text, i, word)) == '.' {
		c = dotted
	}
	value := strings.TrimRight(text[i:skip(text, i, c)], ".")
	// With no scheme, only the closing quote tells a header from a line of YAML, which is a named value.
	isHeader := scheme || oneOf(charAt(text, i+len(value)), `\"'`)
	return run{start: i, end: i + len(value), kind: headerValue}, isHeader && len(value) >= minCredential
}
