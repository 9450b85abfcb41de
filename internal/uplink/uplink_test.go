package uplink_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// catchUp is longer than a dead connection can go unnoticed.
const catchUp = 90 * time.Second

var red, blue = question.Reply{Options: []int{0}, By: "cli"}, question.Reply{Options: []int{1}, By: "feishu:ou_1"}

func withHub(t *testing.T, test func(t *testing.T, h *hubNode, laptop *machineNode)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		h := newHub(t)
		test(t, h, h.enrol("laptop"))
	})
}

func (m *machineNode) ask(key string) string {
	id := m.MustRaise(inboxtest.Ask(key, key+"?"))[0].ID
	synctest.Wait()
	return id
}

func wantNote(t *testing.T, q question.Question, code string) {
	t.Helper()
	if q.Note.Code != code {
		t.Fatalf("note = %+v, want the code %q", q.Note, code)
	}
}

func TestAnAnswerGoesDownAndItsReceiptComesBack(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		id := laptop.ask("colour")
		if q := h.Expect(id, question.Open); q.Agent.Machine != "laptop" {
			t.Errorf("the hub calls the machine %q, which is its own claim", q.Agent.Machine)
		}
		wantNote(t, h.MustAnswer(id, blue), "proposed")
		synctest.Wait()
		if q := laptop.Expect(id, question.Answered); q.Answer.By != blue.By {
			t.Errorf("answer = %+v", q.Answer)
		}
		laptop.MustReport(question.Report{ID: id, State: question.Delivered})
		synctest.Wait()
		wantNote(t, h.Expect(id, question.Delivered), "")
	})
}

func TestAProposalWaitsForItsMachineAndMayLose(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		won, lost := laptop.ask("won"), laptop.ask("lost")
		laptop.wire.set(stalled)
		pass(catchUp)
		wantNote(t, h.Expect(won, question.Open), "machine_away")
		h.MustAnswer(won, blue)
		h.MustAnswer(lost, blue)
		if _, err := h.Answer(t.Context(), won, red); question.ReasonOf(err) != question.Closed || !strings.Contains(err.Error(), "Blue") {
			t.Errorf("a second answer got %v, want to be told of the first", err)
		}
		laptop.MustAnswer(lost, red)
		laptop.MustReport(question.Report{ID: lost, State: question.Delivered})
		h.restart(func() { pass(10 * inboxtest.AskTimeout) })
		laptop.wire.set(working)
		pass(catchUp)
		laptop.Expect(won, question.Answered)
		wantNote(t, h.Expect(lost, question.Delivered), "proposal_lost")
		h.agrees(laptop)
	})
}

func TestAProposalThatIsTooLateIsNamedBesideTheOwnersNote(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		id := laptop.ask("colour")
		laptop.wire.set(stalled)
		pass(catchUp)
		h.MustAnswer(id, blue)
		laptop.MustReport(question.Report{ID: id, State: question.Expired, Note: question.Note{Code: "late", Text: "Nobody answered"}})
		laptop.wire.set(working)
		pass(catchUp)
		if note := h.Expect(id, question.Expired).Note.Text; !strings.HasPrefix(note, "Nobody answered. Too late to count") {
			t.Errorf("note = %q", note)
		}
	})
}

func TestAnOldRefusalIsNotShownOnTheAnswerThatWon(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		id := laptop.ask("colour")
		laptop.wire.set(stalled)
		pass(catchUp)
		h.MustAnswer(id, question.Reply{Text: "mauve", Key: "first"})
		must(t, h.Reject(t.Context(), "laptop", id, "first", "not that"))
		laptop.MustAnswer(id, red)
		laptop.MustReport(question.Report{ID: id, State: question.Delivered})
		laptop.wire.set(working)
		pass(catchUp)
		wantNote(t, h.Expect(id, question.Delivered), "")
	})
}

func TestARestartOfTheHubChangesNoCopy(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		laptop.ask("colour")
		rev := h.Rev()
		h.restart(func() { pass(time.Hour) })
		if pass(time.Hour); h.Rev() != rev || !h.serving.Load().List()[0].Connected {
			t.Errorf("the revision went from %d to %d; machines: %+v", rev, h.Rev(), h.serving.Load().List())
		}
	})
}

