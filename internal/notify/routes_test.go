package notify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

const annsChat = `
[feishu]
app_id = "id"
app_secret = "secret"
chat = "ann"
allow = ["ann"]
`

const teamRoutes = annsChat + `
[[route]]
dir = "/code/secret"
to = []
[[route]]
dir = "/code/api"
kinds = ["question"]
to = ["feishu:group"]
allow = ["feishu:cat"]
[[route]]
machine = "desktop"
to = ["feishu:group-desktop"]
`

func parse(t *testing.T, toml string) config.Config {
	t.Helper()
	cfg, err := config.Parse(config.Home(t.TempDir()), []byte(toml))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestNobodyNewGetsATurnUnasked(t *testing.T) {
	group := strings.Replace(annsChat, `chat = "ann"`, `chat = "group"`, 1)
	ann := []string{"ann"}
	for name, c := range map[string]struct {
		toml string
		want Audience
	}{
		"a direct chat":                   {annsChat, Audience{ann, ann}},
		"one whose kinds leave it out":    {annsChat + `kinds = ["question", "approval", "plan"]`, Audience{}},
		"a group":                         {group, Audience{}},
		"a group that names it":           {group + `kinds = ["turn"]`, Audience{[]string{"group"}, ann}},
		"a route's chat":                  {annsChat + "[[route]]\nto = ['feishu:team']", Audience{}},
		"the same, named by the table":    {annsChat + "kinds = ['turn']\n[[route]]\nto = ['feishu:team']", Audience{}},
		"a route that keeps the own chat": {annsChat + "[[route]]\nto = ['feishu:team', 'feishu:ann']", Audience{ann, ann}},
		"a route's people":                {annsChat + "[[route]]\nallow = ['feishu:cat']", Audience{ann, ann}},
		"a route for other kinds":         {annsChat + "[[route]]\nkinds = ['question']\nto = ['feishu:team']", Audience{ann, ann}},
		"a route that keeps all out":      {annsChat + "[[route]]\nto = []", Audience{}},
		"one that keeps questions out":    {annsChat + "[[route]]\nkinds = ['question']\nto = []", Audience{}},
		"one that keeps approvals out":    {annsChat + "[[route]]\nkinds = ['approval']\nto = []", Audience{ann, ann}},
		"a route that names it": {
			annsChat + "[[route]]\nkinds = ['turn']\nto = ['feishu:team']\nallow = ['feishu:cat']", Audience{[]string{"team"}, []string{"ann", "cat"}},
		},
	} {
		cfg := parse(t, c.toml)
		got := New(Options{Config: cfg}).rules.Load().audience("feishu", subject{kind: question.KindTurn, dir: "/code/api"})
		if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if told := idsOn("feishu", TurnsGoTo(cfg)); !cmp.Equal(told, c.want.Chats) {
			t.Errorf("%s: the person is told that turns go to %q", name, told)
		}
	}
}

func TestWhatARouteKeepsOut(t *testing.T) {
	code, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.Symlink(code, code+"/link")
	}
	if err != nil {
		t.Fatal(err)
	}
	cfg := parse(t, annsChat+"[[route]]\ndir = '"+code+"/link'\nto = []\n[[route]]\nto = ['feishu:team']")
	for name, c := range map[string]struct {
		agent question.Agent
		out   bool
	}{
		"its directory, by its real name": {question.Agent{Dir: code + "/sub"}, true},
		"a worktree of it":                {question.Agent{Dir: "/trees/fix/sub", MainDir: code + "/sub"}, true},
		"a neighbour":                     {question.Agent{Dir: code + "-2"}, false},
		"an agent with no directory":      {question.Agent{}, false},
	} {
		q := question.Question{Kind: question.KindApproval, Agent: c.agent}
		devices := New(Options{Config: cfg}).rules.Load().audience(Devices, subjectOf(q))
		if KeptOutOfChat(cfg, q) != c.out || (devices.Chats == nil) != c.out {
			t.Errorf("%s: kept out of chat is %t, and pushed to %q", name, KeptOutOfChat(cfg, q), devices.Chats)
		}
	}
}

func TestRouteWarnings(t *testing.T) {
	got := RouteWarnings(parse(t, "machine = 'laptop'\nroute = [{dir = '/'}, {dir = '/code/*'}, {dir = '/no/such'}, {dir = '/no/such', machine = 'desktop'}]"))
	if len(got) != 2 || !strings.Contains(got[0], "route 2 has a *") || !strings.Contains(got[1], `route 3 has the dir "/no/such"`) {
		t.Errorf("the warnings are %q", got)
	}
}

func TestDescribe(t *testing.T) {
	for toml, want := range map[string]string{
		annsChat: "This chat is sent your agents' questions, the commands and diffs that they want approved, their plans and the last message of an agent that has stopped, " +
			"with the secrets that Beckon can recognise hidden.",
		"[notify]\nmask = false\nturns = 'never'" + annsChat + "announce = ['approval', 'plan']": "This chat is sent your agents' questions, with no secret hidden, " +
			"and is told when an approval or a plan waits, with the agent's name and project but none of its text.",
		annsChat + "kinds = []": "This chat is sent nothing.",
	} {
		if got := Describe(parse(t, toml), "feishu"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestRouteProblems(t *testing.T) {
	cfg := parse(t, teamRoutes+`
[[route]]
dir = "/code/api/v2"
kinds = ["question"]
[[route]]
dir = "/code/api/v2"
to = ["slack:C1"]
[[route]]
dir = "/code/api/v2/docs"
[[route]]
machine = "Desktop"
dir = "/srv"
[[route]]
kinds = []
[[route]]
dir = "/code/secrets"
`)
	want := []string{
		"route 4 can never fit: route 2 comes first and takes its questions; put the narrower route first",
		"route 5 names slack:C1, but [slack] is not set up",
		"route 6 can never fit: route 5 comes first and takes its questions; put the narrower route first",
		"route 7 can never fit: route 3 comes first and takes its questions; put the narrower route first",
		"route 8 can never fit: its kinds are empty",
	}
	if diff := cmp.Diff(want, RouteProblems(cfg)); diff != "" {
		t.Error(diff)
	}
}
