package question

import "strings"

// Continue is the one option of a failed turn. Its label is the prompt that the agent gets.
const Continue = "Continue"

// turnBytes leaves room, within an ask's limit, for a last paragraph beside the whole message.
const turnBytes = MaxAskBytes / 2

// Finished returns the prompt of a turn that ended with this message.
func Finished(message string) Prompt {
	if blank(message) {
		return Prompt{Header: "Finished", Question: "The turn ended with no message."}
	}
	p := Prompt{Header: "Finished", Question: tail(lastParagraph(message), contextRunes), Detail: message}
	if len(message) > turnBytes {
		p.Detail = "…" + strings.ToValidUTF8(message[len(message)-turnBytes:], "")
	}
	return p
}

// FailedWith returns the prompt of a turn that ended in this error.
func FailedWith(failure string) Prompt {
	if blank(failure) {
		failure = "The turn ended in an error."
	}
	text := trim(failure)
	if len(text) > maxNameBytes {
		text = strings.ToValidUTF8(text[:maxNameBytes], "") + "…"
	}
	return Prompt{Header: "Failed", Failed: true, Question: text, Options: []Option{{Label: Continue}}}
}

// lastParagraph takes a fenced block whole, blank lines and all.
func lastParagraph(message string) string {
	message = trim(message)
	start, at, fenced := 0, 0, false
	for line := range strings.Lines(message) {
		at += len(line)
		switch text := trim(line); {
		case strings.HasPrefix(text, "```"):
			fenced = !fenced
		case text == "" && !fenced:
			start = at
		}
	}
	return message[start:]
}