func TestKindsAreEnforcedBothWays(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		approval := inboxtest.Ask("before", "Run it?")
		approval.Kind, approval.Prompts[0].Detail = question.KindApproval, "make"
		before := laptop.MustRaise(approval)[0].ID
		synctest.Wait()
		laptop.restart(func() {
			laptop.kinds = []question.Kind{question.KindQuestion}
			h.MustAnswer(before, question.Reply{Options: []int{question.Allow}, SawAll: true})
			// This hub is never told that the approval is no longer shared, and goes on proposing.
			laptop.wire.edit = func(in any) any {
				if news, ok := in.(wire.Publication); ok {
					news.Unknown = nil
					return news
				}
				return in
			}
		})
		approval.Key = "after"
		after := laptop.MustRaise(approval)[0].ID
		synctest.Wait()
		laptop.Expect(before, question.Open)
		wantNote(t, h.Expect(before, question.Open), "proposal_refused")
		if _, err := h.Get(t.Context(), after); question.ReasonOf(err) != question.NotFound {
			t.Errorf("an approval left the machine: %v", err)
		}
		laptop.restart(func() { laptop.wire.edit = nil })
		synctest.Wait()
		wantNote(t, h.Expect(before, question.Withdrawn), "disowned")
	})
}

func TestRemovingAMachineEndsItsConnectionAndSettlesItsQuestions(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		open, answered := laptop.ask("open"), laptop.ask("answered")
		laptop.MustAnswer(answered, red)
		synctest.Wait()
		must(t, h.serving.Load().Remove(t.Context(), "laptop"))
		pass(time.Second)
		wantNote(t, h.Expect(open, question.Withdrawn), "machine_removed")
		h.Expect(answered, question.Unconfirmed)
		laptop.Expect(open, question.Open)
		if link := laptop.uplink.Health().Links[0]; link.OK || !strings.Contains(link.Detail, "token") {
			t.Errorf("link = %+v", link)
		}
	})
}

func TestTheHubRefusesWhatIsNotAMachinesToPublish(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		theirs, own := laptop.MustGet(laptop.ask("colour")), h.MustRaise(inboxtest.Ask("own", "Own?"))[0]
		intoTheirAsk, impossible := theirs, theirs
		intoTheirAsk.ID = "aaaaaaaaaa"
		impossible.ID, impossible.Ask, impossible.Answer = "bbbbbbbbbb", "bbbbbbbbbb", &question.Answer{Options: []int{7}}
		rev := h.Rev()
		refused, err := h.Publish(t.Context(), "other", 0, []question.Question{theirs, own, intoTheirAsk, impossible})
		if must(t, err); len(refused) != 4 || h.Rev() != rev {
			t.Errorf("refused only %v", refused)
		}
	})
}

func TestAWrongClockIsCorrected(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		const slow = -9 * time.Hour
		laptop.restart(func() {
			laptop.wire.edit = func(in any) any {
				switch message := in.(type) {
				case wire.Hello:
					message.Now = message.Now.Add(slow)
					return message
				case wire.Publication:
					for i, q := range message.Questions {
						message.Questions[i].AskedAt = q.AskedAt.Add(slow)
					}
				}
				return in
			}
		})
		if q := h.MustGet(laptop.ask("colour")); time.Since(q.AskedAt) != 0 {
			t.Errorf("asked just now, but at %v on the hub", q.AskedAt)
		}
	})
}

func TestAnotherProtocolIsRefusedInWords(t *testing.T) {
	withHub(t, func(t *testing.T, _ *hubNode, laptop *machineNode) {
		laptop.restart(func() {
			laptop.wire.edit = func(any) any { return wire.Hello{Protocol: wire.Protocol + 1, Version: "9.0"} }
		})
		synctest.Wait()
		if link := laptop.uplink.Health().Links[0]; link.OK || !strings.Contains(link.Detail, "upgrade the older one") {
			t.Errorf("link = %+v", link)
		}
	})
}

func TestAwayOnAMachineCountsForThatMachine(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		must(t, laptop.Presence.SetAway(t.Context(), "", true, 0))
		if synctest.Wait(); !h.Presence.SaidAway("laptop") || h.Presence.SaidAway("hub") {
			t.Errorf("away from the laptop: %v; from the hub: %v", h.Presence.SaidAway("laptop"), h.Presence.SaidAway("hub"))
		}
	})
}

