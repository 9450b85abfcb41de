package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

const sample = `machine = "笔记本" # a comment
[ask]
timeout = "0s"
[notify]
remind = []
[web]
tls_cert = "cert.pem"
tls_key = "~/key.pem"
[feishu]
app_id = "cli_1"
kinds = []
api_url = "https://open.larksuite.com/"
[[route]]
dir = "~/code"
to = []
[[route]]
allow = ["feishu:ou_2"]
`

func TestAFileAsPeopleSaveIt(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	t.Setenv("BECKON_FEISHU_APP_SECRET", "from the environment\n")
	want := config.Config{
		Machine: "笔记本", History: config.Duration{Duration: 720 * time.Hour}, Language: "en",
		Notify: config.Notify{Grace: config.Duration{Duration: 30 * time.Second}, Remind: []config.Duration{}},
		Web:    config.Web{TLSCert: "/state/cert.pem", TLSKey: "/home/me/key.pem"},
		Feishu: &config.Feishu{AppID: "cli_1", AppSecret: "from the environment", Chat: config.Chat{Kinds: config.Kinds{}, APIURL: "https://open.larksuite.com"}},
		Routes: []config.Route{{Dir: "/home/me/code", To: []string{}}, {Allow: []string{"feishu:ou_2"}}},
	}
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), strings.TrimSpace(sample), strings.Replace(sample, "ou_2", "ou_2 ", 1)} {
		got, err := config.Parse("/state", []byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%.20q: %v\n%s", text, err, diff)
		}
		if got.Feishu.Kinds.Has(question.KindApproval) {
			t.Error("an empty list of kinds lets approvals through")
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"\n[web]\nlisen = \"x\"":                               `line 3: unknown key "web.lisen"`,
		"[slak]\nbot_token = \"SECRET\"":                       `line 1: unknown key "slak"`,
		"[telegram]\ntoken = \"SECRET\"\nchat = 7":             "line 3: text and ids go in quotes",
		"[slack]\nallow = \"U1\"":                              "line 2: this key takes a list",
		"[hub]\nkinds = \"plan\"":                              "line 2: this key takes a list",
		"[web]\nplain_http = \"true\"":                         "line 2: write true or false",
		"[slack]\nbot_token = “SECRET”":                        "line 2: U+201C '“' does not belong",
		"machine =\u00a0\"a\"":                                 "line 1: U+00A0",
		"[slack]\nbot_token = \"SECRET\nchat = \"x\"":          "line 2",
		"\nhistory = \"30d\"":                                  `line 2: "30d" is not a duration`,
		"[ask]\ntimeout = 60":                                  `line 2: "60" is not a duration`,
		"[notify]\ngrace = \"-1s\"":                            "not a duration",
		"[notify]\nremind = [\"1h\", \"15m\"]":                 "notify.remind",
		`history = "0s"`:                                       "history",
		`language = "fr"`:                                      `"fr"`,
		"[web]\nlisten = \"7717\"":                             "a host and a port",
		"[web]\nlisten = \":7717\"":                            "plain_http",
		"[web]\ntls_cert = \"c\"":                              "go together",
		"[web]\nurl = \"beckon.example\"":                      "web.url",
		"[slack]\nbot_token = \"SECRET\"":                      "BECKON_SLACK_APP_TOKEN",
		"[telegram]\ntoken = \"SECRET\"\nkinds = [\"plans\"]":  `"plans"`,
		"[hub]\ntoken = \"SECRET\"":                            "hub.url is missing",
		"[hub]\ntoken = \"SECRET\"\nurl = \"http://hub.test\"": "in the clear",
		"[[route]]\n[[route]]\nto = [\"oc_1\"]":                "route 2",
		"[[route]]\ndir = \"code\"":                            "must begin with /",
	} {
		_, err := config.Parse("/state", []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "/state/config.toml") || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: error = %v, want the file and %q, and no secret", text, err, want)
		}
	}
}
