package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/hub"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

type fixture struct {
	*Server
	t  *testing.T
	in *inboxtest.Inbox
}

func newFixture(t *testing.T) fixture {
	in, log := inboxtest.New(t), slog.New(slog.DiscardHandler)
	token, err := LoadToken(filepath.Join(t.TempDir(), "token"))
	machines, err2 := hub.Open(t.Context(), hub.Options{Inbox: in.Inbox, Roster: in.Roster, Presence: in.Presence, Store: in.DB, Log: log})
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = machines.Run(t.Context()) })
	return fixture{t: t, in: in, Server: New(Options{
		Inbox: in.Inbox, Roster: in.Roster, Presence: in.Presence, Hub: machines, Token: token, Page: http.NotFoundHandler(), Log: log,
		Status:      func(context.Context) (health.Status, error) { return health.Status{}, nil },
		PageURL:     func() string { return "http://127.0.0.1:7717" },
		TmuxSockets: func() []string { return nil },
		Reload:      func(context.Context) error { return nil },
	})}
}

func (f fixture) enrol(name string) string {
	m, err := f.Hub.Add(f.t.Context(), name)
	if err != nil {
		f.t.Fatal(err)
	}
	return m.Token
}

const viaSocket = "(socket)"

func (f fixture) do(token, route, body string) (int, string) {
	method, path, _ := strings.Cut(route, " ")
	handler, w := f.TCP(), httptest.NewRecorder()
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	if token == viaSocket {
		handler = f.Socket()
	} else if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	handler.ServeHTTP(w, r)
	return w.Code, w.Body.String()
}

func TestEveryRouteAgainstEveryPrincipal(t *testing.T) {
	const person, source, enrolled = "socket owner", "socket owner machine", "machine"
	allowed := map[string]string{
		"GET /healthz":                   "socket owner machine nobody wrong removed",
		"GET /v1/questions":              person,
		"GET /v1/questions/{id}":         person,
		"POST /v1/questions/{id}/answer": person,
		"GET /v1/events":                 person,
		"PUT /v1/away":                   person,
		"DELETE /v1/questions/{id}":      person,
		"GET /v1/agents":                 person,
		"GET /v1/agents/waiting":         person,
		"GET /v1/presence":               person,
		"POST /v1/input":                 person,
		"PUT /v1/mute":                   person,
		"GET /v1/asks":                   person,
		"GET /v1/asks/{ask}/end":         source,
		"GET /v1/terminals/{id}":         "socket",
		"GET /v1/status":                 person,
		"POST /v1/reload":                person,
		"GET /v1/page":                   person,
		"POST /v1/page/rotate":           person,
		"GET /v1/machines":               person,
		"POST /v1/machines":              person,
		"DELETE /v1/machines/{name}":     person,
		"POST /v1/asks":                  source,
		"GET /v1/asks/{ask}/result":      source,
		"POST /v1/reports":               source,
		"POST /v1/marks":                 source,
		"POST /v1/marks/clear":           source,
		"POST /v1/withdrawals":           source,
		"POST /v1/hooks/{name}":          "socket",
		"GET /v1/uplink":                 enrolled,
		"POST /v1/uplink/hello":          enrolled,
		"POST /v1/uplink/questions":      enrolled,
		"GET /v1/uplink/proposals":       enrolled,
		"POST /v1/uplink/rejections":     enrolled,
	}
	f := newFixture(t)
	tokens := map[string]string{"socket": viaSocket, "machine": f.enrol("ci"), "removed": f.enrol("old"), "nobody": "", "wrong": "guess"}
	if err := f.Hub.Remove(t.Context(), "old"); err != nil {
		t.Fatal(err)
	}
	if len(f.routes()) != len(allowed) {
		t.Errorf("the API has %d routes, and this table %d", len(f.routes()), len(allowed))
	}
	for _, rt := range f.routes() {
		for _, who := range []string{"socket", "owner", "machine", "nobody", "wrong", "removed"} {
			tokens["owner"] = f.Token.value()
			status, _ := f.do(tokens[who], rt.pattern+"?since=end-the-stream", "{}")
			passed := status != http.StatusUnauthorized && status != http.StatusForbidden
			if want := strings.Contains(allowed[rt.pattern], who); passed != want {
				t.Errorf("%s as %s: status %d, but allowed = %v", rt.pattern, who, status, want)
			}
		}
	}
}

