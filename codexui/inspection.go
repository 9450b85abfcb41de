package codexui

// State is what a screen shows of the pending questions.
type State string

// The states of a screen.
const (
	Absent    State = "absent"    // the main composer, and no question
	Collapsed State = "collapsed" // a count of questions, above the main composer
	Expanded  State = "expanded"  // the editor, on a known question, with no draft
	Ambiguous State = "ambiguous" // none of those is proved
)

// Reason says why a result is absent or ambiguous.
type Reason string

// The reason for [Absent], and the reasons for [Ambiguous].
const (
	NoSurface Reason = "no_async_question_surface"

	UnsupportedVersion      Reason = "unsupported_version"
	CaptureLimitExceeded    Reason = "capture_limit_exceeded"
	UnsafeControl           Reason = "unsafe_control"             // a control character, or broken UTF-8
	PartialOrUnknownSurface Reason = "partial_or_unknown_surface" // covered, too short, or not Codex
	InvalidDurableEvidence  Reason = "invalid_durable_evidence"
	PendingCountMismatch    Reason = "pending_count_mismatch"
	QuestionMatchMissing    Reason = "question_match_missing"
	QuestionMatchAmbiguous  Reason = "question_match_ambiguous"
	ClippedQuestion         Reason = "clipped_question"
	UnsupportedKeymap       Reason = "unsupported_keymap"
	ExistingAnswerDraft     Reason = "existing_answer_draft"
)

// Inspection is what [Inspect] found.
type Inspection struct {
	State   State  `json:"state"`
	Reason  Reason `json:"reason,omitempty"`
	Profile string `json:"profile,omitempty"`

	// When collapsed.
	PendingCount     int `json:"pending_count,omitempty"`
	CountdownSeconds int `json:"countdown_seconds,omitempty"`

	// When expanded: the position among all pending questions, from 1.
	CurrentStep int `json:"current_step,omitempty"`
	TotalSteps  int `json:"total_steps,omitempty"`

	// Match is set when expanded, and when collapsed if the evidence proves on
	// which question the editor would open.
	Match          *Match          `json:"match,omitempty"`
	PromptEvidence *PromptEvidence `json:"prompt_evidence,omitempty"`
	Plan           *Plan           `json:"owner_private_action_plan,omitempty"`

	// Editor is set whenever the editor is open, even if the result is ambiguous.
	Editor *Editor `json:"-"`
	// MainDraft is set when the main composer is in view and holds text.
	MainDraft bool `json:"-"`
}

// Editor is what is needed to move past a question that cannot be answered,
// such as one that is clipped or has a draft. It is no leave to answer.
type Editor struct {
	Step, Total int // zero when out of view
	Question    Ref // zero when not known
	// Region is the digest of the editor's rows.
	Region string
	// CanGoBack is set unless the key that leads back out has been remapped.
	CanGoBack bool
}

// Match ties a screen to a question of the evidence.
type Match struct {
	SourceID         string           `json:"source_id"` // the call's item id
	SourceIndex      int              `json:"source_question_index"`
	Question         SemanticQuestion `json:"question"`
	SelectedOptionID string           `json:"selected_option_id,omitempty"`
}

// Ref identifies the matched question.
func (m Match) Ref() Ref { return Ref{m.SourceID, m.SourceIndex} }

// SemanticQuestion is a question as its editor offers it.
type SemanticQuestion struct {
	ID           string           `json:"question_id"`
	Prompt       string           `json:"prompt"`
	ResponseKind ResponseKind     `json:"response_kind"`
	Required     bool             `json:"required"` // always true
	Options      []SemanticOption `json:"options,omitempty"`
}

// ResponseKind says how a question is answered.
type ResponseKind string

// The kinds of response.
const (
	SingleSelect ResponseKind = "single_select"
	FreeText     ResponseKind = "free_text"
)

// SemanticOption is one row of the editor's list.
type SemanticOption struct {
	ID    string     `json:"option_id"`
	Label string     `json:"label"`
	Kind  OptionKind `json:"kind"`
}

// OptionKind tells the model's options from the one that Codex adds.
type OptionKind string

// The kinds of option.
const (
	Suggested     OptionKind = "suggested"
	FreeTextEntry OptionKind = "free_text_entry"
)

// PromptEvidence lets a later capture be compared with this one.
type PromptEvidence struct {
	Profile string `json:"profile"`
	// ExactRegion changes with any character of the count or the editor.
	ExactRegion string `json:"exact_region_sha256"`
	// Semantic does not change with the selection, the countdown or the width.
	Semantic string `json:"semantic_sha256"`
}

// Plan is what can be done next, as intent rather than keys. It is for whoever
// owns the terminal, and not for showing to others.
type Plan struct {
	Kind PlanKind `json:"kind"`

	// To open the editor.
	Binding              Binding `json:"binding,omitempty"`
	ExpectedPendingCount int     `json:"expected_pending_count,omitempty"`

	// To answer.
	QuestionID string                  `json:"question_id,omitempty"`
	Choices    []Choice                `json:"choices,omitzero"`
	FreeText   *TextEntry              `json:"free_text,omitempty"`
	Delivery   map[DeliveryMode]Intent `json:"delivery,omitempty"`

	ExpectedRegion string `json:"expected_region_sha256"`
}

// PlanKind says what a [Plan] does.
type PlanKind string

// The kinds of plan.
const (
	OpenEditor     PlanKind = "open_async_question_editor"
	AnswerQuestion PlanKind = "answer_async_question"
)

// Binding is a key that opens the editor.
type Binding string

// The default bindings.
const (
	ShiftLeft Binding = "shift_left"
	AltUp     Binding = "alt_up"
)

// DeliveryMode says when the model gets an answer.
type DeliveryMode string

// The modes of delivery.
const (
	SteerCurrentTurn DeliveryMode = "steer_current_turn"
	QueueNextTurn    DeliveryMode = "queue_next_turn"
)

// Intent is one thing that the editor can be made to do.
type Intent string

// The intents.
const (
	SubmitChoice             Intent = "submit_choice"
	OpenFreeText             Intent = "open_free_text"
	EnterFreeText            Intent = "enter_free_text"
	SelectOtherThenEnterText Intent = "select_other_then_enter_text"
	Submit                   Intent = "submit"
	Queue                    Intent = "queue"
)

// Choice is what choosing one option does.
type Choice struct {
	OptionID      string `json:"option_id"`
	NativeOrdinal int    `json:"native_ordinal"` // its number on the screen
	Intent        Intent `json:"intent"`
}

// TextEntry is the way to the text field.
type TextEntry struct {
	Intent        Intent `json:"intent"`
	NativeOrdinal int    `json:"native_ordinal,omitempty"`
	// MaxCharacters is the longest paste that Codex shows as text. The pane's
	// width is usually the tighter limit: see [Question.Fits].
	MaxCharacters int `json:"max_characters"`
}
