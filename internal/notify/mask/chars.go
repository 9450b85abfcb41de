package mask

// class is a set of the characters that may be hidden. None means anything to a
// shell, and no class has both the dot and the slash, which together spell a path.
type class uint8

const (
	alnum   class = 1 << iota // letters and digits
	dash                      // _ -
	dot                       // .
	padding                   // + / =
	percent                   // %

	word   = alnum | dash
	dotted = word | dot
	base64 = word | padding
)

var classOf = [256]class{
	'_': dash, '-': dash, '.': dot, '+': padding, '/': padding, '=': padding, '%': percent,
	'0': alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum,
	'A': alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum,
	'N': alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum,
	'a': alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum,
	'n': alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum, alnum,
}

// skip returns the end of the run of the class that starts at i.
func skip(text string, i int, c class) int {
	for i < len(text) && classOf[text[i]]&c != 0 {
		i++
	}
	return i
}

// skipAny returns the end of the run of the given characters that starts at i.
func skipAny(text string, i int, chars string) int {
	for i < len(text) && oneOf(text[i], chars) {
		i++
	}
	return i
}

// charAt returns a line end past the end of the text.
func charAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return '\n'
	}
	return text[i]
}

func oneOf(c byte, chars string) bool {
	for i := range len(chars) {
		if chars[i] == c {
			return true
		}
	}
	return false
}

const digits = "0123456789"
