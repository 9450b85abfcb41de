package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"testing"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

func TestAnAskerRidesOutRestarts(t *testing.T) {
	m := serving(t)
	asker := m.Start("ask", "Ship it?", "-o", "Yes", "-o", "No")
	id := m.AwaitOpen(1)[0].ID
	m.Daemon.Kill()
	m.Serve().Stop()
	m.Serve().Run("answer", id, "no")
	expect(t, asker.Wait(), 0, "No\n", "")
	m.AwaitState(id, question.Delivered)
	if all := m.Questions(); len(all) != 1 {
		t.Errorf("it was asked %d times", len(all))
	}
}

func TestAnAskerDoesNotOutwaitItsDeadline(t *testing.T) {
	m := serving(t)
	page := m.PageURL()
	toDaemon := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(page) }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost { // the daemon takes the ask, and is then out of reach
			panic(http.ErrAbortHandler)
		}
		toDaemon.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	m.Env = append(m.Env, "BECKON_URL="+proxy.URL, "BECKON_TOKEN="+strings.TrimPrefix(page.Fragment, "token="))
	asker := m.Start("ask", "Ship it?", "--timeout", "1s")
	expect(t, asker.Wait(), 3, "", client.ErrExpiredUnseen.Error())
}

// The daemon stores the ask, and its response is lost.
func TestALostResponseDoesNotAskTwice(t *testing.T) {
	m := serving(t)
	page, proxy := m.PageURL(), rig.NewProxy(t)
	proxy.LeadTo(page.Host)
	proxy.LoseNextResponse()
	remote, err := client.New(client.Options{URL: "http://" + proxy.Addr, Token: strings.TrimPrefix(page.Fragment, "token=")})
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()
	done := make(chan error, 1)
	go func() {
		_, err := remote.Ask(t.Context(), question.Ask{Prompts: []question.Prompt{{Question: "Once?"}}})
		done <- err
	}()
	id := m.AwaitOpen(1)[0].ID
	m.Run("answer", id, "yes")
	if err := <-done; err != nil || len(m.Questions()) != 1 {
		t.Errorf("error = %v, with %d questions", err, len(m.Questions()))
	}
	m.AwaitState(id, question.Delivered)
}

func TestFollowAndListMissNothing(t *testing.T) {
	m := serving(t)
	const asks, each = 20, 30 // more than one page
	raise := func(key int) {
		ask := question.Ask{Agent: question.Agent{Kind: "test", Session: "s"}, Key: fmt.Sprint(key), Source: "test"}
		for range each {
			ask.Prompts = append(ask.Prompts, question.Prompt{Question: "Next?"})
		}
		if _, err := m.Client.Raise(t.Context(), ask); err != nil {
			t.Fatal(err)
		}
	}
	raise(0)
	seen := map[string]bool{}
	for q, err := range m.Client.Follow(t.Context(), 0) {
		if err != nil || seen[q.ID] {
			t.Fatalf("after %d questions: %v, %+v", len(seen), err, q)
		}
		if seen[q.ID] = true; len(seen) == asks*each {
			break
		}
		if len(seen) == 5*each {
			m.Daemon.Kill()
			m.Serve()
		}
		if len(seen)%each == 0 {
			raise(len(seen))
		}
	}
	if n := len(m.Questions(question.Open)); n != asks*each {
		t.Errorf("%d questions are listed", n)
	}
}
