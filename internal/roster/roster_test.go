package roster_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/question"
)

func TestTheLongestStoppedComesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := inboxtest.New(t)
		agent := func(name string) question.Agent { return question.Agent{Kind: "test", Session: name} }
		raise := func(name string, ask question.Ask) {
			ask.Agent = agent(name)
			in.MustRaise(ask)
			time.Sleep(time.Minute)
		}
		for _, name := range []string{"busy", "asking", "failed", "gone"} {
			in.Roster.Set(agent(name), 0, question.AgentWorking, time.Time{})
		}
		in.Roster.Remove(agent("gone"))
		failure := inboxtest.Turn("1", "")
		failure.Prompts[0] = question.FailedWith("Overloaded")
		raise("failed", failure)
		raise("asking", inboxtest.Turn("1", "Done."))
		raise("script", inboxtest.Ask("1", "Ship it?"))
		raise("asking", inboxtest.Ask("2", "Which?"))
		in.Roster.Set(agent("busy"), 0, question.AgentWorking, time.Time{})
		in.Roster.Replace("laptop", []question.AgentStatus{{Agent: agent("busy"), State: question.AgentIdle, Since: time.Now()}})

		entries := in.Roster.List()
		var got []string
		for _, e := range entries {
			got = append(got, fmt.Sprint(e.Machine, " ", e.Session, " ", e.State, " ", time.Since(e.Since), " ", e.Question != ""))
		}
		want := "desk failed failed 4m0s true; desk script waiting 2m0s true; desk asking waiting 1m0s true; laptop busy idle 0s false; desk busy working 4m0s false"
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q", got)
		}
		if got := fmt.Sprint(in.Roster.Stopped()); got != "map[failed:1 waiting:2]" {
			t.Errorf("stopped: %s", got)
		}
	})
}
