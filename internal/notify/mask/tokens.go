package mask

import "strings"

// shape is a kind of token that its prefix gives away. Issuers change their
// lengths, so a body is the whole run of its class, from a least length on.
type shape struct {
	prefix string
	body   class
}

const minBody = 16

// shapes has each prefix before any shorter one that it begins with. A body of
// the class alnum only has to start so: `npm_config_registry` is no token.
var shapes = [...]shape{
	{"sk-ant-", word}, {"sk-proj-", word}, {"sk-svcacct-", word}, {"sk-admin-", word}, {"sk-or-v1-", word}, {"sk-", word},
	{"gsk_", alnum}, {"xai-", word}, {"hf_", alnum},
	{"ghp_", alnum}, {"gho_", alnum}, {"ghu_", alnum}, {"ghr_", alnum}, {"ghs_", dotted}, {"github_pat_", word}, {"glpat-", dotted},
	{"AKIA", alnum}, {"ASIA", alnum}, {"ABSK", base64}, {"LTAI", alnum}, {"AIza", word}, {"ya29.", dotted}, {"GOCSPX-", word},
	{"xoxb-", word}, {"xoxp-", word}, {"xoxe-", word}, {"xapp-", word}, {"tk_", alnum}, {"SG.", dotted},
	{"npm_", alnum}, {"pypi-", word}, {"dckr_pat_", word}, {"dckr_oat_", word},
	{"sk_live_", word}, {"sk_test_", word}, {"rk_live_", word}, {"rk_test_", word}, {"whsec_", word},
	{"dop_v1_", alnum}, {"doo_v1_", alnum}, {"dor_v1_", alnum}, {"hvs.", word}, {"hvb.", word}, {"tskey-", word},
	{"sbp_", word}, {"sb_secret_", word}, {"vcp_", word}, {"vck_", word}, {"AGE-SECRET-KEY-1", alnum},
	{"eyJ", dotted}, // a JSON Web Token
}

// tokenAt returns the body of the token that starts at i.
func tokenAt(text string, i int) (run, bool) {
	rest := text[i:]
	if len(rest) < minBody || !oneOf(rest[0], "sgxhALyGtSnpdrwve") {
		return run{}, false
	}
	for _, s := range &shapes {
		if s.prefix[0] != rest[0] || s.prefix[1] != rest[1] || !strings.HasPrefix(rest, s.prefix) {
			continue
		}
		start := i + len(s.prefix)
		head := text[:min(len(text), start+4*minBody)] // enough to judge by, however long the run
		if !random(head[start:skip(head, start, s.body)]) {
			return run{}, false
		}
		body := strings.TrimRight(text[start:skip(text, start, s.body|word)], ".") // a sentence may end there
		r := run{start: start, end: start + len(body), prefix: len(s.prefix), kind: token}
		if strings.ContainsAny(text[i:r.end], "./") {
			r.kind = unsafe
		}
		return r, true
	}
	return run{}, false
}

// random tells a token's body from words such as those of `sk-learn-compatible-model`.
func random(body string) bool {
	return len(body) >= minBody && (skip(body, 0, alnum) >= minBody ||
		strings.ContainsFunc(body, func(c rune) bool { return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' }))
}

// botToken returns the secret half of a Telegram token whose bot's id ends the word text[start:end].
func botToken(text string, start, end int) (run, bool) {
	const minID, minSecret = 5, 30
	id := end - start - len(strings.TrimRight(text[start:end], digits))
	if id < minID || !strings.HasPrefix(text[end:], ":A") {
		return run{}, false
	}
	stop := skip(text, end+1, word)
	return run{start: end + 1, end: stop, prefix: id + 1, kind: token}, stop-end > minSecret
}

// appendPrivateKey adds the lines of a PEM block whose first line ends at i. It
// stops at the first that is not base64, and never looks for the closing line,
// since a command could stand between the two. It returns where it stopped.
func appendPrivateKey(found []run, text string, i int) ([]run, int) {
	const longestLine = 76
	for more := false; ; more = true {
		start := skipLineEnds(text, i)
		if start == i {
			return found, i
		}
		if strings.HasPrefix(text[start:], "-----") {
			return found, i
		}
		start = skipAny(text, start, "- \t") // a diff's sign, or an indent
		if charAt(text, start) == '+' {
			start = skipAny(text, start+1, " \t")
		}
		end := skip(text, start, alnum|padding)
		if end == start || end-start > longestLine || skipLineEnds(text, end) == end && !oneOf(charAt(text, end), "\n\"'") {
			return found, i
		}
		found, i = append(found, run{start: start, end: end, more: more}), end
	}
}

// skipLineEnds also takes those that JSON writes as two characters.
func skipLineEnds(text string, i int) int {
	for {
		i = skipAny(text, i, "\r\n")
		if charAt(text, i) != '\\' || !oneOf(charAt(text, i+1), "rn") {
			return i
		}
		i += 2
	}
}

// keyTails returns the lines of base64 above each closing line of a private key, whose opening line may have been cut off.
func keyTails(text string) (found []run) {
	const longestLine = 76
	for from := 0; ; {
		i := strings.Index(text[from:], "-----END ")
		if i < 0 {
			return found
		}
		floor, closing := from, from+i
		from = closing + len("-----END ")
		if !strings.Contains(text[from:min(len(text), from+len("ENCRYPTED PRIVATE KEY"))], "PRIVATE KEY") {
			continue
		}
		first := len(found)
		for end := floor + strings.LastIndexByte(text[floor:closing], '\n'); end > floor; {
			lineStart := floor + strings.LastIndexByte(text[floor:end], '\n') + 1
			start := skipAny(text[:end], lineStart, "-+ \t")
			stop := skip(text, start, alnum|padding)
			if stop == start || stop-start > longestLine || skipAny(text, stop, "\r") != end {
				break
			}
			found, end = append(found, run{start: start, end: stop, more: true}), lineStart-1
		}
		if len(found) > first {
			found[len(found)-1].more = false
		}
	}
}