func TestAMachineReachesOnlyItsOwnQuestions(t *testing.T) {
	f := newFixture(t)
	f.enrol("victim")
	intruder := f.enrol("intruder")
	ask := inboxtest.Ask("k", "Colour?")
	ask.Source = ""
	for _, holder := range []string{"", "victim"} {
		raised, err := f.Inbox.Raise(t.Context(), inbox.Principal{Machine: holder}, ask)
		if err != nil {
			t.Fatal(err)
		}
		q := f.in.MustAnswer(raised[0].ID, question.Reply{Text: "private"})
		fill := strings.NewReplacer("ID", q.ID, "ASK", q.Ask).Replace
		for _, attempt := range [][2]string{
			{"GET /v1/asks/ASK/result", ""},
			{"POST /v1/reports", `{"reports":[{"id":"ID","state":"delivered"}]}`},
			{"POST /v1/reports", `{"reports":[{"ask":"ASK","state":"withdrawn"}]}`},
			{"POST /v1/marks", `{"ids":["ID"]}`},
			{"POST /v1/withdrawals", `{"agent":{"kind":"test","session":"one","machine":"victim"}}`},
			{"POST /v1/asks", `{"agent":{"kind":"test","session":"one","machine":"victim"},"key":"k","questions":[{"question":"Colour?"}]}`},
		} {
			_, body := f.do(intruder, fill(attempt[0]), fill(attempt[1]))
			if strings.Contains(body, "private") || strings.Contains(body, "victim") || f.in.MustGet(q.ID).Rev != q.Rev {
				t.Errorf("%s reached the question of %q: %s", attempt[0], holder, body)
			}
		}
	}
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	f := newFixture(t)
	id := f.in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID
	answer, rev := "POST /v1/questions/"+id+"/answer", f.in.Rev()
	for _, tc := range []struct {
		route, body string
		status      int
		want        string
	}{
		{answer, `{"options":[`, 400, "JSON is not valid"},
		{answer, `{"options":"0"}`, 400, "options"},
		{answer, `{"options":[2]}`, 400, "out of range"},
		{answer, `{}`, 400, "blank"},
		{answer, `{"text":"` + strings.Repeat("x", 65<<10) + `"}`, 413, "64 KiB"},
		{"POST /v1/questions/nope/answer", `{"text":"x"}`, 404, "no question"},
		{"POST /v1/asks", `{"key":"k","questions":[{"question":"Q"}]}`, 400, "agent"},
		{"POST /v1/asks", strings.Repeat(" ", maxBody+1), 413, "1 MiB"},
		{"POST /v1/reports", `{"reports":[{"id":"` + id + `","state":"withdrawn"},{"id":"` + id + `","state":"answered"}]}`, 400, "cannot report"},
		{"GET /v1/questions?state=opne", "", 400, "opne"},
		{"GET /v1/questions?limit=-1", "", 400, "limit"},
		{"POST /v1/machines", `{"name":"a/b"}`, 400, "name"},
		{"GET /v1/nothing", "", 404, "no route"},
	} {
		if status, body := f.do(viaSocket, tc.route, tc.body); status != tc.status || !strings.Contains(body, tc.want) || f.in.Rev() != rev {
			t.Errorf("%s %.40s: %d %s, want %d with %q and no change", tc.route, tc.body, status, body, tc.status, tc.want)
		}
	}
}

