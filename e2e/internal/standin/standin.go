// Package standin is what the stand-in chat servers have in common, so that one
// scenario runs against every chat. Each server speaks its platform's wire
// protocol to Beckon on loopback, and lets a test act as the people in the chat.
// The servers are written from the platforms' documentation; they are strict, and
// fail the test when Beckon breaks a limit or a rate.
package standin

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// User is a person on the platform.
type User int

// The people. Only the owner is allowed, unless a test says otherwise.
const (
	Owner User = iota
	Teammate
	Guest
)

func (u User) String() string { return [...]string{"Owner", "Teammate", "Guest"}[u] }

// Place is a conversation that the bot is in.
type Place int

// The conversations.
const (
	Direct Place = iota // the owner and the bot
	Group               // everybody
)

// Chat is a stand-in platform. Its methods must be called from the test's goroutine.
//
// The actions use the card as it is passed, so an old copy is a phone that has
// not refreshed. They fail the test if that copy lacks the control. While Beckon
// is away a click is lost or kept, and a message kept, as on the real platform.
type Chat interface {
	// Name is the name of the chat's table in config.toml.
	Name() string
	// Credentials returns the lines of that table that lead Beckon here: secrets and api_url.
	Credentials() string
	// UserID and PlaceID return ids as config.toml spells them.
	UserID(User) string
	PlaceID(Place) string

	// Choose clicks one option of a single choice, an approval or a plan.
	Choose(by User, card Message, label string) Toast
	// Hold is Choose, asking that the answer wait for the agent's next turn.
	Hold(by User, card Message, label string) Toast
	// Tick toggles one option of a multiple choice, and returns once that has registered.
	Tick(by User, card Message, label string)
	// Submit sends what is ticked.
	Submit(by User, card Message) Toast
	// Skip clicks Skip.
	Skip(by User, card Message) Toast
	// Say types a message.
	Say(Typed)
	// Command gives a command, such as "list", in the platform's own way.
	Command(by User, in Place, name string)

	// Drop cuts Beckon's connections without a word.
	Drop()
	// Room holds what the bot has said, and the faults to come.
	Room() *Room
}

// Toast waits for what the platform shows the person who clicked, and returns it.
// It returns "" if the click was lost, or was taken without a word.
type Toast func() string

// Typed is a message from a person.
type Typed struct {
	By      User
	In      Place // ignored when quoting: a reply goes where the card is
	Text    string
	Quote   *Message // the message that it replies to
	Mention bool     // it begins by mentioning the bot
	Twice   bool     // the platform delivers it a second time
	Media   Media    // what comes with the text, which is then its caption and may be empty
	Link    Link     // a word of the text that the person linked
}

// Media is something in a message that is not text.
type Media int

// The media.
const (
	NoMedia Media = iota
	Photo
	Voice
)

// Link is a word with an address behind it.
type Link struct{ Word, Address string }

// Message is something that the bot said, as a person sees it now.
type Message struct {
	ID       string
	In       Place
	Text     string   // everything visible, the controls' labels included, in English
	Options  []string // the labels of the options that can be clicked or ticked, without numbers or tick marks
	Buttons  []string // the labels of the other buttons
	Active   []string // what the platform would treat as a mention or a command
	Silent   bool     // it came without a sound
	Repaints int
	At       time.Time // when the platform received it
	Native   any       // the stand-in's own record, for its actions
}

// Live reports whether the message has anything to click.
func (m Message) Live() bool { return len(m.Options)+len(m.Buttons) > 0 }

// Says reports whether the message shows all of the texts.
func (m Message) Says(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(m.Text, s) })
}

func (m Message) String() string {
	return fmt.Sprintf("[%s in %d, repainted %d times] %.600q options %.40q buttons %q", m.ID, m.In, m.Repaints, m.Text, m.Options, m.Buttons)
}

// Settings chooses what [Config] writes. The zero value is the owner's direct chat.
type Settings struct {
	In    Place
	Allow []User // nil is the owner; empty is nobody
	Extra string // more lines for the table
}

// Config returns the chat's table for config.toml.
func Config(c Chat, s Settings) string {
	if c.UserID(Owner) == "" { // it knows no people, and has one place
		return fmt.Sprintf("\n[%s]\n%s\n%s\n", c.Name(), c.Credentials(), s.Extra)
	}
	if s.Allow == nil {
		s.Allow = []User{Owner}
	}
	var allow []string
	for _, u := range s.Allow {
		allow = append(allow, fmt.Sprintf("%q", c.UserID(u)))
	}
	return fmt.Sprintf("\n[%s]\n%s\nchat = %q\nallow = [%s]\n%s\n", c.Name(), c.Credentials(), c.PlaceID(s.In), strings.Join(allow, ", "), s.Extra)
}
