package push_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/push"
	"github.com/beckon/beckon/question"
)

const grace = 30 * time.Second

func TestAPushWaitsForTheGraceAndComesOnce(t *testing.T) {
	within(t, "", func(w *world) {
		phone := w.subscribe("en")
		quick, slow := w.ask("Answered at the desk?"), w.ask("Which database?")
		w.pass(grace - time.Second)
		w.in.MustAnswer(quick, question.Reply{Text: "yes"})
		phone.expect()
		w.pass(time.Second)
		got := phone.expect("Which database?")[0]
		if want := "api · Claude Code [" + w.in.MustGet(slow).Agent.ID() + "] · desk"; got.Title != want || got.Question != slow {
			w.Errorf("the push is %+v, want the title %q and the question %s", got, want, slow)
		}

		w.restart()
		w.pass(time.Minute)
		phone.expect()
		w.pass(15 * time.Minute)
		phone.expect("Which database?") // the reminder
	})
}

func TestAPushPassesTheGate(t *testing.T) {
	within(t, "[[route]]\ndir = \"/code/secret\"\nto = []\n", func(w *world) {
		phone := w.subscribe("en")
		token := "ghp_" + strings.Repeat("a1B", 12)
		w.raise(question.KindQuestion, "/code/secret", question.Prompt{Question: "Private?"})
		w.raise(question.KindApproval, "/code/api", question.Prompt{Header: "Bash", Question: "Run?", Detail: "login " + token})
		w.pass(grace)
		if got := <-phone.got; !strings.HasPrefix(got.Body, "login ghp_") || strings.Contains(got.Body, token[4:]) {
			w.Errorf("the push reads %q, want the command with its token hidden", got.Body)
		}
		phone.expect()
	})
}

func TestTurnsArePushedOnlyToSomebodyWhoHasLeft(t *testing.T) {
	within(t, "", func(w *world) {
		english, chinese := w.subscribe("en"), w.subscribe("zh-Hans")
		w.raise(question.KindTurn, "/code/api", question.Finished("Done."))
		w.raise(question.KindTurn, "/code/docs", question.FailedWith("Overloaded"))
		w.pass(2 * grace)
		english.expect()
		if err := w.in.Presence.SetAway(w.Context(), "", true, 0); err != nil {
			w.Fatal(err)
		}
		if got := english.expect("api: Finished: Done.\ndocs: Failed: Overloaded")[0]; got.Title != "2 waiting for you" || got.Question != "" {
			w.Errorf("the list is %+v", got)
		}
		chinese.expect("api: 已完成：Done.\ndocs: 失败：Overloaded")
	})
}

func TestAMuteHoldsPushesAndEndsInOneList(t *testing.T) {
	within(t, "", func(w *world) {
		phone := w.subscribe("en")
		if err := w.in.Presence.Mute(w.Context(), 8*time.Hour); err != nil {
			w.Fatal(err)
		}
		var lines []string
		for i := range 6 {
			w.ask(fmt.Sprint(i, strings.Repeat("<", 500))) // JSON makes six bytes of each
			lines = append(lines, fmt.Sprint("api: ", i, strings.Repeat("<", 98), "…"))
			w.pass(time.Hour)
		}
		w.restart()
		phone.expect()
		w.pass(2 * time.Hour)
		if got := phone.expect(strings.Join(lines[:4], "\n"))[0]; got.Title != "6 waiting for you" {
			w.Errorf("the list's title is %q", got.Title)
		}
	})
}

func TestAnOutageDelaysOnlyItsOwnDevice(t *testing.T) {
	for _, status := range []int32{unreachable, http.StatusServiceUnavailable, http.StatusTooManyRequests} {
		within(t, "", func(w *world) {
			down, up := w.subscribe("en"), w.subscribe("en")
			down.status.Store(status)
			settled := w.ask("Settled meanwhile?")
			w.ask("Still open?")
			w.pass(grace + time.Minute)
			up.expect("Settled meanwhile?", "Still open?")
			if report := fmt.Sprint(w.pusher.Health()); !strings.Contains(report, "false") || strings.Contains(report, "secret") {
				w.Errorf("status %d: the health is %s, want a fault that does not give the endpoint", status, report)
			}

			w.in.MustAnswer(settled, question.Reply{Text: "yes"})
			down.status.Store(http.StatusCreated)
			w.pass(time.Minute)
			down.expect("Still open?")
			for _, link := range w.pusher.Health().Links {
				if !link.OK {
					w.Errorf("status %d: after the outage, %+v", status, link)
				}
			}
		})
	}
}

