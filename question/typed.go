package question

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// fold removes the differences that a person does not mean: case, width, the
// way accents are composed, and outer space.
func fold(s string) string {
	return trim(norm.NFC.String(cases.Fold().String(width.Fold.String(s))))
}

// namedOptions returns the options that a typed reply names, or none if it is free text.
func (q Question) namedOptions(typed string, numbered bool) ([]int, error) {
	names := newOptionNames(q.Options)
	reply := fold(typed)
	if reply == "" {
		return nil, nil
	}
	if names.byLabel[reply] == nil && reply == fold(q.WiderAlias) && len(q.Options) > AllowWider {
		return []int{AllowWider}, nil
	}
	if i := slices.Index([]string{"y", "n"}, reply); i >= 0 && q.onlyYesOrNo() {
		return []int{i}, nil
	}
	if numbered {
		if chosen, err := q.printedNumbers(reply); chosen != nil || err != nil {
			return chosen, err
		}
	}
	items := [][]int{names.lookup(reply)}
	if items[0] == nil && q.MultiSelect {
		items = names.lookupList(reply)
	}
	var chosen []int
	for _, fits := range items {
		if len(fits) > 1 {
			return nil, Refuse(Ambiguous, "options %d and %d both read %q: choose by position", fits[0]+1, fits[1]+1, q.Options[fits[0]].Label)
		}
		chosen = append(chosen, fits...)
	}
	return chosen, nil
}

func (q Question) onlyYesOrNo() bool {
	return !q.Accepts(CanText) && len(q.Options) == 2 && fold(q.Options[0].Label) == "yes" && fold(q.Options[1].Label) == "no"
}

// printedNumbers reads a reply that is nothing but numbers which the view
// printed, such as "2", "2." or "1) 3)". It returns none for any other reply.
func (q Question) printedNumbers(reply string) ([]int, error) {
	var chosen []int
	for field := range strings.FieldsFuncSeq(reply, func(r rune) bool { return r == ',' || r == '、' || unicode.IsSpace(r) }) {
		n, err := strconv.Atoi(strings.TrimRight(field, ".)。"))
		if err != nil || !isDigit(rune(field[0])) || n < 1 || n > len(q.Options) || chosen != nil && !q.MultiSelect {
			return nil, nil // it is a label or free text
		}
		chosen = append(chosen, n-1)
	}
	begins := map[string][]int{}
	for i, o := range q.Options {
		label := fold(o.Label)
		digits := label[:len(label)-len(strings.TrimLeftFunc(label, isDigit))]
		begins[digits] = append(begins[digits], i)
	}
	for _, i := range chosen {
		for _, other := range begins[strconv.Itoa(i+1)] {
			if other != i {
				return nil, Refuse(Ambiguous, "%d could mean option %d, “%.80s”, or option %d, “%.80s”: choose it directly",
					i+1, i+1, q.Options[i].Label, other+1, q.Options[other].Label)
			}
		}
	}
	return chosen, nil
}

// optionNames finds options by what people call them.
type optionNames struct {
	byLabel map[string][]int
	byParts map[string][]int // labels by their comma-separated parts, for use in a list
	longest int              // the most parts that a label has
	numbers int              // the highest number that selects; 0 if a label begins with a digit
}

func newOptionNames(options []Option) optionNames {
	n := optionNames{byLabel: map[string][]int{}, byParts: map[string][]int{}, longest: 1, numbers: len(options)}
	for i, o := range options {
		label := fold(o.Label)
		n.byLabel[label] = append(n.byLabel[label], i)
		parts := splitList(label)
		key := strings.Join(parts, ",")
		n.byParts[key] = append(n.byParts[key], i)
		n.longest = max(n.longest, min(len(parts), maxLabelParts))
		if label != "" && isDigit(rune(label[0])) {
			n.numbers = 0
		}
	}
	return n
}

// maxLabelParts keeps the reading of a list linear in its length.
const maxLabelParts = 16

func (n optionNames) lookup(name string) []int {
	if fits := n.byLabel[name]; fits != nil {
		return fits
	}
	return n.number(name)
}

func (n optionNames) number(s string) []int {
	i, err := strconv.Atoi(s)
	if err != nil || !isDigit(rune(s[0])) || i < 1 || i > n.numbers {
		return nil
	}
	return []int{i - 1}
}

// lookupList returns the options that each item of a list fits, or nil if any
// item fits none. A label may hold commas, so the longest label wins.
func (n optionNames) lookupList(list string) [][]int {
	var items [][]int
	for parts := splitList(list); len(parts) > 0; {
		if fits, used := n.leadingLabel(parts); fits != nil {
			items, parts = append(items, fits), parts[used:]
			continue
		}
		for field := range strings.FieldsSeq(parts[0]) {
			fits := n.number(field)
			if fits == nil {
				return nil
			}
			items = append(items, fits)
		}
		parts = parts[1:]
	}
	return items
}

func (n optionNames) leadingLabel(parts []string) (fits []int, used int) {
	for used = min(n.longest, len(parts)); used > 0; used-- {
		if fits = n.byParts[strings.Join(parts[:used], ",")]; fits != nil {
			break
		}
	}
	return fits, used
}

// splitList splits folded text, in which a full-width comma is already a plain one.
func splitList(s string) []string {
	parts := strings.FieldsFunc(s, func(r rune) bool { return r == ',' || r == '、' })
	for i := range parts {
		parts[i] = trim(parts[i])
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }
