package codexui_test

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/beckon/beckon/codexui"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// capture is a real screen, with the rollout and the true state at that moment.
type capture struct {
	version, scenario string
	width, height     int
	state             string // absent, collapsed, expanded, expanded+draft or covered
	current           string // "call id#index"
	pending           int
	screen            codexui.Screen
	rollout           [][]byte
}

func (c capture) name() string { return c.version + "/" + c.scenario }

func (c capture) evidence(t testing.TB) []codexui.Evidence {
	t.Helper()
	backlog := codexui.NewBacklog(c.version)
	for _, line := range c.rollout {
		r, err := codexui.ParseRecord(line)
		if err != nil {
			t.Fatalf("%s: %v", c.name(), err)
		}
		backlog.Add(r)
	}
	return backlog.Evidence()
}

// ordinary reports whether the pane is 80x24 or larger, with the default keys,
// no draft in the editor and nothing covering it.
func (c capture) ordinary() bool {
	return c.width >= 80 && c.height >= 24 && !strings.HasPrefix(c.scenario, "remapped") &&
		c.state != "covered" && c.state != "expanded+draft"
}

// wrong says how a decided inspection differs from the truth, or returns "".
func (c capture) wrong(in codexui.Inspection) string {
	switch {
	case in.Reason == codexui.ExistingAnswerDraft && c.state != "expanded+draft":
		return "it sees a draft"
	case in.Editor != nil && !strings.HasPrefix(c.state, "expanded"):
		return "it sees the editor"
	case in.Editor != nil && in.Editor.Question.ItemID != "" && refName(in.Editor.Question) != c.current:
		return "it sees " + refName(in.Editor.Question)
	case in.State == codexui.Ambiguous:
		return ""
	case string(in.State) != c.state:
		return "it is " + string(in.State)
	case in.PendingCount+in.TotalSteps != c.pending:
		return fmt.Sprint("it counts ", in.PendingCount+in.TotalSteps)
	case in.Match != nil && refName(in.Match.Ref()) != c.current:
		return "it matches " + refName(in.Match.Ref())
	}
	return ""
}

func refName(r codexui.Ref) string { return fmt.Sprintf("%s#%d", r.ItemID, r.Index) }

// archives holds the captures by the name of their file in testdata.
var archives = sync.OnceValues(func() (map[string][]capture, error) {
	paths, err := filepath.Glob("testdata/*.txtar.gz")
	all := map[string][]capture{}
	for _, path := range paths {
		files, err := unpack(path)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(filepath.Base(path), ".txtar.gz")
		for _, line := range strings.Split(strings.TrimSuffix(string(files["index.tsv"]), "\n"), "\n")[1:] {
			all[name] = append(all[name], readCapture(strings.Split(line, "\t"), files))
		}
	}
	return all, err
})

func readCapture(f []string, files map[string][]byte) capture {
	c := capture{version: f[0], scenario: f[1], state: f[3]}
	c.current, _, _ = strings.Cut(f[4], " ")
	c.pending, _ = strconv.Atoi(f[6])
	cursor := codexui.Cursor{Hidden: f[7] == "hidden"}
	_, _ = fmt.Sscanf(f[2], "%dx%d", &c.width, &c.height)
	_, _ = fmt.Sscanf(f[7], "%d:%d", &cursor.X, &cursor.Y)
	c.screen = codexui.Screen{Text: string(files[c.name()+".ansi.txt"]), Cursor: &cursor, Title: f[8]}
	c.rollout = slices.Collect(bytes.Lines(files[c.name()+".rollout.jsonl"]))
	return c
}

func unpack(path string) (map[string][]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(z)
	files := map[string][]byte{}
	for _, file := range txtar.Parse(data).Files {
		files[file.Name] = file.Data
	}
	return files, err
}

// loadCaptures returns those of one archive, or with "*" of all.
func loadCaptures(t testing.TB, archive string) []capture {
	t.Helper()
	all, err := archives()
	var found []capture
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if archive == "*" || archive == name {
			found = append(found, all[name]...)
		}
	}
	if len(found) == 0 {
		t.Fatalf("no captures in %s: %v", archive, err)
	}
	return found
}

func captureNamed(t testing.TB, name string) capture {
	t.Helper()
	all := loadCaptures(t, "*")
	at := slices.IndexFunc(all, func(c capture) bool { return c.name() == name })
	if at < 0 {
		t.Fatalf("no capture is named %s", name)
	}
	return all[at]
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; run with -update if that is right (-want +got):\n%s", path, diff)
	}
}

// given is which of the optional inputs an inspection gets.
type given struct{ style, cursor, title, rollout bool }

func (g given) inspect(t testing.TB, c capture) codexui.Inspection {
	s := c.screen
	if !g.style {
		s.Text = ansi.Strip(s.Text)
	}
	if !g.cursor {
		s.Cursor = nil
	}
	if !g.title {
		s.Title = ""
	}
	var evidence []codexui.Evidence
	if g.rollout {
		evidence = c.evidence(t)
	}
	return codexui.Inspect(c.version, s, evidence)
}

var everything = given{true, true, true, true}

func TestNoCaptureIsReadWrongly(t *testing.T) {
	captures := loadCaptures(t, "*")
	for bits := range 16 {
		g := given{bits&1 != 0, bits&2 != 0, bits&4 != 0, bits&8 != 0}
		for _, c := range captures {
			if c.scenario == "draft_equals_placeholder" && !g.style && !g.cursor {
				continue // its text is that of an empty field, character for character
			}
			if why := c.wrong(g.inspect(t, c)); why != "" {
				t.Errorf("%s is %s, on %s of %d, but given %+v %s", c.name(), c.state, c.current, c.pending, g, why)
			}
		}
	}
}

// The golden file holds the figures in the docs, and the reason for every
// capture that is left undecided.
func TestAccuracy(t *testing.T) {
	var report strings.Builder
	captures := loadCaptures(t, "releases")
	for _, g := range []given{everything, {style: true, rollout: true}, {rollout: true}} {
		ordinary, decided := 0, 0
		for _, c := range captures {
			if c.ordinary() {
				ordinary++
				if g.inspect(t, c).State != codexui.Ambiguous {
					decided++
				}
			}
		}
		fmt.Fprintf(&report, "%+v: %d captures, %d ordinary, %d of those decided\n", g, len(captures), ordinary, decided)
		if decided*10 <= ordinary*9 {
			t.Errorf("given %+v, only %d of %d ordinary panes are decided", g, decided, ordinary)
		}
	}
	for _, c := range loadCaptures(t, "*") {
		if in := everything.inspect(t, c); in.State == codexui.Ambiguous {
			fmt.Fprintf(&report, "%s\t%s\t%s\n", c.name(), c.state, in.Reason)
		}
	}
	golden(t, "accuracy.golden", report.String())
}

func BenchmarkInspect(b *testing.B) {
	captures := loadCaptures(b, "releases")
	evidence := make([][]codexui.Evidence, len(captures))
	for i, c := range captures {
		evidence[i] = c.evidence(b)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i = (i + 1) % len(captures) {
		codexui.Inspect(captures[i].version, captures[i].screen, evidence[i])
	}
}
