package terminal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/internal/tmux"
)

// fakeCodex stands in for Codex in its pane, under a fake clock, to reach the
// timings that the real one cannot be made to show. e2e/terminal has the real one.
type fakeCodex struct {
	mu   sync.Mutex
	keys codexui.KeyLabels
	tmux tmux.Snapshot

	pending   []*fakeQuestion
	current   int
	open      bool
	mainDraft string
	dialog    bool
	holdUntil time.Time

	lag     time.Duration // before it takes in a key or a paste
	inputs  []func()
	sendErr error              // reported after an input that went
	onInput func(input string) // called, with the lock held, as an input is sent

	sent     []string // every key and paste
	received []string // what the model got
	harm     []string
}

type fakeQuestion struct {
	codexui.Question
	draft string
	other bool // Other is selected
}

func (f *fakeCodex) do(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

// requestApproval shows a dialog as soon as no paste holds it back.
func (f *fakeCodex) requestApproval() {
	if wait := time.Until(f.holdUntil); wait > 0 {
		time.AfterFunc(wait, func() { f.do(f.requestApproval) })
		return
	}
	f.dialog = true
}

func (f *fakeCodex) input(name string, effect func()) {
	f.do(func() {
		f.sent = append(f.sent, name)
		if f.onInput != nil {
			f.onInput(name)
		}
		f.inputs = append(f.inputs, effect)
		time.AfterFunc(f.lag+time.Millisecond, func() {
			f.do(func() {
				next := f.inputs[0]
				f.inputs = f.inputs[1:]
				next()
			})
		})
	})
}

func (f *fakeCodex) Send(ctx context.Context, in tmux.Input, ok func(tmux.Snapshot) bool) (bool, error) {
	if s, err := f.Look(ctx); err != nil || !ok(s) {
		return false, err
	}
	if in.Key != "" {
		f.press(in.Key)
	} else {
		f.paste(in.Paste, in.Memo)
	}
	return true, f.sendErr
}

func (f *fakeCodex) paste(text, memo string) {
	f.do(func() { f.tmux.Memo = memo })
	f.input("'"+text+"'", func() {
		switch {
		case f.dialog:
			return
		case f.open:
			q := f.pending[f.current]
			q.draft, q.other = q.draft+text, true
		default:
			f.mainDraft += text
		}
		f.holdUntil = time.Now().Add(time.Second)
	})
}

func (f *fakeCodex) press(key tmux.Key) {
	f.input(string(key), func() {
		submits := key == tmux.Enter || key == tmux.Tab
		switch {
		case submits && (f.dialog || !f.open):
			f.harm = append(f.harm, string(key)+" outside the editor")
		case f.dialog:
		case submits:
			q := f.pending[f.current]
			f.received = append(f.received, q.Title+" "+strings.TrimSpace(q.draft))
			f.pending = slices.Delete(f.pending, f.current, f.current+1)
			if f.open = len(f.pending) > 0; f.current == len(f.pending) {
				f.current = 0
			}
		case key != tmux.ShiftLeft:
			f.open, f.current = f.open && f.current > 0, max(0, f.current-1)
		case !f.open:
			f.open = len(f.pending) > 0
		case f.current+1 < len(f.pending):
			f.current++
		default:
			f.harm = append(f.harm, "S-Left past the last question")
		}
	})
}

func (f *fakeCodex) Look(ctx context.Context) (tmux.Snapshot, error) {
	time.Sleep(time.Millisecond)
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.tmux
	rows := []string{"", "› Begin", "", "• Working (1s • esc to interrupt)", ""}
	cursor := func(before string) { s.CursorX, s.CursorY = ansi.StringWidth(before), len(rows) }
	switch {
	case f.dialog:
		s.CursorHidden, rows = true, append(rows, "› 1. Yes, proceed (y)", "", "  Press enter to confirm or esc to cancel")
	case f.open:
		rows = append(rows, "• Queued follow-up inputs", "")
		if len(f.pending) > 1 {
			rows = append(rows, fmt.Sprintf("  %d of %d", f.current+1, len(f.pending)))
		}
		q := f.pending[f.current]
		rows = append(rows, "  "+q.Title, "")
		prefix, placeholder := "  ", "Type your answer"
		if q.Options != nil {
			marks := map[bool]string{true: "›", false: " "}
			rows = append(rows, "  "+marks[!q.other]+" 1. "+q.Options[0])
			prefix, placeholder, s.CursorHidden = "  "+marks[q.other]+" 2. ", "Other", !q.other
		}
		cursor(prefix + q.draft)
		rows = append(rows, prefix+cmp.Or(q.draft, placeholder), "", f.footer())
	default:
		if n := len(f.pending); n > 0 {
			rows = append(rows, "• Queued follow-up inputs", fmt.Sprintf("  ? %d questions", n), "    shift+← to answer", "")
		}
		cursor("› " + f.mainDraft)
		rows = append(rows, "› "+cmp.Or(f.mainDraft, "Ask Codex to do anything"), "", "  model · ~/demo")
	}
	s.Text = strings.Join(rows, "\n")
	return s, ctx.Err()
}

func (f *fakeCodex) footer() string {
	back := " main prompt"
	if f.current > 0 {
		back = " prev question"
	}
	footer := "  enter submit   " + f.keys.Skip + " skip   " + f.keys.Back + back
	if f.current+1 < len(f.pending) {
		footer += "   shift+← next question"
	}
	return footer
}

func (f *fakeCodex) Forget(context.Context) error {
	f.do(func() { f.tmux.Memo = "" })
	return nil
}
