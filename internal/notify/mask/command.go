package mask

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// In a command's outline, one of these stands for each hidden value.
const (
	tokenMark    = "\x01" // or for a variable, which may hold one
	headerMark   = "\x02"
	passwordMark = "\x03"
	marks        = tokenMark + headerMark + passwordMark
)

func outline(text string, found []run) string {
	var out strings.Builder
	shown := 0
	for _, r := range found {
		out.WriteString(text[shown:max(shown, r.start-r.prefix)])
		out.WriteByte(marks[r.kind-token])
		shown = r.end
	}
	out.WriteString(text[shown:])
	return out.String()
}

const (
	// maxCommand is far more than a card holds, so nothing is lost by not reading a longer one.
	maxCommand = 64 << 10
	maxNesting = 3

	shells = " sh bash zsh dash ksh fish "
	// evaluators run text that they are given.
	evaluators = " eval source . xargs trap alias parallel "
	// runners run the program that an argument names.
	runners = " sudo doas env exec command builtin nohup time timeout nice setsid stdbuf watch find npx "
	// takers use a bare argument as a host, or as a variable's value.
	takers = " curl wget http https ssh scp sftp rsync nc ncat socat telnet ftp ping dig host nslookup for select set read "
	// cutters can turn a token that a printer wrote into something else.
	printers = " echo printf "
	cutters  = " cut sed tr awk rev head tail grep dd base64 xxd perl python python3 node ruby "
	// keywords stand before a command's program.
	keywords = " ! { if then elif else while until do coproc "
)

func among(list, name string) bool { return name != "" && strings.Contains(list, " "+name+" ") }

// onlyCredentials reports whether a shell would use each hidden value of an outline only as a
// credential: not as a program or a host, nor as text to make one from. In doubt it says no.
func onlyCredentials(outline string, nesting int) bool {
	if len(outline) > maxCommand || nesting > maxNesting {
		return false
	}
	commands, ok := split(outline, "variable")
	if !onlyInCurl(commands) || strings.Contains(outline, "SH_") { // BASH_COMMAND and its like hold the command itself
		commands, ok = split(outline, tokenMark)
	}
	printed, cut := false, false
	for _, words := range commands {
		program, safe := judge(words, nesting)
		ok, cut = ok && safe, cut || among(cutters, program)
		printed = printed || among(printers, program) && strings.ContainsAny(strings.Join(words, ""), marks)
	}
	return ok && (!printed || !cut)
}

// onlyInCurl reports whether every hidden value is an argument of curl, which can put none in a variable.
func onlyInCurl(commands [][]string) bool {
	return !slices.ContainsFunc(commands, func(words []string) bool {
		return strings.ContainsAny(strings.Join(words, ""), marks) && words[0] != "curl"
	})
}

// judge returns a simple command's program, and whether it uses hidden values only as credentials.
func judge(words []string, nesting int) (program string, safe bool) {
	previous, taken := "", false
	for i, w := range words {
		name := path.Base(w)
		assigns := isAssignment(w) && (program == "" || program == "env" || program == "sudo")
		switch {
		case strings.HasPrefix(w, "IFS="):
			return program, false
		case among(runners, program) && (!isOperand(w) || oneOf(charAt(w, 0), digits)) && !strings.ContainsAny(w, marks): // its own option, or a time limit
		case (program == "" || among(runners, program)) && !assigns && !among(keywords, w):
			readsInput := among(shells, name) && !slices.ContainsFunc(words[i+1:], isOperand)
			if strings.ContainsAny(w, marks+"*?[{") || among(evaluators, name) || readsInput {
				return program, false
			}
			program, taken = name, taken || among(runners, name) || among(takers, name) || among(shells, name)
		case among(shells, program) && !isOperand(previous) && strings.HasSuffix(previous, "c"):
			if !onlyCredentials(w, nesting+1) {
				return program, false
			}
		case strings.ContainsAny(w, marks) && !isCredential(previous, w, taken):
			return program, false
		}
		previous = w
	}
	return program, true
}

func isOperand(word string) bool { return !strings.HasPrefix(word, "-") }

func isAssignment(w string) bool {
	end := skip(w, 0, word)
	return end > 0 && isOperand(w) && charAt(w, end) == '='
}

