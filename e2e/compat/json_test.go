package compat_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/e2e/internal/rig"
)

// transcript collects JSON, without what differs from run to run.
type transcript struct {
	t *testing.T
	bytes.Buffer
}

var varying = regexp.MustCompile(`"(id|ask)": "[0-9a-z]{10}"|"(\w*_at|at|version|web|url|token|dir)": "[^"]*"|"(pid)": \d+`)

func (tr *transcript) add(title, text string) {
	var indented bytes.Buffer
	check(tr.t, json.Indent(&indented, []byte(strings.TrimSpace(text)), "", "  "))
	fmt.Fprintf(tr, "-- %s --\n%s\n", title, varying.ReplaceAll(indented.Bytes(), []byte(`"$1$2$3": "…"`)))
}

// compare holds the transcript to what the release printed, which is never rewritten. Only new fields may differ.
func (tr *transcript) compare(path string) {
	want, got := sections(tr.t, read(tr.t, path)), sections(tr.t, tr.Bytes())
	if diff := cmp.Diff(want, withoutAdditions(got, want)); diff != "" || len(want) == 0 {
		tr.t.Errorf("%s:\n%s", path, diff)
	}
}

func sections(t *testing.T, transcript []byte) (all []any) {
	for _, section := range strings.Split("\n"+string(transcript), "\n-- ")[1:] {
		var value any
		title, text, _ := strings.Cut(section, " --\n")
		check(t, json.Unmarshal([]byte(text), &value))
		all = append(all, []any{title, value})
	}
	return all
}

func desk(t *testing.T) *rig.Machine {
	m := rig.NewMachine(t)
	m.Configure(`machine = "desk"`)
	return m.Serve()
}

func TestTheCommandLinesJSON(t *testing.T) {
	m, tr := desk(t), &transcript{t: t}
	playScene(m)
	m.Run("machine", "add", "laptop")
	for _, args := range []string{"list --all --json", "machine list --json", "status --json"} {
		tr.add(args, m.Run(strings.Fields(args)...))
	}
	tr.add("show ID --json", m.Run("show", m.Questions()[0].ID, "--json"))
	tr.compare("testdata/cli.txtar")
}

func TestTheAPIsJSON(t *testing.T) {
	m, tr := desk(t), &transcript{t: t}
	page := m.PageURL()
	id, ask := "ID", "ASK"
	call := func(route, body string) {
		fill := strings.NewReplacer("ID", id, "ASK", ask).Replace
		method, path, _ := strings.Cut(fill(route), " ")
		req, err := http.NewRequest(method, "http://"+page.Host+path, strings.NewReader(fill(body)))
		check(t, err)
		req.Header.Set("Authorization", "Bearer "+strings.TrimPrefix(page.Fragment, "token="))
		resp, err := http.DefaultClient.Do(req)
		check(t, err)
		defer resp.Body.Close()
		text, err := io.ReadAll(resp.Body)
		check(t, err)
		tr.add(fmt.Sprint(route, " ", body, ": ", resp.StatusCode), strings.ReplaceAll(string(text), "question "+id, "question ID"))
	}
	call("POST /v1/asks", `{"agent":{"kind":"deploy","session":"7"},"key":"k","timeout":"1h","questions":[{"id":"ship","question":"Ship it?","options":[{"label":"Yes"}]}]}`)
	q := m.AwaitOpen(1)[0]
	id, ask = q.ID, q.Ask
	call("GET /v1/questions?state=open&limit=1", "")
	call("POST /v1/questions/ID/answer", `{"options":[3]}`)
	call("POST /v1/questions/ID/answer", `{"typed":"yes","by":"me","key":"1"}`)
	call("POST /v1/questions/ID/answer", `{"text":"no"}`)
	call("POST /v1/marks", `{"ids":["ID"]}`)
	call("POST /v1/marks/clear", `{"ids":["ID"]}`)
	call("GET /v1/asks/ASK/result", "")
	call("POST /v1/reports", `{"reports":[{"ask":"ASK","state":"delivered"}]}`)
	call("POST /v1/withdrawals", `{"agent":{"kind":"deploy","session":"7"}}`)
	call("GET /v1/questions/ID", "")
	call("PUT /v1/away", `{"away":true}`)
	call("POST /v1/machines", `{"name":"laptop"}`)
	call("GET /v1/machines", "")
	call("DELETE /v1/machines/laptop", "")
	call("POST /v1/reload", "")
	call("GET /v1/page", "")
	call("GET /healthz", "")
	tr.compare("testdata/api.txtar")
}