func TestManyThatAreDueAtOnceComeAsAList(t *testing.T) {
	within(t, "", func(w *world) {
		phone := w.subscribe("en")
		phone.status.Store(unreachable)
		for _, text := range []string{"A?", "B?", "C?", "D?"} {
			w.ask(text)
		}
		w.pass(grace)
		phone.status.Store(http.StatusCreated)
		w.pass(time.Minute)
		phone.expect("api: A?\napi: B?\napi: C?\napi: D?")
	})
}

func TestARefusalIsNamedAndNotFollowedOrRepeated(t *testing.T) {
	for _, status := range []int32{http.StatusForbidden, http.StatusTemporaryRedirect} {
		within(t, "", func(w *world) {
			phone := w.subscribe("en")
			phone.status.Store(status)
			w.ask("Which?")
			w.pass(grace)
			phone.status.Store(http.StatusCreated)
			w.pass(5 * time.Minute)
			phone.expect()
			if got := w.devices.List()[0].Problem; !strings.Contains(got, fmt.Sprint(status)) {
				w.Errorf("the problem is %q, want it to name %d", got, status)
			}
		})
	}
}

func TestSubscriptionsEnd(t *testing.T) {
	for name, end := range map[string]func(*world, *phone){
		"when removed":               func(w *world, _ *phone) { must(0, w.devices.Remove(w.Context(), w.devices.List()[0].ID)) },
		"with their token":           func(w *world, _ *phone) { w.token.Store("second") },
		"when the service says gone": func(_ *world, p *phone) { p.status.Store(http.StatusGone) },
	} {
		t.Run(name, func(t *testing.T) {
			within(t, "", func(w *world) {
				phone := w.subscribe("en")
				end(w, phone)
				w.ask("Which?")
				w.pass(grace)
				phone.expect()
				stored := must(w.in.DB.Settings(w.Context(), "push/device/"))
				if listed := w.devices.List(); len(listed)+len(stored) > 0 {
					w.Errorf("%d devices are listed and %d stored, want none", len(listed), len(stored))
				}
			})
		})
	}
}

func TestBadSubscriptionsAreRefused(t *testing.T) {
	within(t, "", func(w *world) {
		for want, spoil := range map[string][]func(*push.Subscription){
			"https": {
				func(s *push.Subscription) { s.Endpoint = "http://push.test/a" },
				func(s *push.Subscription) { s.Endpoint = "http://127.0.0.1.push.test/a" },
				func(s *push.Subscription) { s.Endpoint = "https:///a" },
				func(s *push.Subscription) { s.Endpoint = "" },
			},
			"4 KiB":  {func(s *push.Subscription) { s.Endpoint += strings.Repeat("a", 4<<10) }},
			"auth":   {func(s *push.Subscription) { s.Keys.Auth = "AAAA" }},
			"p256dh": {func(s *push.Subscription) { s.Keys.P256dh = s.Keys.Auth }},
		} {
			for _, edit := range spoil {
				_, s := w.newPhone()
				edit(&s)
				if _, err := w.devices.Add(w.Context(), s); question.ReasonOf(err) == "" || !strings.Contains(err.Error(), want) {
					w.Errorf("%.60q: error %v, want a refusal that names %s", s.Endpoint, err, want)
				}
			}
		}
		for range 20 {
			w.subscribe("en")
		}
		_, s := w.newPhone()
		if _, err := w.devices.Add(w.Context(), s); question.ReasonOf(err) != question.OverLimit {
			w.Errorf("the 21st device: error %v, want the limit", err)
		}
	})
}
