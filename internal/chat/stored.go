package chat

import (
	"context"
	"time"

	"github.com/beckon/beckon/question"
)

// Card is what is stored of one message that shows a question. It holds none of the text.
//
// One is stored before each send, as a pending card, with an id of its own and
// no Ref.Chat. The sent card takes its place, and a refusal deletes it. One that
// stays, after a crash or a send with no verdict, stands for a message that may be showing.
type Card struct {
	Ref      Ref       `json:"ref"`
	Key      string    `json:"key,omitempty"` // the Outgoing.Key of a pending card, or of the card that a part leads up to
	To       string    `json:"to"`
	Question string    `json:"question"`
	SentAt   time.Time `json:"sent_at"` // by the platform's clock; a pending card's is by ours
	Role     Role      `json:"role,omitempty"`

	Painted string `json:"painted"`         // the digest of the view that it shows; empty if unknown
	Whole   bool   `json:"whole"`           // that view had all that an Allow rests on
	Bare    bool   `json:"bare,omitempty"`  // the platform rejected the agent's words
	Parts   string `json:"parts,omitempty"` // the digest of the messages that went before it, with its long text

	// Late is the digest of a repaint that got no verdict, and may yet land on top of a newer one until LateUntil.
	Late      string    `json:"late,omitempty"`
	LateUntil time.Time `json:"late_until,omitzero"`

	Ticks []int `json:"ticks,omitempty"`
	Queue bool  `json:"queue,omitempty"`

	Copy      bool           `json:"copy,omitempty"`      // another card in its chat came first
	Alerted   question.State `json:"alerted,omitempty"`   // the last failed state that got a message of its own
	Overruled string         `json:"overruled,omitempty"` // the digest of the last word of an overruled answer that got one

	ClosedAt time.Time `json:"closed_at,omitzero"` // when it stopped taking answers
	Finished bool      `json:"finished,omitempty"` // a restart need not look at it
}

// Pending reports whether the card's message has no known id.
func (c Card) Pending() bool { return c.Ref.Chat == "" }

// Role is what a stored message is to its question.
type Role string

// The roles. Only the card itself takes answers and follows its question's
// state. The others are stored so that they can be erased with it.
const (
	MainRole  Role = ""
	PartRole  Role = "part"  // a piece of a long plan or diff
	AlertRole Role = "alert" // the word that an answer failed
)

// CardQuery selects a platform's cards, by the first of its other fields that is set.
type CardQuery struct {
	Platform   string
	Question   string
	Unfinished bool
	// Ref names one card. With OpenSince, it names only a chat, and selects up to
	// Limit of the cards there that had not closed by then, the open ones first.
	// Pending cards are in the chat with no name.
	Ref       Ref
	OpenSince time.Time
	Limit     int
}

// Store is the storage that a bot needs. It deletes a question's cards with the question.
type Store interface {
	Cards(ctx context.Context, q CardQuery) ([]Card, error)
	// SaveCard stores a card and, in the same commit, deletes those that it replaces.
	SaveCard(ctx context.Context, platform string, c Card, replaces ...Ref) error
	// NoteCard is SaveCard without the wait for the disk. It outlasts a crash, but perhaps not a power cut.
	NoteCard(ctx context.Context, platform string, c Card) error
	DeleteCard(ctx context.Context, platform string, card Ref) error
	// Heard reports whether a message has been acted on.
	Heard(ctx context.Context, platform string, message Ref) (bool, error)
	// SaveHeard records that it has, and forgets the messages heard before the cutoff.
	SaveHeard(ctx context.Context, platform string, message Ref, cutoff time.Time) error
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	SetSetting(ctx context.Context, key, value string) error
}
