package terminal

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
	"github.com/beckon/beckon/question"
)

const (
	oldRelease = "0.155.1"
	newRelease = "0.177.3" // the end of a turn moves a paste to the main composer
)

// scene has three questions pending, A, B and C, and the answer "yes" for B.
type scene struct {
	*fakeCodex
	Delivery
	t      *testing.T
	marked bool
	notes  []string
}

func newScene(t *testing.T, version string) *scene {
	p, _ := codexui.ProfileFor(version)
	s := &scene{t: t, fakeCodex: &fakeCodex{keys: p.Keys, tmux: tmux.Snapshot{Width: 80, Foreground: true}}}
	questions := []codexui.Question{{Title: "A"}, {Title: "B", Options: []string{"no"}}, {Title: "C"}}
	for _, q := range questions {
		s.pending = append(s.pending, &fakeQuestion{Question: q})
	}
	s.Delivery = Delivery{
		Version: version, Question: codexui.Ref{ItemID: "call", Index: 1}, Text: " yes\n",
		Pending: func() []codexui.Evidence {
			return []codexui.Evidence{{ItemID: "call", TurnID: "t", Questions: questions}}
		},
		Mark:   func(context.Context) error { s.marked = true; return nil },
		Unmark: func(context.Context) error { s.marked = false; return nil },
		Waiting: func(n question.Note) {
			if s.notes = append(s.notes, n.Code); s.marked {
				t.Errorf("the answer is marked while it waits: %s", n.Text)
			}
		},
	}
	return s
}

func (s *scene) after(d time.Duration, change func()) { time.AfterFunc(d, func() { s.do(change) }) }

// once makes a change as this key or paste is first sent.
func (s *scene) once(input string, change func()) {
	s.onInput = func(sent string) {
		if sent == input {
			s.onInput = nil
			change()
		}
	}
}

// slowMark makes a change while the first mark is stored, which takes a while.
func (s *scene) slowMark(takes time.Duration, change func()) {
	mark, first := s.Mark, true
	s.Mark = func(ctx context.Context) error {
		if first {
			s.do(change)
		}
		first = false
		time.Sleep(takes)
		return mark(ctx)
	}
}

// deliver returns "sent", the code of a NoKeysError, or another error's text.
// It fails the test if a rule that always holds is broken.
func (s *scene) deliver(within time.Duration) string {
	ctx, cancel := context.WithTimeout(s.t.Context(), within)
	defer cancel()
	p, _ := codexui.ProfileFor(s.Version)
	err := deliver(ctx, s.Delivery, p, s.fakeCodex)
	time.Sleep(time.Minute) // for Codex to take in all that was sent
	s.do(func() {
		var want []string
		if err == nil {
			want = []string{string(rune('A'+s.Question.Index)) + " yes"}
		}
		if !slices.Equal(s.received, want) || s.marked != (err == nil) || s.harm != nil {
			s.t.Errorf("after %v, with error %v: the model got %q, the mark is %v, the harm %q", s.sent, err, s.received, s.marked, s.harm)
		}
	})
	if noKeys, ok := errors.AsType[*NoKeysError](err); ok {
		if pasted := slices.Contains(s.sent, "'yes'"); noKeys.Pasted != pasted {
			s.t.Errorf("after %v, Pasted is %v", s.sent, noKeys.Pasted)
		}
		return noKeys.Note.Code
	} else if err != nil {
		return err.Error()
	}
	return "sent"
}

