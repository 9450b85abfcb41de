package question

import (
	"encoding/json"
	"math"
	"net/mail"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"
)

// Rule narrows the answers that a question takes, as a form's field or an
// agent's prompt demands. An answer that breaks it is refused with the reason.
type Rule struct {
	// Format is "integer", "number", "email", "uri", "date" or "date-time". Any other takes all text.
	Format string `json:"format,omitempty"`
	// Min and Max bound a number.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// These count characters and chosen options. Zero is no bound.
	MinLength  int `json:"min_length,omitempty"`
	MaxLength  int `json:"max_length,omitempty"`
	MinChoices int `json:"min_choices,omitempty"`
	MaxChoices int `json:"max_choices,omitempty"`
	// Commands holds each character that makes a text one of the agent's own commands by beginning it, such as "/".
	Commands string `json:"commands,omitempty"`
}

func (rule *Rule) checkShape() error {
	if rule != nil && len(rule.Format)+len(rule.Commands) > maxNameBytes {
		return Refuse(OverLimit, "a rule's format and commands are limited to 4 KiB")
	}
	return nil
}

func (rule *Rule) check(r Reply) error {
	if rule == nil {
		return nil
	}
	first, _ := utf8.DecodeRuneInString(trim(r.Text))
	switch length := utf8.RuneCountInString(r.Text); {
	case len(r.Options) < rule.MinChoices:
		return Refuse(Invalid, "choose at least %d of the options", rule.MinChoices)
	case rule.MaxChoices > 0 && len(r.Options) > rule.MaxChoices:
		return Refuse(Invalid, "choose at most %d of the options", rule.MaxChoices)
	case r.Text == "":
		return nil
	case strings.ContainsRune(rule.Commands, first):
		return Refuse(Invalid, "the agent would take text that begins with “%c” for one of its own commands: begin with a word, or put it in quotes", first)
	case length < rule.MinLength:
		return Refuse(Invalid, "the answer needs at least %d characters, and has %d", rule.MinLength, length)
	case rule.MaxLength > 0 && length > rule.MaxLength:
		return Refuse(Invalid, "the answer may have at most %d characters, and has %d", rule.MaxLength, length)
	}
	return rule.checkFormat(strings.TrimSpace(r.Text))
}

func (rule *Rule) checkFormat(text string) error {
	var ok bool
	var wanted string
	switch rule.Format {
	case "integer", "number":
		return rule.checkNumber(text)
	case "email":
		address, err := mail.ParseAddress(text)
		ok, wanted = err == nil && address.Address == text, "an e-mail address"
	case "uri":
		u, err := url.Parse(text)
		ok, wanted = err == nil && u.IsAbs() && !strings.Contains(text, " "), "an address like https://example.org"
	case "date":
		_, err := time.Parse(time.DateOnly, text)
		ok, wanted = err == nil, "a date like 2026-12-31"
	case "date-time":
		_, err := time.Parse(time.RFC3339, text)
		ok, wanted = err == nil, "a time like 2026-12-31T09:00:00Z"
	default:
		ok = true
	}
	if !ok {
		return Refuse(Invalid, "the answer must be %s", wanted)
	}
	return nil
}

// checkNumber takes a number as JSON spells it, which is how it will be passed on.
func (rule *Rule) checkNumber(text string) error {
	var n *float64
	switch err := json.Unmarshal([]byte(text), &n); {
	case err != nil || n == nil:
		return Refuse(Invalid, "the answer must be a number in plain digits, like 42")
	case rule.Format == "integer" && *n != math.Trunc(*n):
		return Refuse(Invalid, "the answer must be a whole number")
	case rule.Min != nil && *n < *rule.Min:
		return Refuse(Invalid, "the answer must be at least %v", *rule.Min)
	case rule.Max != nil && *n > *rule.Max:
		return Refuse(Invalid, "the answer must be at most %v", *rule.Max)
	}
	return nil
}
