package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
	"github.com/beckon/beckon/internal/agent/codex/terminal"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

const (
	// drawTime is how long after a tool's call its dialog is up, and the hook has told of it.
	drawTime = 1500 * time.Millisecond
	// The pauses between looks at the screen grow with the time that a tool has been running.
	shortestLook, longestLook = time.Second, 5 * time.Second
)

// screenWatch looks for dialogs on the screen of a Codex that runs alone. Its
// record shows only that a tool has been called, whether that runs or waits.
type screenWatch struct {
	noPane bool
	at     time.Time // when the last look began
	dialog bool      // what it showed
	clear  time.Time // when a look last showed no dialog
}

// lookForDialog looks at the screen if a look is due. It does so only while a tool's call is open or a dialog is.
func (t *thread) lookForDialog(ctx context.Context, announced bool) {
	turn, w := t.history.turn, &t.screen
	calling := t.running() && turn.tools > 0 && turn.input == nil
	if w.dialog = false; w.noPane || !t.onScreen() || !calling && !announced {
		return
	}
	next := func() time.Time {
		return latest(turn.called.Add(drawTime), w.at.Add(min(max(time.Since(turn.called)/10, shortestLook), longestLook)))
	}
	if t.due(next()) {
		w.at = time.Now()
		screen, err := t.Keyboard.Look(ctx, t.host.ID.PID, t.version, nil)
		if w.dialog, w.noPane = screen.Dialog, errors.Is(err, terminal.ErrNoPane); err == nil && !w.dialog {
			w.clear = w.at
		}
		t.due(next())
	}
}

// settleDialogs ends the announcements whose dialogs have gone.
func (t *thread) settleDialogs(ctx context.Context) error {
	open := t.asks.of(dialog)
	t.lookForDialog(ctx, slices.ContainsFunc(open, func(a ask) bool { return a.memo().Item == "" }))
	for i, a := range open {
		if err := t.asks.report(ctx, a.reports(t.judgeDialog(a, open[i+1:]))...); err != nil {
			return err
		}
	}
	return nil
}

func (t *thread) judgeDialog(a ask, newer []ask) source.Outcome {
	asked, m := a[0].AskedAt, a.memo()
	switch result := t.history.results[m.Item]; {
	case result != nil:
		return judgeInput(a, result.Output)
	case t.host == nil || t.shared() || asked.Before(t.since()):
		return source.Ended(sessionEnded)
	case m.Item != "":
		if input := t.history.turn.input; input == nil || input.Item != m.Item || !t.running() {
			return source.Ended(turnEnded)
		}
	case a[0].Detail == "" && len(newer) > 0:
		return source.Ended(toldBetter)
	case t.history.turn.itemDone.After(asked) || t.history.ended.After(asked) || t.screen.clear.After(asked.Add(drawTime)):
		return source.Elsewhere()
	}
	return source.Outcome{}
}

// announceDialog tells of a dialog that only the terminal can answer, unless the hook has.
func (t *thread) announceDialog(ctx context.Context) error {
	turn := t.history.turn
	switch {
	case !t.onScreen():
	case turn.input != nil && t.running():
		// Outside Plan mode the call fails at once, and no dialog opens.
		var call struct{ Questions []appserver.Question }
		if t.due(turn.called.Add(settleTime)) && json.Unmarshal([]byte(turn.input.Arguments), &call) == nil {
			a := question.Ask{Key: turn.input.Item, Prompts: inputPrompts(call.Questions), Context: t.history.said, Announce: true, Note: runsAlone}
			t.awaitResults()
			return t.raise(ctx, a, memo{Turn: turn.id, Item: turn.input.Item})
		}
	case t.screen.dialog && len(t.asks.of(dialog)) == 0:
		return t.announce(ctx, question.Prompt{Header: "Dialog", Question: "Codex is waiting for an approval in its terminal."})
	}
	return nil
}

func (t *thread) announce(ctx context.Context, p question.Prompt) error {
	a := announcement(p, runsAlone)
	a.Key, a.Context = fmt.Sprint("dialog ", time.Now().UnixNano()), t.history.said
	return t.raise(ctx, a, memo{})
}

func announcement(p question.Prompt, why question.Note) question.Ask {
	return question.Ask{Kind: question.KindApproval, Prompts: []question.Prompt{source.Fit(p)}, Announce: true, Note: why}
}
