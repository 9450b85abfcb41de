// Package compat_test holds releases to their promises: what was stored opens
// whole, and what was printed keeps its shape.
package compat_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/telegram"
	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/hub"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/store"
	"github.com/beckon/beckon/question"
)

var update = flag.Bool("update", false, "add a fixture if this stored format has none")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// contents is all that a home holds, as the release that opens it understands it.
type contents struct {
	Config   config.Config
	Records  []inbox.Record
	Cards    []chat.Card
	Machines any
	Away     bool
}

func openHome(t *testing.T, fixture string) contents {
	home := t.TempDir()
	check(t, os.CopyFS(home, os.DirFS(fixture)))
	db, err := store.Open(t.Context(), config.Home(home).Database())
	check(t, err)
	defer db.Close()
	in, err := inbox.Open(t.Context(), inbox.Options{Store: db})
	check(t, err)
	person, err := presence.Open(t.Context(), presence.Options{Store: db})
	check(t, err)
	machines, err := hub.Open(t.Context(), hub.Options{Inbox: in, Presence: person, Store: db})
	check(t, err)
	c := contents{Machines: machines.List(), Away: person.SaidAway("")}
	c.Config, err = config.Parse("/state", read(t, fixture+"/config.toml"))
	check(t, err)
	c.Records, err = in.Select(t.Context(), inbox.Query{Turns: true})
	check(t, err)
	for _, r := range c.Records {
		cards, err := db.Cards(t.Context(), chat.CardQuery{Platform: "telegram", Question: r.ID})
		check(t, err)
		c.Cards = append(c.Cards, cards...)
	}
	return c
}

func TestEveryStoredFormatOpensWhole(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	migrations, _ := filepath.Glob("../../internal/store/migrations/*.sql")
	current := fmt.Sprint("testdata/format-", len(migrations))
	if _, err := os.Stat(current); err != nil && *update {
		writeFixture(t, current)
	} else if err != nil {
		t.Fatalf("%v: add it with -update", err)
	}
	fixtures, _ := filepath.Glob("testdata/format-*")
	for _, fixture := range fixtures {
		var want, got any
		encoded, err := json.Marshal(openHome(t, fixture))
		check(t, err)
		check(t, json.Unmarshal(encoded, &got))
		check(t, json.Unmarshal(read(t, fixture+"/contents.json"), &want))
		if diff := cmp.Diff(want, withoutAdditions(got, want)); diff != "" {
			t.Errorf("%s:\n%s", fixture, diff)
		}
	}
}

// withoutAdditions drops the fields that a later release has added.
func withoutAdditions(got, want any) any {
	switch got := got.(type) {
	case map[string]any:
		fields, _ := want.(map[string]any)
		for name, value := range got {
			if wanted, ok := fields[name]; ok {
				got[name] = withoutAdditions(value, wanted)
			} else {
				delete(got, name)
			}
		}
	case []any:
		items, _ := want.([]any)
		for i := range min(len(got), len(items)) {
			got[i] = withoutAdditions(got[i], items[i])
		}
	}
	return got
}

// writeFixture has the real binary store some of everything. The configuration is the manual's own example.
func writeFixture(t *testing.T, dir string) {
	phone := telegram.New(t)
	h := rig.NewHub(t, "[notify]\ngrace = \"0s\"\n"+standin.Config(phone, standin.Settings{}))
	playScene(h.Machine)
	phone.Room().AwaitCard("Deploy?")
	laptop := h.Enrol("laptop")
	raise(laptop, question.Ask{Key: "remote", Prompts: []question.Prompt{{Question: "From the laptop?"}}})
	phone.Room().AwaitCard("From the laptop?")
	laptop.Stop()
	open := h.Questions(question.Open)
	h.Run("answer", open[len(open)-1].ID, "a proposal")
	raise(h.Machine, question.Ask{Key: "dismissed", Kind: question.KindTurn, Prompts: []question.Prompt{question.Finished("Done.")}})
	raise(h.Machine, question.Ask{Key: "failed", Kind: question.KindTurn, Prompts: []question.Prompt{question.FailedWith("Overloaded")}})
	h.Run("forget", h.Questions(question.Expired)[0].ID)
	h.Run("away")
	h.Stop()

	example := regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(read(t, "../../docs/reference/configuration.md"))[1]
	h.WriteFile(dir+"/config.toml", string(example))
	h.WriteFile(dir+"/beckon.db", string(read(t, h.BeckonHome+"/beckon.db")))
	encoded, err := json.MarshalIndent(openHome(t, dir), "", " ")
	check(t, err)
	h.WriteFile(dir+"/contents.json", string(encoded)+"\n")
}

func raise(m *rig.Machine, ask question.Ask) []question.Question {
	ask.Agent = question.Agent{Kind: "codex", Session: "01a2", Dir: "/home/me/code/api", Branch: "storage", Title: "Add storage"}
	ask.Source = "fixture"
	questions, err := m.Client.Raise(m.T.Context(), ask)
	if err != nil {
		m.T.Fatal(err)
	}
	return questions
}

// playScene leaves questions of every kind, in every state, using every field.
func playScene(m *rig.Machine) {
	databases := []question.Option{{Label: "Postgres", Description: "Needs a server"}, {Label: "SQLite"}}
	report := func(r question.Report) {
		if err := m.Client.Report(m.T.Context(), r); err != nil {
			m.T.Fatal(err)
		}
	}
	batch := raise(m, question.Ask{
		Key: "batch", Context: "I have two designs.", Timeout: new(question.Duration(100 * 365 * 24 * time.Hour)), Memo: []byte(`{"turn":7}`),
		Prompts: []question.Prompt{{Name: "db", Header: "Database", Question: "用哪个数据库？", Options: databases, MultiSelect: true}, {Question: "Deploy?"}},
	})
	m.Run("answer", batch[0].ID, "-o", "2", "--text", "and a cache")
	raise(m, question.Ask{Key: "approval", Kind: question.KindApproval, OnScreen: true, Prompts: []question.Prompt{
		{Question: "Run this command?", Detail: "make", Wider: &question.Option{Label: "Always", Description: "make, for this session"}}}})
	raise(m, question.Ask{Key: "plan", Kind: question.KindPlan, Prompts: []question.Prompt{{Question: "Go ahead?"}}})
	raise(m, question.Ask{Key: "secret", Prompts: []question.Prompt{{Question: "Password?", Secret: true}}})
	for state := range strings.FieldsSeq("delivered unconfirmed undelivered elsewhere expired withdrawn") {
		r := question.Report{State: question.State(state)}
		r.ID = raise(m, question.Ask{Key: state, Async: true, Prompts: []question.Prompt{{Question: "Which?", Options: databases}}})[0].ID
		switch r.State {
		case question.Elsewhere:
			r.Answer = &question.Answer{Options: []int{0}}
		case question.Withdrawn:
			m.Run("answer", r.ID, "--skip")
		case question.Delivered, question.Unconfirmed, question.Undelivered:
			m.Run("answer", r.ID, "sqlite", "--queue")
			report(question.Report{ID: r.ID, Offered: true})
		}
		report(r)
	}
}
