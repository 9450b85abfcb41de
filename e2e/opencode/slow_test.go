//go:build agents

package opencode_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"testing"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// serveThrough starts a Beckon whose calls reach the running service of opencode 2 only after before has returned.
func (p *program) serveThrough(before func(*http.Request)) {
	p.T.Helper()
	check := func(err error) {
		if err != nil {
			p.T.Fatal(err)
		}
	}
	state, copied := p.Home+"/.local/state/opencode", p.Home+"/state/opencode"
	var service map[string]any
	data, err := os.ReadFile(state + "/service.json")
	check(err)
	check(json.Unmarshal(data, &service))
	target, err := url.Parse(service["url"].(string))
	check(err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		before(r.In)
		r.SetURL(target)
	}})
	p.T.Cleanup(proxy.Close)
	service["url"] = proxy.URL
	data, err = json.Marshal(service)
	check(err)
	p.WriteFile(copied+"/service.json", string(data))
	check(os.Symlink(state+"/latest", copied+"/latest"))
	p.Env = append(p.Env, "XDG_STATE_HOME="+p.Home+"/state")
	p.Serve()
}

func TestATurnsCardNeverHasTheNextTurnsWords(t *testing.T) {
	t.Parallel()
	p := install(rig.NewMachine(t), second)
	term := p.open()
	term.Finish("The first is done.")
	term.pane.Await("The first is done.")
	term.AwaitIdle()

	reading, began := context.WithCancel(t.Context())
	held, release := context.WithCancel(t.Context())
	defer began()
	defer release()
	p.serveThrough(func(r *http.Request) {
		if r.URL.Query().Get("type") == "assistant" {
			began()
			<-held.Done()
		}
	})
	rig.Eventually(t, func() error {
		if reading.Err() == nil {
			return errors.New("the model's last words have not been asked for")
		}
		return nil
	})
	term.Finish("The second is done.")
	term.pane.Await("The second is done.")
	term.AwaitIdle()
	release()

	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	var turn question.Question
	for q, err := range p.Client.Watch(ctx, client.Watching{Turns: true}) {
		if err != nil {
			t.Fatal(err)
		}
		if turn = q; q.Question == "The second is done." {
			break
		}
	}
	p.Run("answer", turn.ID, "Go on")
	p.AwaitState(turn.ID, question.Delivered)
}