func TestARunawayIsLimitedAndOfferedAgain(t *testing.T) {
	withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
		var first string
		for i := range 80 {
			ask := inboxtest.Ask("k", slices.Repeat([]string{"Again?"}, 25)...)
			ask.Agent.Session = fmt.Sprint(i)
			first = laptop.MustRaise(ask)[0].ID
		}
		over := laptop.ask("over")
		if link := laptop.uplink.Health().Links[0]; link.OK || !strings.Contains(link.Detail, "2,000") {
			t.Errorf("link = %+v, want it to name the limit", link)
		}
		h.Expect(h.enrol("other").ask("colour"), question.Open)
		laptop.MustReport(question.Report{ID: first, State: question.Withdrawn})
		synctest.Wait()
		h.Expect(over, question.Open)
	})
}

var seeds = flag.Uint64("seeds", 4, "how many seeds TestChaos tries")

// Through random restarts, restored backups, broken networks and racing
// answers, an agent hears at most one answer, its own, and all views end alike.
func TestChaos(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			withHub(t, func(t *testing.T, h *hubNode, laptop *machineNode) {
				c := chaos{t, rand.New(rand.NewPCG(seed, 0)), h, []*machineNode{laptop, h.enrol("server")}, map[string][]string{}, nil}
				c.run()
			})
		})
	}
}

type chaos struct {
	t        *testing.T
	random   *rand.Rand
	hub      *hubNode
	machines []*machineNode
	heard    map[string][]string // the agents' own record, which no backup undoes
	asked    []string
}

func (c *chaos) run() {
	nodes := []*node{&c.hub.node, &c.machines[0].node, &c.machines[1].node}
	for _, n := range nodes {
		n.backUp()
		n.undone = map[string]bool{}
	}
	for step := range 150 {
		m, n := c.machines[c.random.IntN(2)], nodes[c.random.IntN(3)]
		switch roll := c.random.IntN(100); {
		case roll < 20 || len(c.asked) == 0:
			c.asked = append(c.asked, m.MustRaise(inboxtest.Ask(fmt.Sprint(step), "The same words?"))[0].ID)
		case roll < 50:
			id := c.asked[max(len(c.asked)-1-c.random.IntN(5), 0)]
			for _, n := range nodes[c.random.IntN(2):] {
				_, _ = n.Answer(c.t.Context(), id, question.Reply{Text: fmt.Sprint(id, " ", step), By: n.Path}) // most lose
			}
		case roll < 62:
			c.deliver(m)
		case roll < 74:
			m.wire.set(condition(c.random.IntN(2) * c.random.IntN(int(conditionsEnd))))
		case roll < 80:
			n.backUp()
		case roll < 84:
			n.restore()
			for id := range c.heard {
				n.undone[id] = true
			}
		default:
			pass(time.Duration(c.random.IntN(40_000)) * time.Millisecond)
		}
	}
	for _, m := range c.machines {
		m.wire.set(working)
		pass(catchUp)
		c.deliver(m)
		synctest.Wait()
		c.hub.agrees(m)
	}
	for id, answers := range c.heard {
		if len(answers) != 1 || !strings.HasPrefix(answers[0], id) {
			c.t.Errorf("question %s heard %q", id, answers)
		}
	}
	if len(c.heard) == 0 {
		c.t.Error("no answer was delivered")
	}
}

// deliver is a source. It trusts its inbox, except where a restored backup has
// taken that back in time: there it reads its agent's record, as the real ones do.
func (c *chaos) deliver(m *machineNode) {
	answered, err := m.Select(c.t.Context(), inbox.Query{States: []question.State{question.Answered}})
	must(c.t, err)
	for _, r := range answered {
		if m.undone[r.ID] && c.heard[r.ID] != nil {
			m.MustReport(question.Report{ID: r.ID, State: question.Elsewhere})
			continue
		}
		c.heard[r.ID] = append(c.heard[r.ID], r.Answer.Custom)
		m.MustReport(question.Report{ID: r.ID, State: question.Delivered})
	}
}
