package crash_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
	"github.com/beckon/beckon/e2e/internal/standin/slack"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/question"
)

var seed = flag.Uint64("seed", 1, "the crash test's seed")

// TestCrashes kills a hub and a machine at random moments while answers race,
// and judges only by what the askers, the command line and the chats saw.
func TestCrashes(t *testing.T) {
	t.Parallel()
	r := newRun(t)
	kills, _ := strconv.Atoi(cmp.Or(os.Getenv("BECKON_TEST_KILLS"), "12"))
	for range kills {
		r.round()
	}
	r.finish()

	var sound *story
	heard, cards := map[string]int{}, 0
	for _, a := range r.asks {
		cards += len(a.cards)
		if len(a.heard) > 0 {
			heard[a.heard[0][strings.LastIndex(a.heard[0], " ")+1:]]++
		}
		if !a.killed && len(a.cards) > 0 {
			sound = &a.story
		}
	}
	t.Logf("seed %d: %d kills, %d questions, %d cards (%d Telegram twins settled only by a click); answers heard from %v", *seed, kills, len(r.asks), cards, r.twins, heard)
	if sound == nil {
		t.Fatal("no question was both delivered and shown in a chat")
	}
	for kind, plant := range plants {
		spoilt := *sound
		plant(&spoilt)
		if !slices.ContainsFunc(spoilt.faults(), func(fault string) bool { return strings.HasPrefix(fault, kind) }) {
			t.Errorf("the checker misses a planted fault: %s", kind)
		}
	}
}

type run struct {
	t      *testing.T
	random *rand.Rand
	hub    *rig.Hub
	laptop *rig.Machine
	chats  []standin.Chat
	asks   []*ask
	twins  int
}

type ask struct {
	story
	at      *rig.Machine
	asker   *rig.Process
	answers map[*rig.Process]string // from the command line at its own machine
}

func (a *ask) option(from string) string { return a.name + " from " + from }

func (a *ask) waiting() bool {
	select {
	case <-a.asker.Done():
		return false
	default:
		return true
	}
}

func newRun(t *testing.T) *run {
	r := &run{t: t, random: rand.New(rand.NewPCG(*seed, 0)), chats: []standin.Chat{feishu.New(t), slack.New(t), telegram.New(t)}}
	config := "[notify]\nremind = []\n"
	for _, chat := range r.chats {
		chat.Room().ForgiveRates()
		config += standin.Config(chat, standin.Settings{})
	}
	r.hub = rig.NewHub(t, config)
	r.laptop = r.hub.Enrol("laptop")
	return r
}

func (r *run) chance(percent int) bool { return r.random.IntN(100) < percent }

// moment lets up to the given time pass. It is the dice, not a wait for anything.
func (r *run) moment(limit time.Duration) { <-time.After(time.Duration(r.random.Int64N(int64(limit)))) }

func (r *run) round() {
	switch chat := r.chats[r.random.IntN(len(r.chats))]; r.random.IntN(8) {
	case 0:
		chat.Drop()
	case 1:
		chat.Room().FailNext(standin.TryAgain)
	case 2:
		chat.Room().FailNext(standin.NoResponse)
	case 3:
		r.hub.Proxy.Cut()
	}
	r.moment(1500 * time.Millisecond) // chats send about a card a second
	r.list()
	r.start()
	for _, a := range r.asks {
		if a.waiting() && len(a.ids) > 0 && r.chance(40) {
			r.race(a)
		}
	}
	r.moment(time.Duration(1+r.random.IntN(40)) * time.Millisecond)
	if r.chance(50) {
		r.hub.Kill()
		r.moment(50 * time.Millisecond)
		r.hub.Serve()
	} else {
		r.laptop.Daemon.Kill()
		r.moment(50 * time.Millisecond)
		r.laptop.Serve()
	}
}

var answerers = []string{"desk", "hub", "feishu", "slack", "telegram"}

func (r *run) start() {
	a := &ask{story: story{name: fmt.Sprintf("Q%04d", len(r.asks))}, at: r.laptop, answers: map[*rig.Process]string{}}
	if r.chance(40) {
		a.at = r.hub.Machine
	}
	args := []string{"ask", a.name + "?"}
	for _, from := range answerers {
		args = append(args, "-o", a.option(from))
	}
	a.asker = a.at.Start(args...)
	r.asks = append(r.asks, a)
}

