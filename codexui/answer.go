package codexui

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Tool is the name of the tool with which Codex's model asks without waiting.
const Tool = "request_user_input_async"

// Form is the shape of the user message that carries an answer to the model.
type Form string

// The answer forms.
const (
	// Quote repeats the title. Answers to identical questions look the same.
	Quote Form = "quote"
	// Envelope is JSON that names the call and the position in it.
	Envelope Form = "envelope"
)

const (
	envelopeOpen  = "<send_user_message_question_reply>"
	envelopeClose = "</send_user_message_question_reply>"

	quotedTitleBytes = 512
)

// Ref identifies a question within its thread.
type Ref struct {
	ItemID string // the id of the call
	Index  int    // the position in the call, from 0
}

// Compose returns the message that Codex sends when the question is answered
// at its keyboard with this label or text.
func (f Form) Compose(ref Ref, title, answer string) string {
	title, answer = quotedTitle(title), strings.TrimSpace(answer)
	if f == Quote {
		return "> " + title + "\n\n" + answer
	}
	id := fmt.Sprintf("[%s,%s,%d]", jsonString(Tool), jsonString(ref.ItemID), ref.Index)
	return fmt.Sprintf("%s\n[{\"answer\":%s,\"question\":%s,\"questionItemId\":%s}]\n%s",
		envelopeOpen, jsonString(answer), jsonString(title), jsonString(id), envelopeClose)
}

// Answer is one answer, read from a user message.
type Answer struct {
	Form  Form
	Ref   Ref    // zero in the Quote form, which names no question
	Title string // as the message has it: cut, and on one line
	Text  string // the label or the text; nothing says which
}

// Fits reports whether a can be the answer to this question. A quote fits
// every question that has its title.
func (a Answer) Fits(ref Ref, title string) bool {
	if a.Form == Envelope {
		return a.Ref == ref
	}
	return a.Title == quotedTitle(title)
}

// ParseAnswers returns the answers in a user message of either form, or nil.
// Codex's terminal sends one answer a message; its other clients may put
// several in an envelope. A prompt that begins with a Markdown quotation reads
// as a [Quote] too, and is an answer only if it fits a question.
func ParseAnswers(message string) []Answer {
	if quoted, ok := strings.CutPrefix(message, "> "); ok {
		title, text, _ := strings.Cut(quoted, "\n\n")
		if text = strings.TrimSpace(text); text == "" || strings.Contains(title, "\n") {
			return nil
		}
		return []Answer{{Form: Quote, Title: title, Text: text}}
	}
	body, opened := strings.CutPrefix(strings.TrimSpace(message), envelopeOpen)
	body, closed := strings.CutSuffix(body, envelopeClose)
	var entries []struct{ Answer, Question, QuestionItemID string }
	if !opened || !closed || json.Unmarshal([]byte(body), &entries) != nil {
		return nil
	}
	var answers []Answer
	for _, e := range entries {
		var tool string
		var ref Ref
		id := []any{&tool, &ref.ItemID, &ref.Index}
		if json.Unmarshal([]byte(e.QuestionItemID), &id) != nil || len(id) != 3 || id[2] == nil || tool != Tool {
			return nil
		}
		answers = append(answers, Answer{Form: Envelope, Ref: ref, Title: e.Question, Text: e.Answer})
	}
	return answers
}

// quotedTitle is a title as an answer repeats it.
func quotedTitle(title string) string {
	if len(title) > quotedTitleBytes {
		end := quotedTitleBytes
		for end > 0 && !utf8.RuneStart(title[end]) {
			end--
		}
		title = title[:end]
	}
	return strings.ReplaceAll(strings.ReplaceAll(title, "\n", " "), "\r", " ")
}

// jsonString quotes s as Codex does. encoding/json would escape U+2028 and
// U+2029, whatever its settings.
func jsonString(s string) string {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0:
			b.WriteByte('\\')
			b.WriteByte(letters[i])
		case r < ' ':
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}