func TestDeliver(t *testing.T) {
	const usual = "S-Left S-Left 'yes' Enter M-Down M-Down"
	const waits = "context deadline exceeded"
	for _, tt := range []struct {
		name, version       string
		arrange             func(*scene)
		outcome, sent, note string
	}{
		{"the middle question", oldRelease, func(*scene) {}, "sent", usual, ""},
		{"for the next turn", newRelease, func(s *scene) { s.Queue = true }, "sent", "S-Left S-Left 'yes' Tab S-Right S-Right", ""},
		{"from the remembered question", oldRelease, func(s *scene) { s.current = 2 }, "sent", "S-Left M-Down 'yes' Enter M-Down M-Down", ""},
		{"after a skip at the keyboard", oldRelease, func(s *scene) { s.pending = s.pending[1:] }, "sent", "S-Left 'yes' Enter M-Down", ""},
		{"back to the question that was open", oldRelease, func(s *scene) { s.open = true }, "sent", "S-Left 'yes' Enter M-Down", ""},
		{"past another question's draft", oldRelease, func(s *scene) { s.pending[0].draft = "mine" }, "sent", usual, ""},
		{"over a main draft that stays hidden", oldRelease, func(s *scene) { s.mainDraft = "mine" }, "sent", usual, ""},
		{"tmux fails after each input", oldRelease, func(s *scene) { s.sendErr = errors.New("lost server") }, "sent", usual, ""},

		{"a main draft", newRelease, func(s *scene) {
			s.mainDraft = "mine"
			s.after(time.Second, func() { s.mainDraft = "" })
		}, "sent", "S-Left S-Left 'yes' Enter S-Right S-Right", "draft"},
		{"a main draft behind the editor", newRelease, func(s *scene) { s.mainDraft, s.open = "mine", true }, waits, "S-Right", "draft"},
		{"a draft in view", oldRelease, func(s *scene) { s.open, s.pending[0].draft = true, "mine" }, waits, "", "draft"},
		{"a draft of the same words", oldRelease, func(s *scene) {
			s.open, s.current, s.pending[1].draft, s.pending[1].other = true, 1, "yes", true
		}, waits, "", "draft"},
		{"a hidden draft", oldRelease, func(s *scene) { s.pending[1].draft = "mine" }, waits, "S-Left S-Left M-Down M-Down", "draft"},
		{"copy mode", oldRelease, func(s *scene) {
			s.tmux.InMode = true
			s.after(time.Second, func() { s.tmux.InMode = false })
		}, "sent", usual, "copy_mode"},
		{"synchronized panes", oldRelease, func(s *scene) { s.tmux.Synchronized = true }, waits, "", "pane_input"},
		{"a suspended Codex", oldRelease, func(s *scene) { s.tmux.Foreground = false }, waits, "", "suspended"},
		{"a person's key", oldRelease, func(s *scene) {
			s.tmux.LastKey = time.Now()
			s.once("S-Left", func() {
				if since := time.Since(s.tmux.LastKey); since < 2*time.Second {
					s.t.Errorf("a key went %v after a person's", since)
				}
			})
		}, "sent", usual, "person_typing"},
		{"a person takes our paste over", oldRelease, func(s *scene) {
			s.slowMark(0, func() { s.pending[1].draft, s.tmux.LastKey = "yes, but", time.Now() })
		}, waits, "S-Left S-Left 'yes'", "person_typing draft"},

		{"a dialog swallows the paste", oldRelease, func(s *scene) {
			s.once("'yes'", s.requestApproval)
			s.after(5*time.Second, func() { s.dialog = false })
		}, "sent", "S-Left S-Left 'yes' 'yes' ' ' Enter M-Down M-Down", "dialog"},
		{"a slow mark", oldRelease, func(s *scene) { s.slowMark(600*time.Millisecond, func() {}) },
			"sent", "S-Left S-Left 'yes' ' ' Enter M-Down M-Down", ""},
		{"a dialog outlasts the hold", oldRelease, func(s *scene) {
			s.slowMark(2*time.Second, s.requestApproval)
			s.after(5*time.Second, func() { s.dialog = false })
		}, "sent", "S-Left S-Left 'yes' ' ' ' ' Enter M-Down M-Down", "dialog"},

		{"skipped at the keyboard", oldRelease, func(s *scene) { s.pending = slices.Delete(s.pending, 1, 2) }, "off_screen", "S-Left S-Left M-Down M-Down", ""},
		{"cleared by the turn's end", newRelease, func(s *scene) { s.pending = nil }, "off_screen", "", ""},
		{"the turn ends under our paste", newRelease, func(s *scene) {
			s.slowMark(0, func() { s.pending, s.open, s.mainDraft = nil, false, "yes" })
		}, "off_screen", "S-Left S-Left 'yes'", ""},
		{"a remapped key", oldRelease, func(s *scene) { s.keys.Skip = "f8" }, "remapped_keys", "S-Left M-Down", ""},
		{"two lines", oldRelease, func(s *scene) { s.Text = "a\nb" }, "not_one_row", "", ""},
		{"the paste's end marker", oldRelease, func(s *scene) { s.Text = "a\x1b[201~\r1" }, "not_one_row", "", ""},
		{"a paste that comes out wrong", oldRelease, func(s *scene) { s.once("'yes'", func() { s.pending[1].draft = " " }) },
			"garbled", "S-Left S-Left 'yes' M-Down M-Down", ""},
		{"a Codex that hangs", oldRelease, func(s *scene) { s.lag = 30 * time.Second }, "unresponsive", "S-Left", ""},
		{"a refused mark", oldRelease, func(s *scene) { s.Mark = func(context.Context) error { return errors.New("settled") } },
			"marking the answer as sent: settled", "S-Left S-Left 'yes' M-Down M-Down", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene(t, tt.version)
				s.do(func() { tt.arrange(s) })
				got := []string{s.deliver(20 * time.Second), strings.Join(s.sent, " "), strings.Join(s.notes, " ")}
				if want := []string{tt.outcome, tt.sent, tt.note}; !slices.Equal(got, want) {
					t.Errorf("outcome, inputs and notes:\n got %q\nwant %q", got, want)
				}
			})
		})
	}
}