// list notes the ids under which the command line shows each question.
func (r *run) list() {
	for _, m := range []*rig.Machine{r.hub.Machine, r.laptop} {
		var open []question.Question
		if err := json.Unmarshal([]byte(m.Run("list", "--json")), &open); err != nil {
			r.t.Fatal(err)
		}
		for _, q := range open {
			a := r.asks[slices.IndexFunc(r.asks, func(a *ask) bool { return a.name+"?" == q.Question })]
			if !slices.Contains(a.ids, q.ID) {
				a.ids = append(a.ids, q.ID)
			}
		}
	}
}

// race has several people answer at once, each with an option of their own.
func (r *run) race(a *ask) {
	if r.chance(30) {
		r.answerAtDesk(a)
	}
	if a.at == r.laptop && r.chance(30) {
		a.given = append(a.given, a.option("hub"))
		r.hub.Start("answer", a.ids[0], a.option("hub"))
	}
	for _, i := range r.random.Perm(len(r.chats)) {
		chat := r.chats[i]
		if cards := liveCards(chat, a); len(cards) > 0 && r.chance(50) {
			a.given = append(a.given, a.option(chat.Name()))
			chat.Choose(standin.Owner, cards[r.random.IntN(len(cards))], a.option(chat.Name()))
		}
	}
	if r.chance(10) {
		r.moment(5 * time.Millisecond)
		a.asker.Kill()
		a.killed = true
	}
}

func (r *run) answerAtDesk(a *ask) {
	text := fmt.Sprintf("%s, try %d, from desk", a.name, len(a.given))
	a.given = append(a.given, text)
	a.answers[a.at.Start("answer", a.ids[0], text)] = text
}

func liveCards(chat standin.Chat, a *ask) []standin.Message {
	return slices.DeleteFunc(chat.Room().Messages(a.name+"?"), func(m standin.Message) bool { return len(m.Options) == 0 })
}

// finish answers what is left, and waits for every story to be sound.
func (r *run) finish() {
	rig.Eventually(r.t, func() error {
		r.list()
		if i := slices.IndexFunc(r.asks, func(a *ask) bool { return a.waiting() && len(a.ids) == 0 }); i >= 0 {
			return fmt.Errorf("%s: %s is waited for, but not listed", lost, r.asks[i].name)
		}
		return nil
	})
	// An asker that found the daemon down was told so, and asked nothing.
	r.asks = slices.DeleteFunc(r.asks, func(a *ask) bool {
		return len(a.ids) == 0 && strings.Contains(a.asker.Wait().Stderr, "cannot reach")
	})
	for _, a := range r.asks {
		if a.waiting() {
			r.answerAtDesk(a)
		}
		for process, text := range a.answers {
			if process.Wait().Status == 0 {
				a.accepted = append(a.accepted, text)
			}
		}
		result := a.asker.Wait()
		a.status, a.heard = result.Status, strings.FieldsFunc(result.Stdout, func(r rune) bool { return r == '\n' })
	}
	r.settleTwins()
	rig.Eventually(r.t, func() (err error) {
		for _, a := range r.asks {
			a.cards = r.cardsOf(a)
			for _, fault := range a.faults() {
				err = errors.Join(err, errors.New(fault))
			}
		}
		return err
	})
}

func (r *run) cardsOf(a *ask) (cards []card) {
	for _, chat := range r.chats {
		for _, m := range chat.Room().Messages(a.name + "?") {
			cards = append(cards, card{chat.Name(), m.Live(), m.Text})
		}
	}
	return cards
}

// settleTwins clicks the Telegram cards that are still live once that chat has
// gone quiet. Telegram tells a bot nothing of a message whose response was
// lost, until somebody touches it.
func (r *run) settleTwins() {
	const quiet = 4 * time.Second // several times its pace
	chat, before, changed := r.chats[2], "", time.Now()
	rig.Eventually(r.t, func() error {
		if waiting := r.hub.Questions(question.Open, question.Answered); len(waiting) > 0 {
			changed = time.Now()
			return fmt.Errorf("%s: %s is still %s, though its asker has ended", stale, waiting[0].Question, waiting[0].State)
		}
		if now := chat.Room().String(); now != before {
			before, changed = now, time.Now()
		}
		if time.Since(changed) < quiet {
			return errors.New("telegram is not quiet yet")
		}
		return nil
	})
	for _, a := range r.asks {
		for _, twin := range liveCards(chat, a) {
			r.twins++
			chat.Choose(standin.Owner, twin, a.option(chat.Name()))
		}
	}
}
