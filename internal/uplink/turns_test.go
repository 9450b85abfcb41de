package uplink_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/question"
)

func (m *machineNode) finish(key string) string {
	turn := inboxtest.Turn(key, "Done with "+key)
	m.Roster.Set(turn.Agent, 42, question.AgentIdle, time.Time{})
	id := m.MustRaise(turn)[0].ID
	synctest.Wait()
	return id
}

func (h *hubNode) agents() (names string) {
	for _, e := range h.Roster.List() {
		names += fmt.Sprintf("%s %s %d;", e.Machine, e.State, e.PID)
	}
	return names
}

func TestTurnsAndAgentsGoOnlyToAHubThatWasNamedForThem(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		desk := h.enrol("desk", question.KindTurn)
		kept, shared := laptop.finish("1"), desk.finish("1")
		if _, err := h.Get(t.Context(), kept); err == nil || h.agents() != "desk idle 0;" {
			t.Fatalf("the hub has the laptop's turn (%v), and lists %q", err, h.agents())
		}
		h.MustAnswer(shared, question.Reply{Text: "go on"})
		synctest.Wait()
		desk.Expect(shared, question.Answered)
		desk.wire.set(cut)
		if pass(catchUp); h.agents() != "" {
			t.Errorf("a machine that is away still has %q", h.agents())
		}
	})
}

func TestAReplyToAnOvertakenTurnIsHandedBack(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, _ *machineNode) {
		desk := h.enrol("desk", question.KindTurn)
		dismissed := desk.finish("0")
		h.MustAnswer(dismissed, question.Reply{Skip: true})
		synctest.Wait()
		if r, _ := h.Get(t.Context(), dismissed); !r.Erased || r.Proposal.Lost {
			t.Errorf("a dismissed turn: %+v", r)
		}
		first := desk.finish("1")
		desk.wire.set(stalled)
		pass(catchUp)
		h.MustAnswer(first, question.Reply{Text: "drop 0042"})
		desk.finish("2")
		desk.wire.set(working)
		pass(catchUp)
		r, _ := h.Get(t.Context(), first)
		if note, overruled := r.Overruled(); !r.Erased || !overruled || !strings.Contains(note.Text, "drop 0042") || !r.Proposal.Lost {
			t.Errorf("the hub has %+v", r)
		}
	})
}

func TestAHubThatMissedManyTurnsShowsOnlyTheLast(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, _ *machineNode) {
		desk := h.enrol("desk", question.KindTurn)
		last := desk.finish("first")
		desk.wire.set(cut)
		for i := range 520 {
			last = desk.finish(fmt.Sprint(i))
		}
		desk.wire.set(working)
		pass(catchUp)
		if all, err := h.Select(t.Context(), inbox.Query{Turns: true}); err != nil || len(all) != 1 || all[0].ID != last {
			t.Errorf("the hub lists %d: %v", len(all), err)
		}
	})
}

func TestAPrivateRouteReachesTheHubWithItsQuestions(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		id := laptop.ask("colour")
		if h.MustGet(id).NoChat {
			t.Fatal("every question is kept out of chat")
		}
		laptop.restart(func() { laptop.private = "/src/api" })
		if pass(catchUp); !h.MustGet(id).NoChat {
			t.Error("a route that was added does not hold for what already waits")
		}
	})
}

func TestForgettingReachesTheHub(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		id := laptop.ask("hunter2")
		h.MustAnswer(id, question.Reply{Text: "hunter2"})
		synctest.Wait()
		laptop.MustReport(question.Report{ID: id, State: question.Delivered})
		must(t, laptop.Forget(t.Context(), id))
		synctest.Wait()
		if r, _ := h.Get(t.Context(), id); !r.Forgotten() || r.Question.Question != "" || r.Answer != nil || r.Proposal != nil || r.Copy.Given != nil {
			t.Errorf("the hub has %+v", r)
		}
	})
}

func TestTheHubLearnsThatThePersonHasLeftOrMuted(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, _ *machineNode) {
		desk := h.enrol("desk", question.KindTurn)
		desk.Presence.Configure(config.Notify{Idle: config.Duration{Duration: time.Minute}})
		desk.Presence.Input()
		desk.finish("1")
		before := h.Presence.Known("desk")
		must(t, desk.Presence.Mute(t.Context(), time.Hour))
		pass(time.Minute)
		if before != presence.Here || h.Presence.Known("desk") != presence.Idle || h.Presence.Known("laptop") != presence.Here {
			t.Errorf("the desk was %s and is %s", before, h.Presence.Known("desk"))
		}
		if h.Presence.QuietUntil("desk").IsZero() || !h.Presence.QuietUntil("laptop").IsZero() {
			t.Error("the mute is not the desk's alone")
		}
	})
}

func TestAnAnswerGivenAtTheHubInTimeOutlastsASleep(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		raise := func(key string) string {
			ask := inboxtest.Ask(key, "Colour?")
			ask.Timeout = new(question.Duration(time.Hour))
			defer synctest.Wait()
			return laptop.MustRaise(ask)[0].ID
		}
		early, late := raise("early"), raise("late")
		laptop.CatchUp = func(context.Context) { time.Sleep(time.Second) } // the uplink connects meanwhile
		laptop.restart(func() {
			h.MustAnswer(early, blue)
			pass(8 * time.Hour)
			h.MustAnswer(late, blue)
		})
		pass(catchUp)
		laptop.Expect(early, question.Answered)
		if q := h.Expect(late, question.Expired); !q.Proposal.Lost {
			t.Errorf("the late answer: %+v", q.Proposal)
		}
	})
}

func TestANameIsEnrolledOnceInAnyCase(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, _ *machineNode) {
		for _, name := range []string{"LAPTOP", "ｌａｐｔｏｐ", "Hub"} {
			if _, err := h.serving.Load().Add(t.Context(), name); question.ReasonOf(err) != question.Invalid {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func TestCatchingUpWaitsForASlowLink(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		id := laptop.ask("colour")
		laptop.wire.set(cut)
		pass(catchUp)
		h.MustAnswer(id, blue)
		laptop.restart(func() {
			laptop.wire.edit = func(in any) any { time.Sleep(2 * time.Second); return in }
			laptop.wire.set(working)
		})
		laptop.uplink.CatchUp(t.Context())
		laptop.Expect(id, question.Answered)
	})
}
