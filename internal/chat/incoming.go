package chat

import "time"

// Message is what a person wrote. A paste that their client cut in pieces is one Message.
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
	// Edited says that it is a change to an earlier message, which is never passed
	// on. Ref.ID is then unique to the edit.
	Edited bool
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
