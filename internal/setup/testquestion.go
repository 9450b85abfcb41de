package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

const (
	// testWait is enough to find a phone and unlock it.
	testWait = 5 * time.Minute
	// repaintWait lets a chat, whose messages are paced, show that the answer was delivered.
	repaintWait = 3 * time.Second
)

// TestQuestion asks a question, tells the person to answer it in where (such
// as "Slack"; "" is the web inbox), and waits. If no daemon runs, one does until
// then. It does nothing in a dry run, or if the session is to have no test.
func (s *Session) TestQuestion(ctx context.Context, where string) error {
	if s.DryRun || !s.Test {
		return nil
	}
	return s.withDaemon(ctx, func(temporary bool) error {
		if !temporary {
			if err := s.reload(ctx); err != nil {
				return err
			}
			return s.askTest(ctx, where)
		}
		err := s.askTest(ctx, where)
		if err == nil && where != "" {
			select {
			case <-time.After(repaintWait):
			case <-ctx.Done():
			}
		}
		if !s.walking {
			s.Say("Beckon ran only for this test. Start it with `beckon serve`, or at every login with `beckon setup service`.")
		}
		return err
	})
}

func (s *Session) askTest(ctx context.Context, where string) error {
	c, err := client.New(client.Options{Socket: s.Home.Socket()})
	if err != nil {
		return err
	}
	defer c.Close()
	s.Say("Sending a test question. Answer it in %s.", cmp.Or(where, "the web inbox, or with `beckon answer` in another terminal"))
	var page wire.Page
	// The address holds the token, which is for no script's log.
	if where == "" && s.Interactive() && s.Call(ctx, http.MethodGet, "/v1/page", nil, &page) == nil {
		s.Say("\n  %s\n", page.URL)
	}
	s.Say("Ctrl-C skips the test; what is set up stays.")
	questions, err := c.Ask(ctx, question.Ask{
		Agent:   question.Agent{Kind: "beckon", Title: "Set-up"},
		Timeout: new(question.Duration(testWait)),
		Prompts: []question.Prompt{{
			Header: "Test", Question: "This is a test from Beckon. Did it reach you?",
			Options: []question.Option{{Label: "Yes"}, {Label: "Loud and clear"}},
		}},
	})
	if errors.Is(err, context.Canceled) {
		s.Say("Skipped the test.")
		return nil
	}
	if err != nil {
		return err
	}
	answer := questions[0].Answer
	if answer == nil {
		return fmt.Errorf("the test question got no answer (%s): run `beckon doctor` while Beckon is serving to see why", questions[0].State)
	}
	said := strings.TrimSpace(strings.Join(answer.Selected, ", ") + " " + answer.Custom)
	s.Say("It works: %s answered %q.", cmp.Or(answer.ByName, "you"), said)
	return nil
}
