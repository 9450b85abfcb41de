package crash_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/e2e/internal/measure"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/feishu"
	"github.com/beckon/beckon/question"
)

var (
	soak     = flag.Int("soak", 2000, "how many questions the soak test asks")
	sessions = flag.Int("sessions", 100, "how many agents come and go in the soak test")
)

// usage is what a daemon holds at rest.
type usage struct {
	ResidentMiB, DatabaseMiB         float64
	Goroutines, Descriptors, Watches int
}

// TestSoak compares a daemon that has had many questions and agents with one that has had a tenth as many.
func TestSoak(t *testing.T) {
	t.Parallel()
	early, late := soaked(t, *soak/10, *sessions/10), soaked(t, *soak, *sessions)
	t.Logf("after %d questions and %d agents: %+v", *soak/10, *sessions/10, early)
	t.Logf("after %d questions and %d agents: %+v", *soak, *sessions, late)
	// The margins are what caches and connection pools may take, whatever the count.
	if late.ResidentMiB > early.ResidentMiB+16 && !rig.Racing || late.DatabaseMiB > early.DatabaseMiB+8 ||
		late.Goroutines > early.Goroutines+8 || late.Descriptors > early.Descriptors+8 || late.Watches > early.Watches {
		t.Error("the daemon grows")
	}
}

func soaked(t *testing.T, questions, sessions int) usage {
	chat, m := feishu.New(t), rig.NewMachine(t)
	m.Configure("history = \"1s\"\n" + standin.Config(chat, standin.Settings{}))
	m.Serve()
	chat.Room().AwaitConnections(1)
	busyWatches := comeAndGo(m, sessions)

	ctx, stop := context.WithCancel(t.Context())
	var person, askers errgroup.Group
	person.Go(func() error { return answerAll(ctx, m.Client) })
	askers.SetLimit(4)
	for i := range questions {
		askers.Go(func() error {
			text := fmt.Sprint("Question ", i)
			got, err := m.Client.Ask(ctx, question.Ask{Prompts: []question.Prompt{{Question: text}}})
			if err == nil && got[0].Answer.Custom != text {
				err = fmt.Errorf("%s got %+v", text, got[0].Answer)
			}
			return err
		})
	}
	err := askers.Wait()
	if stop(); err != nil {
		t.Fatal(err, person.Wait())
	}
	_ = person.Wait() // it ends with its context
	rig.Eventually(t, func() error {
		if n := len(m.Questions()); n > 0 {
			return fmt.Errorf("%d questions are not pruned yet", n)
		}
		return nil
	})
	m.Client.Close()
	u := usageOf(t, m)
	if busyWatches <= u.Watches {
		t.Errorf("the agents took no watch of their own (%d, and %d at rest), so a leak of them could not show", busyWatches, u.Watches)
	}
	return u
}

// answerAll answers each question with its own text.
func answerAll(ctx context.Context, c *client.Client) error {
	for q, err := range c.Follow(ctx, 0) {
		if err == nil && q.State == question.Open {
			_, err = c.Answer(ctx, q.ID, question.Reply{Text: q.Question})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func descriptorsOf(pid int) (descriptors, watches int) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", pid))
	for _, path := range paths {
		info, _ := os.ReadFile(path)
		watches += strings.Count(string(info), "inotify wd:")
	}
	return len(paths), watches
}

// usageOf ends the daemon, since its last words list its goroutines.
func usageOf(t *testing.T, m *rig.Machine) (u usage) {
	pid := m.Daemon.Cmd.Process.Pid
	u.ResidentMiB = measure.ResidentMiB(t, pid)
	u.Descriptors, u.Watches = descriptorsOf(pid)
	if err := m.Daemon.Cmd.Process.Signal(syscall.SIGQUIT); err != nil {
		t.Fatal(err)
	}
	u.Goroutines = strings.Count(m.Daemon.Wait().Stderr, "\ngoroutine ")
	m.Serve().Stop() // folds the log, whose size is bounded, into the file
	file, err := os.Stat(m.BeckonHome + "/beckon.db")
	if err != nil || u.Goroutines == 0 || u.Descriptors == 0 {
		t.Fatalf("cannot measure: %v, %+v", err, u)
	}
	u.DatabaseMiB = float64(file.Size()) / (1 << 20)
	return u
}