func (f fixture) stream(query string) *bufio.Reader {
	server := httptest.NewServer(f.TCP())
	f.t.Cleanup(server.Close)
	r, _ := http.NewRequestWithContext(f.t.Context(), http.MethodGet, server.URL+"/v1/events"+query, nil)
	r.Header.Set("Authorization", "Bearer "+f.Token.value())
	resp, err := server.Client().Do(r) //nolint:bodyclose // the request ends with the test
	if err != nil {
		f.t.Fatal(err)
	}
	return bufio.NewReader(resp.Body)
}

func (f fixture) readUntil(stream *bufio.Reader, text string) {
	f.t.Helper()
	for {
		line, err := stream.ReadString('\n')
		if err != nil {
			f.t.Fatalf("waiting for %q: %v", text, err)
		}
		if strings.Contains(line, text) {
			return
		}
	}
}

func TestAReaderThatDoesNotReadHoldsUpNobody(t *testing.T) {
	f := newFixture(t)
	stream := f.stream("")
	for i := range 24 { // more than the sockets' buffers hold
		f.in.MustRaise(inboxtest.Ask(fmt.Sprint(i), strings.Repeat("x", 512<<10)))
	}
	f.in.MustRaise(inboxtest.Ask("last", "The last one?"))
	f.readUntil(stream, "The last one?")
}

func TestARevisionFromAnotherDatabaseResetsTheReader(t *testing.T) {
	f := newFixture(t)
	f.in.MustRaise(inboxtest.Ask("k", "Colour?"))
	stream := f.stream("?since=99")
	f.readUntil(stream, "event: reset")
	f.readUntil(stream, "Colour?")
}

func TestRotatingTheTokenEndsItsStreams(t *testing.T) {
	f := newFixture(t)
	old, stream := f.Token.value(), f.stream("")
	if status, body := f.do(old, "POST /v1/page/rotate", ""); status != http.StatusOK || strings.Contains(body, old) {
		t.Fatalf("rotate: %d %s", status, body)
	}
	if _, err := io.ReadAll(stream); err != nil {
		t.Error(err)
	}
	if status, _ := f.do(old, "GET /v1/questions", ""); status != http.StatusUnauthorized {
		t.Errorf("the old token gets %d", status)
	}
}

func TestLargeQuestionsComeInShortPages(t *testing.T) {
	f := newFixture(t)
	for key := range strings.FieldsSeq("a b c d e") {
		f.in.MustRaise(inboxtest.Ask(key, strings.Repeat("x", question.MaxAskBytes-50)))
		f.in.MustRaise(inboxtest.Ask(key+key, strings.Repeat("x", 100)))
	}
	if changes, err := f.in.Changes(t.Context(), 0); err != nil || len(changes) != 1 {
		t.Errorf("%d changes at once, want 1: %v", len(changes), err)
	}
	var pages []int
	for after := "0"; after != ""; {
		var page wire.Questions
		_, body := f.do(viaSocket, "GET /v1/questions?state=open&after="+after, "")
		if err := json.Unmarshal([]byte(body), &page); err != nil {
			t.Fatal(err)
		}
		pages, after = append(pages, len(page.Questions)), page.Next
	}
	if fmt.Sprint(pages) != "[1 2 2 2 2 1]" {
		t.Errorf("the pages hold %v questions, want [1 2 2 2 2 1]", pages)
	}
}

func TestAReportCannotSwellAQuestion(t *testing.T) {
	f := newFixture(t)
	id, long := f.in.MustRaise(inboxtest.Ask("k", "Colour?"))[0].ID, strings.Repeat("x", question.MaxAskBytes+1)
	f.in.MustReport(
		question.Report{ID: id, Note: question.Note{Code: long, Text: long, Chinese: long}},
		question.Report{ID: id, State: question.Elsewhere, Answer: &question.Answer{Custom: long}, Note: question.Note{Text: long}})
	if _, body := f.do(viaSocket, "GET /v1/questions/"+id, ""); len(body) > 32<<10 || !strings.Contains(body, `"elsewhere"`) {
		t.Errorf("the question has %d bytes: %.200s", len(body), body)
	}
}