func TestAPasteLeftByAnEarlierDeliveryIsFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, newRelease)
		s.slowMark(2*time.Second, func() {})
		if got := s.deliver(time.Second); got == "sent" || s.pending[1].draft != "yes" {
			t.Fatalf("the first delivery ended %q, with the draft %q", got, s.pending[1].draft)
		}
		if got := s.deliver(time.Minute); got != "sent" || s.tmux.Memo != "" || s.open {
			t.Errorf("the second ended %q, after %v", got, s.sent)
		}
	})
}

func TestAMarkedAnswerIsSubmittedOnlyFromItsOwnPaste(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*scene)
		submitted bool
	}{
		"still in the field":    {func(*scene) {}, true},
		"the key had gone":      {func(s *scene) { s.pending = slices.Delete(s.pending, 1, 2) }, false},
		"deleted by the person": {func(s *scene) { s.pending[1].draft = "" }, false},
		"edited by the person":  {func(s *scene) { s.pending[1].draft = "yes, but" }, false},
		"typed by the person":   {func(s *scene) { s.tmux.Memo = "" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newScene(t, oldRelease)
				s.slowMark(2*time.Second, func() {})
				s.deliver(time.Second)
				s.do(func() { c.meanwhile(s) })
				s.Resume, s.Mark, s.Unmark, s.sent = true, nil, nil, nil
				p, _ := codexui.ProfileFor(s.Version)
				err := deliver(t.Context(), s.Delivery, p, s.fakeCodex)
				time.Sleep(time.Minute)
				s.do(func() {
					if (err == nil) != c.submitted || slices.Equal(s.received, []string{"B yes"}) != c.submitted || slices.Contains(s.sent, "'yes'") {
						t.Errorf("after %v, with error %v, the model got %q", s.sent, err, s.received)
					}
				})
			})
		})
	}
}

// Whenever dialogs come and go, and however slow Codex and the mark are, no key
// reaches a dialog and the model gets the answer at most once.
func TestRacesWithDialogs(t *testing.T) {
	const rounds = 100
	sent := 0
	for seed := range uint64(rounds) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			upTo := func(ms int) time.Duration { return time.Duration(random.IntN(ms)) * time.Millisecond }
			s := newScene(t, []string{oldRelease, newRelease}[seed%2])
			s.Question.Index, s.lag = random.IntN(3), upTo(450)
			s.slowMark(upTo(1500), func() {})
			for at := upTo(1500); at < 8*time.Second; at += upTo(3000) {
				s.after(at, s.requestApproval)
				at += upTo(2500)
				s.after(at, func() { s.dialog = false })
			}
			s.after(20*time.Second, func() { s.dialog = false })
			if s.deliver(time.Minute) == "sent" {
				sent++
			}
		})
	}
	if sent != rounds {
		t.Errorf("%d of %d were sent", sent, rounds)
	}
}

func TestNoKeysWithoutAProfileOrAPane(t *testing.T) {
	k := New(func() []string { return []string{t.TempDir() + "/no-server"} })
	for version, want := range map[string]question.Note{"0.175.0": unverified, oldRelease: noTmux} {
		s := newScene(t, version)
		s.PID = os.Getpid()
		for _, err := range []error{k.Reach(t.Context(), s.PID, version), k.Deliver(t.Context(), s.Delivery)} {
			if noKeys, ok := errors.AsType[*NoKeysError](err); !ok || noKeys.Note != want {
				t.Errorf("%s: got %v, want %s", version, err, want.Text)
			}
		}
	}
}

func TestOneDeliveryAtATimeInAPane(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := New(nil)
		take := func(pid int) (func(), error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			return k.take(ctx, pid)
		}
		release, _ := take(1)
		if _, err := take(2); err != nil {
			t.Errorf("another pane is held up: %v", err)
		}
		if _, err := take(1); err == nil {
			t.Error("one pane was taken twice")
		}
		time.AfterFunc(time.Second, release)
		if _, err := take(1); err != nil {
			t.Errorf("the pane stays taken: %v", err)
		}
	})
}
