//go:build agents

package claude_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// desk is a machine with Beckon running and Claude Code set up.
type desk struct {
	*rig.Machine
	llm     *model.Hosts
	claude  *rig.Claude
	tmux    *rig.Tmux
	pane    *rig.Pane
	scenes  int
	results int // how many of the model's results have been checked
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return deskWith(t, "2.1.358")
}

func deskWith(t testing.TB, release string) *desk {
	d := &desk{Machine: rig.NewMachine(t), llm: model.NewHosts(t)}
	d.claude = d.ClaudeRelease(release, d.llm.URL)
	d.Run("setup", "claude", "--yes")
	d.Serve()
	d.tmux = d.Tmux()
	return d
}

func (d *desk) open(mode string, args ...string) *desk {
	d.T.Helper()
	d.pane = d.claude.Open(d.tmux, append([]string{"--permission-mode", mode}, args...)...)
	return d
}

// step runs one part of a scenario. The parts share a Claude Code, which is slow to start.
func (d *desk) step(name string, run func()) {
	d.T.Helper()
	d.T.Log(name)
	run()
}

// scene gives the model its next messages, and returns the prompt that starts them.
func (d *desk) scene(steps ...model.HostStep) string {
	d.scenes++
	name := fmt.Sprintf("scene%04d", d.scenes)
	d.llm.Scene(name, steps...)
	return "play " + name
}

// play starts a turn once the last has ended.
func (d *desk) play(steps ...model.HostStep) {
	d.T.Helper()
	d.AwaitIdle()
	d.pane.Submit(d.scene(steps...))
}

// AwaitIdle waits until no turn runs and no dialog shows.
func (d *desk) AwaitIdle() {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		status, err := os.ReadFile(fmt.Sprintf("%s/.claude/sessions/%d.json", d.Home, d.pane.PID))
		if err == nil && (bytes.Contains(status, []byte(`"status":"busy"`)) || !bytes.Contains(status, []byte(`"status"`))) {
			return fmt.Errorf("Claude Code says %s", status)
		}
		return err
	})
	d.pane.AwaitGone("esc to ")
}

// raise plays a turn that asks one thing, and waits until both Beckon and the terminal show it.
func (d *desk) raise(steps ...model.HostStep) question.Question {
	d.T.Helper()
	d.play(steps...)
	q := d.AwaitOpen(1)[0]
	d.pane.Await("sc to cancel")
	return q
}

// enterGuard outlasts the time for which a new dialog ignores Enter. Nothing on the screen shows its end.
const enterGuard = time.Second

// read waits as a person would before answering a dialog that shows text.
func (d *desk) read(text string) {
	d.T.Helper()
	d.pane.Await(text)
	<-time.After(enterGuard)
}

// accept takes the selected choice of a dialog that shows text.
func (d *desk) accept(text string) {
	d.T.Helper()
	d.read(text)
	d.press("Enter", text)
}

// press presses a key on a screen that shows text, and waits until it does not.
func (d *desk) press(key, text string) {
	d.T.Helper()
	d.pane.Await(text)
	d.pane.Keys(key)
	d.pane.AwaitGone(text)
}

func ask(input string) model.HostStep { return model.Use("AskUserQuestion", input) }

func bash(command string) model.HostStep {
	return model.Use("Bash", map[string]string{"command": command})
}

func together(steps ...model.HostStep) (step model.HostStep) {
	for _, s := range steps {
		step.Calls = append(step.Calls, s.Calls...)
	}
	return step
}

// wantResult checks the next tool result that the model receives.
func (d *desk) wantResult(parts ...string) model.HostResult {
	d.T.Helper()
	d.results++
	got := d.llm.AwaitResults(d.results)[d.results-1]
	for _, part := range parts {
		if !strings.Contains(got.Text, part) {
			d.T.Fatalf("the model received %q, want it to hold %q", got.Text, part)
		}
	}
	return got
}

func (d *desk) path(name string) string { return filepath.Join(d.Project, name) }

func (d *desk) wantFile(name string, want bool) {
	d.T.Helper()
	if _, err := os.Stat(d.path(name)); (err == nil) != want {
		d.T.Fatalf("%s exists: %v, want %v", name, err == nil, want)
	}
}

func (d *desk) awaitFile(name string) {
	d.T.Helper()
	rig.Eventually(d.T, func() error { _, err := os.Stat(d.path(name)); return err })
}

// wantCards checks how many questions Beckon has ever had.
func (d *desk) wantCards(n int) {
	d.T.Helper()
	if all := d.Questions(); len(all) != n {
		d.T.Fatalf("Beckon has had %d questions, want %d: %+v", len(all), n, all)
	}
}

// hooks returns the hook processes that Claude Code is running for its settings. The mod's have no CLAUDE_PID.
func (d *desk) hooks() []int { return d.children(true) }

func (d *desk) children(ofSettings bool) (pids []int) {
	children, _ := (&process.Process{Pid: int32(d.pane.PID)}).Children() // an error means none
	for _, child := range children {
		line, _ := child.Cmdline()
		if env, _ := child.Environ(); strings.Contains(line, "hook claude") && slices.Contains(env, fmt.Sprint("CLAUDE_PID=", d.pane.PID)) == ofSettings {
			pids = append(pids, int(child.Pid))
		}
	}
	return pids
}

func (d *desk) awaitNoHook() {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		if pids := d.hooks(); len(pids) > 0 {
			return fmt.Errorf("hooks %v are still running", pids)
		}
		return nil
	})
}
