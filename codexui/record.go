package codexui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// RecordKind says what a line of a rollout means for a thread's questions.
type RecordKind int

// The kinds of record.
const (
	// OtherRecord means nothing for them. It includes the call of the tool, which
	// Codex may yet refuse, and its output, {"accepted":true}, which is no answer.
	OtherRecord RecordKind = iota
	TurnStarted
	TurnEnded // completed or aborted
	UserSaid  // a prompt or an answer; see [ParseAnswers]
	AgentSaid
	Asked // Codex accepted a call and shows its questions
)

// Record is one line of a rollout.
type Record struct {
	Kind   RecordKind
	Time   time.Time
	TurnID string
	Text   string   // of UserSaid and AgentSaid
	Call   Evidence // of Asked; it may be past the limits

	argumentBytes int // of Asked
}

// ParseRecord reads one line of a rollout. It fails on a line that is not a
// JSON object, and on an event that it knows in a shape that it does not.
func ParseRecord(line []byte) (Record, error) {
	var raw struct {
		Timestamp string `json:"timestamp"`
		Type      string `json:"type"`
		Payload   struct {
			Type   string `json:"type"`
			TurnID string `json:"turn_id"`
			Item   item   `json:"item"`
		} `json:"payload"`
	}
	// Other records use these names for other types. Unmarshal skips such a
	// field and reads on, so its complaint counts only for the kinds read here.
	err := json.Unmarshal(line, &raw)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return Record{}, fmt.Errorf("reading a rollout record: %w", err)
	}
	if raw.Type == "" {
		return Record{}, errors.New("reading a rollout record: it has no type")
	}
	r := Record{TurnID: raw.Payload.TurnID}
	r.Time, _ = time.Parse(time.RFC3339Nano, raw.Timestamp) // zero when missing
	if raw.Type != "event_msg" {
		return r, nil
	}
	switch raw.Payload.Type {
	case "task_started":
		r.Kind = TurnStarted
	case "task_complete", "turn_aborted":
		r.Kind = TurnEnded
	case "item_completed":
		err = errors.Join(err, raw.Payload.Item.fill(&r))
	}
	if err != nil && r.Kind != OtherRecord {
		return Record{}, fmt.Errorf("reading a rollout record: %w", err)
	}
	return r, nil
}

type item struct {
	Type      string                  `json:"type"`
	ID        string                  `json:"id"`
	Delivery  string                  `json:"delivery"`
	Questions json.RawMessage         `json:"questions"`
	Content   []struct{ Text string } `json:"content"`
}

func (it item) fill(r *Record) error {
	switch {
	case it.Type == "UserMessage":
		r.Kind = UserSaid
	case it.Type != "AgentMessage":
		return nil
	case it.Delivery == "async" && it.Questions != nil && string(it.Questions) != "null":
		r.Kind, r.argumentBytes = Asked, len(it.Questions)
		r.Call = Evidence{ItemID: it.ID, TurnID: r.TurnID}
		return json.Unmarshal(it.Questions, &r.Call.Questions)
	default:
		r.Kind = AgentSaid
	}
	var text strings.Builder
	for _, part := range it.Content {
		text.WriteString(part.Text)
	}
	r.Text = text.String()
	return nil
}

// Status is the outcome of [ParseCandidates].
type Status string

// The outcomes.
const (
	StatusUnsupportedVersion Status = "unsupported_version"
	StatusNone               Status = "none"
	StatusAmbiguous          Status = "ambiguous"
	StatusCandidates         Status = "candidates"
)

// The reasons for [StatusAmbiguous].
const (
	RecordLimitExceeded Reason = "record_limit_exceeded"
	InvalidArguments    Reason = "invalid_arguments" // also a record that is torn or not JSON
	InvalidIdentity     Reason = "invalid_identity"
	DuplicateItemID     Reason = "duplicate_item_id"
)

// Candidates are the calls in a window of records.
type Candidates struct {
	Status   Status     `json:"status"`
	Reason   Reason     `json:"reason,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// ParseCandidates returns every call that Codex accepted in up to [MaxRecords]
// lines of a rollout, answered or not. A call is proved by a single record, so
// windows may be cut anywhere. fallbackTurnID stands in where neither that
// record nor an earlier one in the window names the turn.
func ParseCandidates(version string, records [][]byte, fallbackTurnID string) Candidates {
	ambiguous := func(why Reason) Candidates { return Candidates{Status: StatusAmbiguous, Reason: why} }
	if _, ok := ProfileFor(version); !ok {
		return Candidates{Status: StatusUnsupportedVersion}
	}
	if len(records) > MaxRecords {
		return ambiguous(RecordLimitExceeded)
	}
	found := Candidates{Status: StatusNone}
	seen := map[string]bool{}
	turn := fallbackTurnID
	for _, line := range records {
		r, err := ParseRecord(line)
		if err != nil {
			return ambiguous(InvalidArguments)
		}
		turn = cmp.Or(r.TurnID, turn)
		r.Call.TurnID = turn
		switch {
		case r.Kind != Asked:
			continue
		case r.argumentBytes > MaxArgumentsBytes || !r.Call.readable():
			return ambiguous(InvalidArguments)
		case !r.Call.identified():
			return ambiguous(InvalidIdentity)
		case seen[r.Call.ItemID]:
			return ambiguous(DuplicateItemID)
		}
		seen[r.Call.ItemID] = true
		found.Status, found.Evidence = StatusCandidates, append(found.Evidence, r.Call)
	}
	return found
}
