package config_test

import (
	"regexp"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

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
		Notify: config.Notify{Grace: config.Duration{Duration: 30 * time.Second}, Remind: []config.Duration{},
			Turns: config.TurnsAway, Idle: config.Duration{Duration: 5 * time.Minute}, Desktop: true, Mask: true},
		Claude: config.Claude{PrintApprovals: true},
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
		"[telegram]\ntoken = 7":                                "line 2: text goes in quotes",
		"[notify]\nremind = \"15m\"":                           `line 2: this key takes a list, like ["15m"`,
		"[notify]\nquiet = \"23:00\"":                          "line 2: \"23:00\" is not two different times",
		"[notify]\nturns = \"idle\"":                           "notify.turns",
		"route = \"/a\"":                                       "[[route]]",
		"\xff\xfem\x00a\x00":                                   "UTF-16",
		"[ntfy]\ntopic = \"SECRET\"\nreply_topic = \"SECRET\"": "must differ",
		"[ntfy]\ntopic = \"SECRET/x\"\nreply_topic = \"b\"":    "letters, digits",
		"[slack]\nallow = \"U1\"":                              "line 2: this key takes a list",
		"[hub]\nkinds = \"plan\"":                              "line 2: this key takes a list",
		"[web]\nplain_http = \"true\"":                         "line 2: write true or false",
		"[slack]\nbot_token = “SECRET”":                        "line 2: U+201C '“' does not belong",
		"machine =\u00a0\"a\"":                                 "line 1: U+00A0",
		"[slack]\nbot_token = \"SECRET\nchat = \"x\"":          "line 2",
		"\nhistory = \"1 month\"":                              `line 2: "1 month" is not a duration`,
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

// Every key, given every shape of value, is taken or refused in the file's own terms.
func TestNoErrorNamesAGoType(t *testing.T) {
	keys := `machine history language web web.listen web.plain_http ask ask.timeout notify notify.grace notify.remind notify.turns notify.quiet
		notify.mask tmux.sockets claude telegram telegram.chat telegram.allow telegram.kinds telegram.announce ntfy.topic hub hub.kinds route`
	goWords := regexp.MustCompile(`config\.[A-Zw]|question\.|struct|slice|\[\]\w|\bbool\b|int64|of type|cannot (decode|store)|interface`)
	for key := range strings.FieldsSeq(keys) {
		texts := []string{"[" + key + "]", "[[" + key + "]]", key + ".more = 1"}
		for _, value := range []string{`"15m"`, "7", "1.5", "true", "[]", "[7]", "[[7]]", `["a"]`, "{}", "{a = 1}", "[{}]", "07:00:00", "2026-12-25"} {
			texts = append(texts, key+" = "+value)
		}
		for _, text := range texts {
			if _, err := config.Parse("/state", []byte(text)); err != nil && goWords.MatchString(err.Error()) {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestIdsMayBeBareNumbersAndDurationsDays(t *testing.T) {
	got, err := config.Parse("/state", []byte("history = '1w'\n[notify]\nremind = ['1h 30m', '2d']\n[telegram]\ntoken = 't'\nchat = -1001\nallow = [7, ' 8']"))
	if err != nil {
		t.Fatal(err)
	}
	want := []any{"-1001", []string{"7", "8"}, 168 * time.Hour, 90 * time.Minute, 48 * time.Hour}
	if diff := cmp.Diff(want, []any{got.Telegram.Chat.Chat, got.Telegram.Allow, got.History.Duration, got.Notify.Remind[0].Duration, got.Notify.Remind[1].Duration}); diff != "" {
		t.Error(diff)
	}
}

func TestQuietHoursFollowTheWallClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ hours, now, until string }{
		{"23:00-07:00", "2026-12-24T22:59:59+01:00", ""},
		{"23:00-07:00", "2026-12-24T23:00:00+01:00", "2026-12-25T07:00:00+01:00"},
		{"23:00 – 7:00", "2026-12-25T06:59:30+01:00", "2026-12-25T07:00:00+01:00"},
		{"２３：００－０７：００", "2026-12-25T07:00:00+01:00", ""},
		{"12:00-13:00", "2026-12-25T12:30:00+01:00", "2026-12-25T13:00:00+01:00"},
		{"22:00-24:00", "2026-12-25T23:30:00+01:00", "2026-12-26T00:00:00+01:00"},
		{"23:00-07:00", "2026-03-29T01:00:00+01:00", "2026-03-29T07:00:00+02:00"}, // the clocks go forward
		{"23:00-07:00", "2026-10-25T01:00:00+02:00", "2026-10-25T07:00:00+01:00"}, // and back
		{"23:00-02:30", "2026-03-29T01:00:00+01:00", "2026-03-29T03:00:00+02:00"}, // there is no 02:30
		{"", "2026-12-25T00:00:00+01:00", ""},
	} {
		var quiet config.Quiet
		now, _ := time.Parse(time.RFC3339, c.now)
		want, _ := time.Parse(time.RFC3339, c.until)
		if err := quiet.UnmarshalText([]byte(c.hours)); err != nil || !quiet.Until(now.In(berlin)).Equal(want) {
			t.Errorf("%q at %s: until %v (%v), want %s", c.hours, c.now, quiet.Until(now.In(berlin)), err, c.until)
		}
	}
}
