package chat

import (
	"time"
	"unicode/utf16"
)

// Message is what a person wrote.
type Message struct {
	Ref  Ref // its ID is empty for a command that is no message
	User string
	Name string // what the person is called, if the event says
	// At is by the platform's clock. Within a chat it must rise from each
	// message to the next, the bot's own included.
	At time.Time
	// Text is as typed, less the bot's mention, and with a linked word's address
	// after it in brackets. A command reads "/list".
	Text    string
	Quotes  string // the id of the message that it quotes, or of its thread's root
	Direct  bool   // the chat is between this person and the bot
	Mention bool   // it mentions the bot, or is addressed to it in another way

	// Omits is a part that Text cannot carry. Such a message answers nothing, and
	// its sender is told why. Text may then be empty.
	Omits Content
	// Cut says whether the sender's client may have put the rest in the next message.
	Cut Cut
	// Command says that it came by the platform's own way of giving commands. It
	// is never an answer, whatever Text holds.
	Command bool
	// ReplyPath, if set, comes back in the Outgoing that responds to it. It may be a secret.
	ReplyPath string
}

// Content is something in a message that is not plain text.
type Content int

// The kinds of content.
const (
	NoContent     Content = iota
	Image                 // a photo, a sticker or an animation
	Recording             // voice, audio or video
	File                  // a document of any kind
	Strikethrough         // struck-out words, which would read as meant
	OtherContent          // a place, a contact, a poll, a forwarded card, or a kind not yet known
)

// Cut is how a message may go on in the next one.
type Cut int

// The cuts.
const (
	Uncut      Cut = iota
	CutAtSpace     // the client may have cut it at white space, which it then dropped
	CutAtLimit     // it fills a message, so the cut may be in a word
)

// CutOf judges a message's text, as it was sent, for a platform whose clients
// cut a paste at limit UTF-16 units. They look for white space in the second half.
func CutOf(text string, limit int) Cut {
	units := 0
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	switch {
	case units >= limit:
		return CutAtLimit
	case units >= limit/2:
		return CutAtSpace
	}
	return Uncut
}
