// Package config finds Beckon's home, and reads and checks its config.toml.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"

	"github.com/beckon/beckon/question"
)

// DefaultListen is the web inbox's address if none is set and the port is free.
const DefaultListen = "127.0.0.1:7717"

// Config is config.toml, with its defaults filled in and its paths absolute.
type Config struct {
	Machine  string   `toml:"machine"`
	History  Duration `toml:"history"`
	Language string   `toml:"language"`

	Web    Web    `toml:"web"`
	Ask    Ask    `toml:"ask"`
	Notify Notify `toml:"notify"`
	Tmux   Tmux   `toml:"tmux"`
	Claude Claude `toml:"claude"`

	// These are nil if their table is absent.
	Feishu   *Feishu   `toml:"feishu"`
	Slack    *Slack    `toml:"slack"`
	Telegram *Telegram `toml:"telegram"`
	Ntfy     *Ntfy     `toml:"ntfy"`
	Hub      *Hub      `toml:"hub"`

	Routes []Route `toml:"route"`
}

// Duration is written like "30s". It is a struct so that a bare number, which has no unit, is an error.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	if err := (*question.Duration)(&d.Duration).UnmarshalText(text); err != nil {
		return unstable.NewParserError(text, "%s", err) // or a bare number's error would have no line
	}
	return nil
}

// Web is the [web] table.
type Web struct {
	Listen    string `toml:"listen"` // empty means DefaultListen, or any port if that is taken
	TLSCert   string `toml:"tls_cert"`
	TLSKey    string `toml:"tls_key"`
	URL       string `toml:"url"` // where people reach the page; no trailing slash
	PlainHTTP bool   `toml:"plain_http"`
}

// Ask is the [ask] table.
type Ask struct {
	Timeout Duration `toml:"timeout"`
}

// Notify is the [notify] table.
type Notify struct {
	Grace   Duration   `toml:"grace"`
	Remind  []Duration `toml:"remind"` // ages of a question, rising
	Turns   Turns      `toml:"turns"`
	Idle    Duration   `toml:"idle"` // this long without input is away; zero leaves that to the person
	Quiet   Quiet      `toml:"quiet"`
	Desktop bool       `toml:"desktop"`
	Mask    bool       `toml:"mask"`
}

// Turns says when a stopped turn goes to chat.
type Turns string

// The values of notify.turns.
const (
	TurnsAway   Turns = "away"
	TurnsAlways Turns = "always" // after the grace
	TurnsNever  Turns = "never"
)

// Tmux is the [tmux] table.
type Tmux struct {
	Sockets []string `toml:"sockets"` // nil means the user's own servers
}

// Claude is the [claude] table.
type Claude struct {
	// PrintApprovals has `claude -p` wait for an answer to what it would refuse by itself.
	PrintApprovals bool `toml:"print_approvals"`
}

// Kinds limits which kinds of question pass. Nil lets all through.
type Kinds []question.Kind

// Has reports whether the kind passes.
func (k Kinds) Has(kind question.Kind) bool { return k == nil || slices.Contains(k, kind) }

// Names reports whether the kind is written out, which nil does for none.
func (k Kinds) Names(kind question.Kind) bool { return slices.Contains(k, kind) }

// Chat holds the keys that all chats' tables share.
type Chat struct {
	Chat     string   `toml:"-"`
	Allow    []string `toml:"-"`
	Kinds    Kinds    `toml:"kinds"`
	Announce Kinds    `toml:"announce"` // the kinds that it is only told of; ask with Names
	APIURL   string   `toml:"api_url"`  // empty means the platform's own; no trailing slash

	// Chat and Allow as the file has them.
	WrittenChat  writtenID   `toml:"chat"`
	WrittenAllow []writtenID `toml:"allow"`
}

// writtenID is an id in quotes, or a bare number as Telegram shows them.
type writtenID struct{ Text string }

// UnmarshalText drops the space that comes along with a pasted id, which would then match nobody.
func (id *writtenID) UnmarshalText(text []byte) error {
	id.Text = strings.TrimSpace(string(text))
	return nil
}

// Feishu is the [feishu] table.
type Feishu struct {
	Chat
	AppID     string `toml:"app_id"`
	AppSecret string `toml:"app_secret"`
}

// Slack is the [slack] table.
type Slack struct {
	Chat
	AppToken string `toml:"app_token"`
	BotToken string `toml:"bot_token"`
}

// Telegram is the [telegram] table.
type Telegram struct {
	Chat
	Token string `toml:"token"`
}

// Ntfy is the [ntfy] table. Its one chat and its one person are both [NtfyChat].
type Ntfy struct {
	Chat
	Topic      string `toml:"topic"`
	ReplyTopic string `toml:"reply_topic"`
	Token      string `toml:"token"` // for a server that wants one
}

// NtfyChat stands for ntfy's topic wherever a chat or a person is named, since the topic itself is a secret.
const NtfyChat = "phone"

// Route is one [[route]] table. To and Allow hold names like "feishu:oc_1".
type Route struct {
	Dir     string   `toml:"dir"`
	Machine string   `toml:"machine"`
	Kinds   Kinds    `toml:"kinds"` // it fits only these
	To      []string `toml:"to"`    // nil leaves the chats as they are; empty keeps questions out of chat
	Allow   []string `toml:"allow"`
}

// Hub is the [hub] table.
type Hub struct {
	URL       string `toml:"url"`
	Token     string `toml:"token"`
	CA        string `toml:"ca"`
	Kinds     Kinds  `toml:"kinds"`
	PlainHTTP bool   `toml:"plain_http"`
}

func defaults() Config {
	return Config{
		History:  Duration{30 * 24 * time.Hour},
		Language: "en",
		Ask:      Ask{Timeout: Duration{12 * time.Hour}}, // a night
		Claude:   Claude{PrintApprovals: true},
		Notify: Notify{
			Grace:   Duration{30 * time.Second}, // enough to read a prompt at the desk
			Remind:  []Duration{{15 * time.Minute}, {time.Hour}},
			Turns:   TurnsAway,
			Idle:    Duration{5 * time.Minute}, // longer than it takes to read a page
			Desktop: true,
			Mask:    true,
		},
	}
}

// Load reads the home's config.toml. A missing file gives the defaults.
func Load(home Home) (Config, error) {
	data, err := os.ReadFile(home.Config())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Config{}, err
	}
	return Parse(home, data)
}

// Parse reads data as the home's config.toml.
func Parse(home Home, data []byte) (Config, error) {
	c := defaults()
	if bytes.IndexByte(data, 0) >= 0 {
		return Config{}, fmt.Errorf("%s: it holds zero bytes, as a file saved as UTF-16 does: save it as UTF-8", home.Config())
	}
	data, err := unicode.UTF8BOM.NewDecoder().Bytes(data)
	if err == nil {
		err = locate(data, toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&c))
	}
	if err == nil {
		c.complete(home)
		err = c.check()
	}
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", home.Config(), err)
	}
	return c, nil
}

// locate words a decoding error by line and key. The library's own report
// quotes the lines around it, which may hold a secret.
func locate(data []byte, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("line %d: unknown key %q", line, strings.Join(first.Key(), "."))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := bad.Position()
		return fmt.Errorf("line %d: %s", line, reword(strings.TrimPrefix(bad.Error(), "toml: "), charAt(data, line, column)))
	}
	return err
}

// reword replaces the library's messages that speak of Go's types, or of one byte of a character.
func reword(message string, at rune) string {
	if at >= utf8.RuneSelf && at != utf8.RuneError {
		return fmt.Sprintf("%#U does not belong here: outside a value's text, use plain quotes, spaces and punctuation", at)
	}
	if !strings.Contains(message, "cannot decode") && !strings.Contains(message, "cannot store") && !strings.Contains(message, "config.") {
		return message
	}
	switch goType := message[strings.LastIndexByte(message, ' ')+1:]; goType {
	case "string", "config.Turns", "config.writtenID", "question.Kind":
		return `text goes in quotes, like "7"`
	case "bool":
		return "write true or false, without quotes"
	case "[]config.Duration":
		return `this key takes a list, like ["15m", "1h"]`
	case "[]string", "[]config.writtenID", "config.Kinds":
		return `this key takes a list, like ["a", "b"]`
	case "config.Duration":
		return `this key takes one duration, like "15m"`
	case "config.Quiet":
		return `this key takes two times of day, like "23:00-07:00"`
	case "[]config.Route", "config.Route", "slice":
		return "begin each route with [[route]], in two pairs of brackets"
	}
	return "a table begins with its name in one pair of brackets, like [web], and any other key takes a value"
}

// charAt returns the character at a position, whose column counts bytes from 1.
func charAt(data []byte, line, column int) (char rune) {
	if lines := bytes.Split(data, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
		char, _ = utf8.DecodeRune(lines[line-1][column-1:])
	}
	return char
}

// complete fills in what comes from outside the file.
func (c *Config) complete(home Home) {
	if c.Machine == "" {
		host, _ := os.Hostname()
		c.Machine = cmp.Or(host, "localhost")
	}
	resolve := func(path *string) {
		if *path = ExpandTilde(*path); *path != "" && !filepath.IsAbs(*path) {
			*path = home.File(*path)
		}
	}
	resolve(&c.Web.TLSCert)
	resolve(&c.Web.TLSKey)
	for i := range c.Tmux.Sockets {
		resolve(&c.Tmux.Sockets[i])
	}
	if c.Hub != nil {
		resolve(&c.Hub.CA)
	}
	for i, route := range c.Routes {
		c.Routes[i].Dir = ExpandTilde(route.Dir)
		tidyNames(route.To)
		tidyNames(route.Allow)
	}
	for _, chat := range c.Chats() {
		chat.Chat = chat.WrittenChat.Text
		for _, id := range chat.WrittenAllow {
			chat.Allow = append(chat.Allow, id.Text)
		}
	}
	if n := c.Ntfy; n != nil {
		n.Chat.Chat, n.Allow = NtfyChat, []string{NtfyChat}
		if n.Announce == nil { // whoever learns the topic can answer
			n.Announce = Kinds{question.KindApproval, question.KindPlan, question.KindTurn}
		}
	}
	for _, s := range c.secrets() {
		*s.value = strings.TrimSpace(cmp.Or(os.Getenv(s.variable()), *s.value))
	}
	for _, u := range c.urls() {
		*u.value = strings.TrimRight(strings.TrimSpace(*u.value), "/")
	}
}

// tidyNames drops the space that comes along with a pasted id, and gives a bare "ntfy" its one chat.
func tidyNames(names []string) {
	for i, name := range names {
		if names[i] = strings.TrimSpace(name); names[i] == "ntfy" {
			names[i] += ":" + NtfyChat
		}
	}
}

// Chats returns the shared keys of each chat that is set, by its name.
func (c *Config) Chats() map[string]*Chat {
	chats := map[string]*Chat{}
	if c.Feishu != nil {
		chats["feishu"] = &c.Feishu.Chat
	}
	if c.Slack != nil {
		chats["slack"] = &c.Slack.Chat
	}
	if c.Telegram != nil {
		chats["telegram"] = &c.Telegram.Chat
	}
	if c.Ntfy != nil {
		chats["ntfy"] = &c.Ntfy.Chat
	}
	return chats
}

// field is a string key of the file.
type field struct {
	key   string
	value *string
}

func (f field) variable() string {
	return "BECKON_" + strings.ToUpper(strings.ReplaceAll(f.key, ".", "_"))
}

// Secrets returns the values that must never leave in a question's text.
func (c *Config) Secrets() (values []string) {
	for _, s := range c.secrets() {
		if *s.value != "" && s.key != "feishu.app_id" {
			values = append(values, *s.value)
		}
	}
	return values
}

// secrets returns the keys that the environment may give instead. All but ntfy.token are required.
func (c *Config) secrets() (fields []field) {
	if c.Feishu != nil {
		fields = append(fields, field{"feishu.app_id", &c.Feishu.AppID}, field{"feishu.app_secret", &c.Feishu.AppSecret})
	}
	if c.Slack != nil {
		fields = append(fields, field{"slack.app_token", &c.Slack.AppToken}, field{"slack.bot_token", &c.Slack.BotToken})
	}
	if c.Telegram != nil {
		fields = append(fields, field{"telegram.token", &c.Telegram.Token})
	}
	if n := c.Ntfy; n != nil {
		fields = append(fields, field{"ntfy.topic", &n.Topic}, field{"ntfy.reply_topic", &n.ReplyTopic}, field{"ntfy.token", &n.Token})
	}
	if c.Hub != nil {
		fields = append(fields, field{"hub.token", &c.Hub.Token})
	}
	return fields
}

func (c *Config) urls() []field {
	fields := []field{{"web.url", &c.Web.URL}}
	for name, chat := range c.Chats() {
		fields = append(fields, field{name + ".api_url", &chat.APIURL})
	}
	if c.Hub != nil {
		fields = append(fields, field{"hub.url", &c.Hub.URL})
	}
	return fields
}
