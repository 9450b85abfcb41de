// Package chat is the seam between Beckon and a chat service. A [Platform] only
// renders a [View] and transports it, and hands what people do to a [Receiver].
//
// What all chats share lies below it: card words a message, outbox paces and
// retries calls, and bot keeps cards true and reads replies.
package chat

import (
	"context"
	"errors"
	"time"
)

// Platform is one chat service. Its methods are called concurrently.
type Platform interface {
	Traits() Traits
	// Listen holds one connection and hands what arrives to r, until it fails or
	// ctx ends. The bot shows the error, waits and calls it again.
	Listen(ctx context.Context, r Receiver) error
	// Fits reports whether the platform would take the view, and show every
	// Block and every Choice's label and description uncut. It does no I/O.
	Fits(v View) bool
	// Send posts a view that fits, in one attempt.
	Send(ctx context.Context, m Outgoing) (Sent, error)
	// Repaint replaces a message with a view that fits, in one attempt.
	Repaint(ctx context.Context, message Ref, v View) error
	// Rates returns the limits that a call to a chat counts against, the
	// narrowest first. The chat is named as in Outgoing.To.
	Rates(call Call, to string) []Rate
}

// Finder is a Platform that can look for a card whose id never came back.
type Finder interface {
	// Find returns a question's live cards that were sent to a chat, named as in
	// Ref.Chat, at about the given time by this machine's clock.
	Find(ctx context.Context, chat, questionID string, about time.Time) ([]Sent, error)
}

// Numberer is a Platform that may print numbers before a card's choices, as
// [View.Listing] does. A number that was printed selects when it is typed.
type Numberer interface {
	// PrintsNumbers reports whether the view would show them. It does no I/O.
	PrintsNumbers(v View) bool
}

// Redialer is a Platform that keeps connections open between calls.
type Redialer interface {
	// DropConnections closes them all. It is called after sleep, when they are dead but look alive.
	DropConnections()
}

// Traits are the ways in which platforms differ.
type Traits struct {
	Name          string // as in the configuration: "feishu"
	CommandPrefix string // what a person types before "list": "/" or "/beckon "
	// Forms says that a card can hold check boxes and a text field, and reports
	// them with its Submit. Without forms the bot keeps a card's ticks itself.
	Forms bool
	// KeyLife, if not zero, is for how long sending an Outgoing.Key again posts nothing new.
	KeyLife time.Duration
	// RepaintLag, if not zero, says that the response to a click carries the
	// card, and that no Repaint may follow the click sooner than this.
	RepaintLag time.Duration
	// Silent says that it honours Outgoing.Silent. Elsewhere, cards are held back during quiet hours.
	Silent bool

	// OnlyButtons, if not zero, says that nobody can type here and that a message
	// holds this many buttons at most. Its views then have no Multi, Field or
	// Submit, have a Link whenever the page has an address, and take one message each.
	OnlyButtons int
	// Anonymous says that a click names nobody: whoever can read a card may
	// answer it. The platform passes on only the clicks that it can tell came from a card.
	Anonymous bool
	// RepaintsOnce says that repaints are dear, so a card gets one only when
	// its question has ended, or its answer has failed.
	RepaintsOnce bool
}

// Call is a kind of call to a platform.
type Call int

// The calls that are paced.
const (
	SendCall Call = iota
	RepaintCall
	FindCall
)

// Rate allows Calls in any span of Per. Rates that name one Bucket are one limit.
type Rate struct {
	Bucket string
	Calls  int
	Per    time.Duration
}

// Ref names a message by the ids that the platform's own events carry.
type Ref struct {
	Chat string `json:"chat"`
	ID   string `json:"id"`
}

// Outgoing is a message to post.
type Outgoing struct {
	To      string // a chat or a person, as the configuration would name it
	ReplyTo Ref    // the message that a notice answers, if any; never set for a card
	Key     string // the same for every attempt; at most 32 letters and digits
	View    View
	// ReplyPath is that of the Message which a notice answers, if it had one.
	ReplyPath string
	// Silent asks for no sound; only with Traits.Silent.
	Silent bool
}

// Sent is a message that was posted.
type Sent struct {
	Ref Ref
	At  time.Time // see Message.At
}

// Receiver takes what arrives from a platform. It is safe for concurrent use.
type Receiver interface {
	// Connected says that the connection is up.
	Connected()
	// CaughtUp says that all that was written while there was no connection has
	// been handed over, or cannot be had. Each Listen calls it once, after
	// Connected: after a start or a wake, deadlines wait for it.
	CaughtUp()
	// Rival reports a sign that another program takes this bot's events.
	Rival(sign string)
	// Click acts on a click. It waits for no pacing.
	Click(ctx context.Context, c Click) Outcome
	// Message acts on a person's message, once however often it comes. Unless
	// it fails, the message's effect is on disk when it returns.
	Message(ctx context.Context, m Message) error
	// Sighted reports a card of the bot's own, seen in an event. If a send that
	// seemed to fail had posted it after all, it is kept up to date from now on.
	Sighted(ctx context.Context, card Sent, questionID string) error
	// OpenChats returns the chats that have an open card, for a platform that
	// has to fetch the messages it missed.
	OpenChats(ctx context.Context) ([]OpenChat, error)
}

// OpenChat is a chat in which somebody may have replied.
type OpenChat struct {
	Chat  string    // as in Ref.Chat
	To    string    // as in Outgoing.To
	Since time.Time // when its oldest open card was sent
}

// Click is a press on a control.
type Click struct {
	ID      string // the same if the platform delivers this click again
	User    string
	Name    string    // what the person is called, if the event says
	At      time.Time // when it was made, by the platform's clock; zero if the event does not say
	Card    Ref
	Action  Action
	Options []int  // the positions that the card's form holds
	Text    string // what the card's field holds
}

// Outcome is what the person who clicked is told.
type Outcome struct {
	Toast   Text // at most 200 characters; empty if the card says it all
	Refused bool
	Card    *View // the card as it now stands; only with Traits.RepaintLag
}

// Class says what to do about a failed call.
type Class int

// The classes of failure.
const (
	MaybeSent  Class = iota // it may have taken effect; so may any error that is no Failure
	TryAgain                // it took no effect, and may work later
	Permanent               // it will not work until somebody mends something, or the message is gone
	Rejected                // known to be about this content; a card without the agent's words may pass
	ServerDown              // the answer was a 500, 502 or 504: it may have taken effect, but most likely did not
)

// Failure is an error from a platform. `beckon status` and the log show it, so
// it holds no secret and none of a question's text.
type Failure struct {
	Class Class
	// After is the wait that the platform asks for, if any. With Permanent it is
	// when to try again, for a fault whose mending no event would tell of.
	After time.Duration
	Fix   string // how a person mends it, if one has to
	Err   error
}

// FailureOf returns the Failure in err. Any other error may have taken effect.
func FailureOf(err error) Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return *f
	}
	return Failure{Class: MaybeSent, Err: err}
}

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }
