//go:build agents

package terminal_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/beckon/beckon/codexui"
	"github.com/beckon/beckon/e2e/internal/rig"
)

var (
	surveyed = flag.String("release", newest, "the Codex release that TestSurvey drives")
	saveTo   = flag.String("save", "", "the file to which TestSurvey writes its captures")
)

// TestSurvey is what scripts/survey-codex runs. It drives a release with no help
// from Beckon, measures each trait of a profile, and finds the one that fits.
func TestSurvey(t *testing.T) {
	t.Parallel()
	s := &survey{desk: newOffice(t, *surveyed).open("Set up the service.")}
	s.screens()
	s.dialogs()
	s.endings()
	if *saveTo != "" {
		s.save(*saveTo)
	}
	fmt.Printf("Codex %s, as measured:\n  %+v\n", s.release, s.found)
	fmt.Printf("An approval dialog came after %v unhindered, %v after a paste and %v after a further space.\n",
		s.unhindered.Round(time.Millisecond), s.found.DialogHold, s.renewed.Round(time.Millisecond))

	known, verified := codexui.ProfileFor(s.release)
	if !verified && s.unhindered > s.found.DialogHold/2 {
		t.Fatal("this machine is too busy to tell a held dialog from a slow one; run it again")
	}
	like, ok := s.fittingRelease()
	if !ok {
		t.Fatal("no profile fits: add a family with the traits above, and teach codexui any new screen")
	}
	fitting, _ := codexui.ProfileFor(like)
	for _, c := range s.captures {
		if got := c.readAs(like); got != c.truth() {
			t.Errorf("%s is %q, but %s reads it as %q:\n%s", c.name, c.truth(), fitting.Name, got, ansi.Strip(c.screen.Text))
		}
	}
	switch {
	case t.Failed():
	case !verified:
		fmt.Printf("Profile %s fits all %d captures. Add %q to its family in codexui/profile.go.\n", fitting.Name, len(s.captures), s.release)
	case known != fitting:
		t.Errorf("it is listed under %s, but %s fits", known.Name, fitting.Name)
	default:
		fmt.Printf("Its profile, %s, fits all %d captures.\n", known.Name, len(s.captures))
	}
}

type survey struct {
	*desk
	found               codexui.Profile
	unhindered, renewed time.Duration
	captures            []capture
}

// fittingRelease returns a release whose profile has the traits that were found.
func (s *survey) fittingRelease() (string, bool) {
	for _, release := range codexui.Releases() {
		p, _ := codexui.ProfileFor(release)
		held := min(s.found.DialogHold, s.renewed) >= p.DialogHold
		if p.Name, p.DialogHold = "", s.found.DialogHold; held && p == s.found {
			return release, true
		}
	}
	return "", false
}

// screens walks through the editor, and leaves one question pending.
func (s *survey) screens() {
	s.capture("working", "absent", "-", 0, "to interrupt")
	call := s.thread.Ask(database, name, region)
	s.capture("collapsed", "collapsed", call+"#0", 3, "3 questions")
	s.pane.Keys("S-Left")
	first := s.capture("options", "expanded", call+"#0", 3, "1 of 3")
	key := func(action string) string {
		m := regexp.MustCompile(`   (\S+|\S+ \+ \S+) ` + action).FindStringSubmatch(first)
		if m == nil {
			s.T.Fatalf("the footer has no %q", action)
		}
		return strings.ReplaceAll(m[1], " ", "")
	}
	s.found.Keys = codexui.KeyLabels{Skip: key("skip"), Back: key("main prompt")}

	s.pane.Keys("S-Left")
	s.capture("free_text", "expanded", call+"#1", 3, "2 of 3")
	s.pane.Keys("S-Left")
	_, editor, _ := strings.Cut(s.capture("markup", "expanded", call+"#2", 3, "3 of 3"), "3 of 3")
	s.found.MarkdownTitles, s.found.MarkdownLabels = !strings.Contains(editor, "**"), !strings.Contains(editor, "`")
	s.pane.Paste("亚太 1")
	s.capture("pasted_other", "expanded+draft", call+"#2", 3, "亚太 1")
	s.pane.Paste(" ")
	s.pane.Keys("Enter")
	s.capture("answered", "expanded", call+"#0", 2, "1 of 2")

	rig.Eventually(s.T, func() error {
		if len(s.thread.Heard()) < 2 {
			s.tick()
			return errors.New("the model has not heard the answer")
		}
		return nil
	})
	for _, form := range []codexui.Form{codexui.Quote, codexui.Envelope} {
		if s.thread.Heard()[1] == form.Compose(codexui.Ref{ItemID: call, Index: 2}, region.Title, "亚太 1") {
			s.found.Form = form
		}
	}
	if s.found.Form == "" {
		s.T.Fatalf("the answer has a new form: %q", s.thread.Heard()[1])
	}
}

// dialogs measures how long a paste holds a dialog back, and checks that a
// dialog ignores everything that Beckon sends, other than Enter.
func (s *survey) dialogs() {
	timeDialog := func(paste string) time.Duration {
		start := time.Now()
		if paste != "" {
			s.pane.Paste(paste)
			s.pane.Await("held")
		}
		call := s.escalateAfter(0, "true")
		s.pane.Await(dialogTitle)
		took := time.Since(start)
		s.pane.Paste("1")
		s.pane.Keys("S-Left", "S-Right", "M-Up", "M-Down", "Tab")
		s.awaitDialog()
		if paste == " " {
			s.capture("approval", "covered", "-", 2, secondChoice)
		}
		s.pane.Keys("y")
		s.thread.AwaitOutput(call)
		s.pane.Await("1 of 2")
		return took
	}
	s.found.DialogHold = timeDialog("held").Round(time.Millisecond)
	s.renewed = timeDialog(" ")
	<-time.After(s.found.DialogHold) // for any hold to run out
	s.unhindered = timeDialog("")
	s.pane.Await("3. held\n")
	s.pane.Keys("C-u", "M-Down")
	s.pane.Await("2 questions")
}

// endings sees whether a prompt, and the end of a turn, clear the questions.
func (s *survey) endings() {
	s.pane.Submit("Carry on.")
	rig.Eventually(s.T, func() error {
		if !slices.Contains(s.thread.Heard(), "Carry on.") {
			s.tick()
			return errors.New("the model has not heard the prompt")
		}
		return nil
	})
	s.thread.Ask(codexui.Question{Title: "Anything else?"})
	s.pane.Await("Anything else?")
	s.pane.Await("to answer")
	s.found.PromptClears = strings.Contains(s.settled().plain(), "? 1 question")

	s.thread.Finish("All done.")
	s.pane.Await("All done.")
	s.pane.AwaitGone("to interrupt")
	switch s.found.TurnEndClears = !strings.Contains(s.settled().plain(), "to answer"); {
	case s.found.TurnEndClears:
		s.capture("turn_end", "absent", "-", 0, "All done.")
	case !s.found.PromptClears:
		s.capture("turn_end", "collapsed", "-", 3, "3 questions")
	}
}

// capture is a screen, and what the steps that led to it make true of it.
type capture struct {
	name, state, current string
	pending              int
	size, cursor         string
	screen               codexui.Screen
	rollout              []byte
}

func (c capture) plain() string { return ansi.Strip(c.screen.Text) }

// capture waits for a text, records the screen, and returns it without styling.
func (s *survey) capture(name, state, current string, pending int, await string) string {
	s.T.Helper()
	s.pane.Await(await)
	c := s.settled()
	c.name, c.state, c.current, c.pending = "survey_"+name, state, current, pending
	paths, _ := filepath.Glob(s.CodexHome + "/sessions/*/*/*/rollout-*" + s.thread.ID + ".jsonl")
	if len(paths) != 1 {
		s.T.Fatalf("the thread's rollouts are %q", paths)
	}
	data, err := os.ReadFile(paths[0])
	if err != nil {
		s.T.Fatal(err)
	}
	for line := range bytes.Lines(data) { // without Codex's instructions and this machine's details
		if r, _ := codexui.ParseRecord(line); r.Kind != codexui.OtherRecord {
			c.rollout = append(c.rollout, line...)
		}
	}
	s.captures = append(s.captures, c)
	return c.plain()
}

// settled returns the screen once it has stood still for a few frames.
func (s *survey) settled() (c capture) {
	const format = "#{pane_width}x#{pane_height}\n#{?cursor_flag,#{cursor_x}:#{cursor_y},hidden}\n#{pane_title}"
	var since time.Time
	rig.Eventually(s.T, func() error {
		f := strings.SplitN(s.tmux.Run("display", "-p", "-t", s.pane.ID, format, ";", "capture-pane", "-p", "-e", "-t", s.pane.ID), "\n", 4)
		now := capture{size: f[0], cursor: f[1], screen: codexui.Screen{Title: f[2], Text: f[3], Cursor: &codexui.Cursor{}}}
		_, err := fmt.Sscanf(f[1], "%d:%d", &now.screen.Cursor.X, &now.screen.Cursor.Y)
		now.screen.Cursor.Hidden = err != nil
		alert := func(c capture) bool { return strings.Contains(c.screen.Title, "Action Required") }
		if now.plain() != c.plain() || now.cursor != c.cursor || alert(now) != alert(c) {
			since = time.Now()
		}
		if c = now; time.Since(since) < 200*time.Millisecond {
			return errors.New("the screen keeps changing")
		}
		return nil
	})
	return c
}

func (c capture) truth() string {
	switch c.state {
	case "collapsed":
		return fmt.Sprint(c.state, " ", c.pending)
	case "expanded", "expanded+draft":
		return fmt.Sprint(c.state, " ", c.current, " of ", c.pending)
	}
	return c.state
}

// readAs words the inspection as truth words the capture.
func (c capture) readAs(release string) string {
	backlog := codexui.NewBacklog(release)
	for line := range bytes.Lines(c.rollout) {
		r, _ := codexui.ParseRecord(line)
		backlog.Add(r)
	}
	in := codexui.Inspect(release, c.screen, backlog.Evidence())
	read := capture{state: string(in.State), pending: in.PendingCount}
	switch {
	case in.Reason == codexui.ExistingAnswerDraft:
		read.state = "expanded+draft"
	case in.Reason == codexui.PartialOrUnknownSurface:
		read.state = "covered"
	case in.State == codexui.Ambiguous:
		read.state = string(in.Reason)
	}
	if e := in.Editor; e != nil {
		read.current, read.pending = fmt.Sprint(e.Question.ItemID, "#", e.Question.Index), e.Total
	}
	return read.truth()
}

// save writes the captures as codexui's tests read them.
func (s *survey) save(path string) {
	index := "version\tscenario\tsize\tstate\tcurrent_question\tnotes\tpending\tcursor\tpane_title\n"
	var files []txtar.File
	for _, c := range s.captures {
		index += fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t-\t%d\t%s\t%s\n", s.release, c.name, c.size, c.state, c.current, c.pending, c.cursor, c.screen.Title)
		stem := s.release + "/" + c.name
		files = append(files, txtar.File{Name: stem + ".ansi.txt", Data: []byte(c.screen.Text)}, txtar.File{Name: stem + ".rollout.jsonl", Data: c.rollout})
	}
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, err := z.Write(txtar.Format(&txtar.Archive{Files: append(files, txtar.File{Name: "index.tsv", Data: []byte(index)})}))
	if err := errors.Join(err, z.Close(), os.WriteFile(path, packed.Bytes(), 0o644)); err != nil {
		s.T.Fatal(err)
	}
	fmt.Printf("Saved %d captures in %s.\n", len(s.captures), path)
}
