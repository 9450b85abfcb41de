package inbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/beckon/beckon/question"
)

// Record is a question as the inbox keeps it. Only the embedded Question is for people's eyes.
type Record struct {
	question.Question

	Seq    int64           `json:"seq"`              // order of arrival: its first revision
	Key    string          `json:"key,omitempty"`    // its ask's key
	Source string          `json:"source,omitempty"` // its ask's source, if it has one
	Memo   json.RawMessage `json:"memo,omitempty"`   // the source's memo, on the ask's first question only
	Holder string          `json:"holder,omitempty"` // the enrolled machine that it came from, if any

	PID int `json:"pid,omitempty"` // its agent's process, if that runs on this machine

	// Patience is how long its waiting caller may stay disconnected, or a source outside the
	// daemon may leave its answer untouched. It is zero for a source in the daemon.
	Patience  time.Duration `json:"patience,omitempty"`
	ConfirmBy time.Time     `json:"confirm_by,omitzero"`
	ReplyKey  string        `json:"reply_key,omitempty"` // the key of the reply that won, or is proposed
	ReplyBy   string        `json:"reply_by,omitempty"`

	Copy *Copy `json:"copy,omitempty"` // set if the Holder's inbox owns it
}

// Due returns when the record changes by itself, or the zero time if it never does.
func (r Record) Due() time.Time {
	switch {
	case r.Copy != nil:
	case r.State == question.Open:
		return r.ExpiresAt
	case r.State == question.Answered:
		return r.ConfirmBy
	}
	return time.Time{}
}

// Proposed returns the answer that is on its way to the record's owner, or nil.
func (r Record) Proposed() *question.Answer {
	if r.Copy == nil || r.Copy.Proposal == nil {
		return nil
	}
	return &r.Copy.Proposal.Answer
}

// Overruled reports whether an answer given here came too late for the record's owner, or was refused by it, and says so.
func (r Record) Overruled() (question.Note, bool) {
	if r.Copy == nil {
		return question.Note{}, false
	}
	return r.Copy.Verdict, r.Copy.Verdict != question.Note{}
}

// Size returns about how many bytes of text the record holds.
func (r Record) Size() int {
	size := promptSize(r.Question) + len(r.Context) + len(r.Memo) + answerSize(r.Answer)
	for _, e := range r.History {
		size += len(e.Note.Text) + len(e.Note.Chinese)
	}
	return size
}

func promptSize(q question.Question) int {
	size := len(q.Name) + len(q.Header) + len(q.Question) + len(q.Detail)
	for _, o := range q.Options {
		size += len(o.Label) + len(o.Description)
	}
	return size
}

func answerSize(a *question.Answer) int {
	if a == nil {
		return 0
	}
	size := len(a.Options) + len(a.Selected) + len(a.Custom) + len(a.By)
	for _, label := range a.Selected {
		size += len(label)
	}
	return size
}

// AgentKey identifies the record's agent among those of its Holder.
func (r Record) AgentKey() string { return agentKey(r.Agent) }

func agentKey(agent question.Agent) string { return strconv.Quote(agent.Kind) + agent.Session }

// Questions returns the public part of each record.
func Questions(records []Record) []question.Question {
	questions := make([]question.Question, len(records))
	for i, r := range records {
		questions[i] = r.Question
	}
	return questions
}

// Query selects records. Its fields narrow it; the zero Query selects all but turns,
// oldest first. What is erased is found only by id, ask, key or ChangedSince.
type Query struct {
	ID, Ask       string
	AgentKey, Key string // AgentKey counts together with Holder, even an empty one
	Holder        string
	Machine       string           // as people see it, this machine included
	States        []question.State // any of these
	Dir           string
	IDPrefix      string
	Search        string // words that must all occur, in any case
	DueBy         time.Time
	SettledSince  time.Time
	// Turns adds the turns. A query that names an id, an ask, an agent or a due time has them anyway.
	Turns bool
	// ChangedSince, if it is not nil, selects the records with a later revision, in that order.
	ChangedSince *int64
	NewestFirst  bool
	LatestFirst  bool  // by when they last changed, which for a settled one is when it settled
	After        int64 // resume after the record with this Seq, or with LatestFirst this Rev
	Limit        int
	// MaxBytes, unless it is zero, ends the result with the record that brings their Size up to it.
	MaxBytes int
}

// Full reports whether a result reached the query's limits, so that more may follow it.
func (q Query) Full(page []Record) bool {
	size := 0
	for _, r := range page {
		size += r.Size()
	}
	return q.Limit > 0 && len(page) >= q.Limit || q.MaxBytes > 0 && size >= q.MaxBytes
}

// PageBytes bounds what one reader holds in memory, since a question may weigh a megabyte.
const PageBytes = 512 << 10

// Store is the storage that the inbox needs.
type Store interface {
	// Save writes all the records durably, or none.
	Save(ctx context.Context, records []Record) error
	Select(ctx context.Context, q Query) ([]Record, error)
	Count(ctx context.Context, q Query) (int, error)
	// LastRev returns the highest revision ever saved, even if it has been pruned.
	LastRev(ctx context.Context) (int64, error)
	// NextDue returns the earliest Due of any record, or the zero time.
	NextDue(ctx context.Context) (time.Time, error)
	// Prune deletes asks whose questions all stopped waiting by the cutoff. It returns when the oldest
	// of the rest stopped waiting, or the zero time; that is before the cutoff if there is more to delete.
	Prune(ctx context.Context, cutoff time.Time) (time.Time, error)
	// Trim deletes a holder's oldest settled asks until the rest fit the quota, counting each record as its bytes and each more.
	Trim(ctx context.Context, holder string, quota, each int) error
	// Scrub leaves no trace in any file of what has been overwritten.
	Scrub(ctx context.Context) error
	// DroppedRev returns the highest revision among the erased turns that have been deleted.
	DroppedRev(ctx context.Context) (int64, error)
}

// maxEvents bounds a history whose note keeps changing. Its start and its end are kept.
const maxEvents = 64

func (r *Record) remember(by string) {
	if by == byOwner {
		return
	}
	if len(r.History) >= maxEvents {
		r.History = slices.Delete(r.History, maxEvents/2, maxEvents/2+1)
	}
	r.History = append(r.History, question.Event{At: r.UpdatedAt, Rev: r.Rev, State: r.State, By: by, Note: r.Note})
}

// newID returns 50 random bits that are easy to read aloud and to type. Beside
// a million stored questions, one new id in a billion collides; the store
// refuses that one.
func newID() string {
	const alphabet = "0123456789abcdefghjkmnpqrstvwxyz"
	var id [10]byte
	rand.Read(id[:])
	for i, b := range id {
		id[i] = alphabet[b%32]
	}
	return string(id[:])
}