// isCredential judges a word that holds hidden values. If taken, a bare word could be a program or a host.
func isCredential(previous, w string, taken bool) bool {
	if strings.ContainsAny(w, "(;|\n") { // a program for some interpreter
		return false
	}
	name := skip(w, 0, word)
	header := name > 0 && charAt(w, name) == ':' && (isHeaderFlag(previous) || previous == "--header" || strings.HasPrefix(w, "-H"))
	if rest, ok := strings.CutPrefix(w, "--header="); ok {
		header = charAt(rest, skip(rest, 0, word)) == ':'
	}
	for i := range len(w) {
		before, after := w[:i], w[i+1:]
		switch w[i : i+1] {
		case headerMark:
			if !header {
				return false
			}
		case tokenMark:
			label := strings.TrimRight(before, `"' =:`)
			labelled := label != before && credentialName(label) || before == "" && !isOperand(previous) && credentialName(previous)
			user := strings.HasPrefix(after, "@") || previous == "-u" || previous == "--user"
			if inAddress(before, after) || !header && !labelled && !user && (taken || strings.HasSuffix(before, "=")) {
				return false
			}
		}
	}
	return true
}

// isHeaderFlag takes -H also at the end of curl's flags that have no value, as in -sSH.
func isHeaderFlag(w string) bool {
	rest, ok := strings.CutPrefix(w, "-")
	return ok && strings.TrimLeft(rest, "fikLsSv") == "H"
}

// credentialName is wider than secretName, since the value is already known to be a token.
func credentialName(name string) bool {
	return secretName(name) || slices.ContainsFunc([]string{"key", "key id", "pat", "auth", "bearer"}, func(ending string) bool { return hasEnding(name, ending) })
}

// split reads an outline as a shell does, into simple commands and their
// unquoted words. It gives up on what it cannot follow: a substitution, a
// here-document, or a variable that is not plainly named. It writes the others as variable.
func split(text, variable string) (commands [][]string, ok bool) {
	var (
		words        []string
		current      []byte
		inWord, drop bool // drop says that the word is a redirection's file
		hiddenFile   bool // it could be /dev/tcp/HOST
		quote        byte
	)
	endWord := func() {
		if inWord && !drop {
			words = append(words, string(current))
		}
		hiddenFile = hiddenFile || drop && bytes.ContainsAny(current, marks)
		current, inWord, drop = current[:0], false, drop && !inWord
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			current = append(current, c)
		case c == '\\' && charAt(text, i+1) == '\n':
			i++
		case c == '\\' && (quote == 0 || oneOf(charAt(text, i+1), "\"\\$`")):
			i++
			current, inWord = append(current, text[i]), true
		case strings.HasPrefix(text[i:], "$?"):
			current, inWord, i = append(current, '0'), true, i+1
		case c == '$':
			end := variableEnd(text, i+1)
			if end < 0 {
				return nil, false
			}
			current, inWord, i = append(current, variable...), true, end-1
		case c == '`', quote == 0 && strings.HasPrefix(text[i:], "<<"):
			return nil, false
		case quote != 0:
			current = append(current, c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c == '#' && !inWord:
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case c == '<' || c == '>':
			inWord = inWord && strings.Trim(string(current), digits) != "" // not a descriptor's number
			endWord()
			i, drop = skipAny(text, i, "<>&|")-1, true
		case oneOf(c, " \t"):
			endWord()
		case oneOf(c, ";&|()\n"):
			endWord()
			commands, words, drop = append(commands, words), nil, false
		default:
			current, inWord = append(current, c), true
		}
	}
	endWord()
	return append(commands, words), quote == 0 && !hiddenFile
}

// variableEnd returns the end of the NAME or {NAME} at i, or -1.
func variableEnd(text string, i int) int {
	braced := charAt(text, i) == '{'
	if braced {
		i++
	}
	if classOf[charAt(text, i)] != alnum || oneOf(text[i], digits) {
		return -1
	}
	for classOf[charAt(text, i)] == alnum || charAt(text, i) == '_' {
		i++
	}
	switch {
	case !braced:
		return i
	case charAt(text, i) == '}':
		return i + 1
	}
	return -1
}
