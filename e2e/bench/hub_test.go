package bench_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

const openPerMachine = 20

// BenchmarkHub times a click on a Feishu card until its machine has it, and
// then how long all machines take to catch up after kill -9 of the hub.
func BenchmarkHub(b *testing.B) {
	for _, machines := range []int{50, 500} {
		b.Run(fmt.Sprintf("machines=%d,open=%d", machines, machines*openPerMachine), func(b *testing.B) {
			chat := feishu.New(b)
			chat.Room().ForgiveRates() // a restart forgets its pace
			hub := rig.NewHub(b, "[notify]\nremind = []\n"+standin.Config(chat, standin.Settings{}))
			f := startFleet(b, hub, machines)
			f.awaitAll(machines)

			var clicks measure.Latencies
			clicked := map[string]bool{}
			floor := measure.SyncedWrite(b, hub.BeckonHome)
			for b.Loop() {
				card := nextCard(chat.Room(), clicked)
				start := time.Now()
				chat.Choose(standin.Owner, card, "SQLite")
				clicks = append(clicks, (<-f.proposed).Sub(start))
				floor.Sample()
			}
			clicks.Report(b, "click")
			b.ReportMetric(measure.ResidentMiB(b, hub.Daemon.Cmd.Process.Pid), "RSS-MiB")

			hub.Kill()
			shown := len(chat.Room().Messages())
			start := time.Now()
			hub.Serve()
			f.awaitAll(machines)
			b.ReportMetric(time.Since(start).Seconds(), "catch-up-s")
			b.ReportMetric(measure.ResidentMiB(b, hub.Daemon.Cmd.Process.Pid), "RSS-after-MiB")
			chat.Room().Await("more cards", func() bool { return len(chat.Room().Messages()) > shown+10 })
			b.ReportMetric(float64(repeatedCards(chat.Room())), "cards-resent")
			floor.Report()
		})
	}
}

func nextCard(room *standin.Room, clicked map[string]bool) (card standin.Message) {
	room.Await("a new card", func() bool {
		for _, card = range room.Messages() {
			if card.Live() && !clicked[card.ID] {
				return true
			}
		}
		return false
	})
	clicked[card.ID] = true
	return card
}

func repeatedCards(room *standin.Room) (repeats int) {
	seen := map[string]bool{}
	for _, card := range room.Messages() {
		_, rest, _ := strings.Cut(card.Text, "Question #")
		number, _, _ := strings.Cut(rest, "?")
		if seen[number] {
			repeats++
		}
		seen[number] = true
	}
	return repeats
}

// fleet is simulated machines: they speak the uplink's protocol, and have no inbox.
type fleet struct {
	b        *testing.B
	caughtUp chan struct{}
	proposed chan time.Time
}

func startFleet(b *testing.B, hub *rig.Hub, machines int) *fleet {
	f := &fleet{b, make(chan struct{}, 4*machines), make(chan time.Time, machines)}
	var running sync.WaitGroup
	b.Cleanup(running.Wait)
	for i := range machines {
		conn, err := wire.Connect(wire.Address{URL: hub.URL(), Token: hub.Token(fmt.Sprint("machine-", i))})
		check(b, err)
		questions := map[string]question.Question{}
		for n := range openPerMachine {
			prompt := database
			prompt.Question = fmt.Sprintf("Question #%d?", i*openPerMachine+n)
			asked, err := question.Ask{Agent: question.Agent{Kind: "codex", Session: fmt.Sprint(n), Dir: "/src/api"}, Key: "k", Prompts: []question.Prompt{prompt}}.Questions()
			check(b, err)
			q := asked[0]
			q.ID, q.Ask, q.Rev, q.AskedAt, q.UpdatedAt = strings.ToLower(rand.Text()[:10]), strings.ToLower(rand.Text()[:10]), 1, time.Now(), time.Now()
			questions[q.ID] = q
		}
		running.Go(func() {
			for ctx := b.Context(); ctx.Err() == nil; {
				_ = f.session(ctx, conn, questions) // it ends when the hub is killed
				select {
				case <-time.After(4 * time.Second): // a real uplink's longest pause
				case <-ctx.Done():
				}
			}
		})
	}
	return f
}

func (f *fleet) awaitAll(machines int) {
	for range machines {
		select {
		case <-f.caughtUp:
		case <-time.After(rig.Patience):
			f.b.Fatal("a machine has not caught up")
		}
	}
}

func (f *fleet) session(ctx context.Context, conn *wire.Conn, questions map[string]question.Question) error {
	var welcome wire.Welcome
	if err := conn.Call(ctx, http.MethodPost, "/v1/uplink/hello", wire.Hello{Protocol: wire.Protocol}, &welcome); err != nil {
		return err
	}
	var news []question.Question
	for _, q := range questions {
		news = append(news, q)
	}
	for after, first := int64(0), true; ; first = false {
		if len(news) > 0 {
			last := news[len(news)-1]
			publication := wire.Publication{Session: welcome.Session, Questions: news, Cursor: wire.Cursor{ID: last.ID, Rev: last.Rev, At: last.UpdatedAt}}
			if err := conn.Call(ctx, http.MethodPost, "/v1/uplink/questions", publication, nil); err != nil {
				return err
			}
		}
		if news = nil; first {
			f.caughtUp <- struct{}{}
		}
		var found wire.Proposals
		if err := conn.Call(ctx, http.MethodGet, fmt.Sprintf("/v1/uplink/proposals?session=%s&after=%d", welcome.Session, after), nil, &found); err != nil {
			return err
		}
		for _, p := range found.Proposals {
			f.proposed <- time.Now()
			q := questions[p.ID]
			answer, err := q.Resolve(p.Reply)
			if err != nil {
				return err
			}
			q.State, q.Answer, q.Rev = question.Delivered, &answer, 2
			questions[p.ID], news, after = q, append(news, q), p.Rev
		}
	}
}
