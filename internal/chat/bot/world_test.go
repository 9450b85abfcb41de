package bot_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/bot"
	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/internal/presence"
	"github.com/beckon/beckon/internal/roster"
	"github.com/beckon/beckon/internal/store"
	"github.com/beckon/beckon/question"
)

const annsChat = `
[feishu]
app_id = "id"
app_secret = "secret"
chat = "ann"
allow = ["ann", "bob"]
`

var (
	errTryAgain   = &chat.Failure{Class: chat.TryAgain, Err: errors.New("down")}
	errPermanent  = &chat.Failure{Class: chat.Permanent, Err: errors.New("not in the group"), Fix: "add the bot"}
	errServerDown = &chat.Failure{Class: chat.ServerDown, Err: errors.New("502 Bad Gateway")}
	errMaybeSent  = errors.New("timed out")
)

// world is a real inbox and database, and a bot on a fake platform, in a bubble of fake time.
type world struct {
	*testing.T
	*fake
	db        *watchedStore
	inbox     *inbox.Inbox
	bot       *bot.Bot
	cfg       config.Config
	presence  *presence.Presence
	roster    *roster.Roster
	notifier  *notify.Notifier
	idleSince atomic.Pointer[time.Time] // the last key that the sensors have seen
	stop      func()                    // ends the inbox's clock and the bots
	ctx       context.Context
	parts     sync.WaitGroup
}

// watchedStore counts what is read, and can be made to fail.
type watchedStore struct {
	*store.DB
	reads  atomic.Int64
	broken atomic.Bool
}

func (s *watchedStore) Select(ctx context.Context, q inbox.Query) ([]inbox.Record, error) {
	records, err := s.DB.Select(ctx, q)
	s.reads.Add(1 + int64(len(records)))
	return records, err
}

func (s *watchedStore) Cards(ctx context.Context, q chat.CardQuery) ([]chat.Card, error) {
	cards, err := s.DB.Cards(ctx, q)
	s.reads.Add(1 + int64(len(cards)))
	return cards, err
}

func (s *watchedStore) SaveCard(ctx context.Context, platform string, c chat.Card, replaces ...chat.Ref) error {
	if s.broken.Load() {
		return errors.New("disk full")
	}
	return s.DB.SaveCard(ctx, platform, c, replaces...)
}

func (s *watchedStore) NoteCard(ctx context.Context, platform string, c chat.Card) error {
	if s.broken.Load() {
		return errors.New("disk full")
	}
	return s.DB.NoteCard(ctx, platform, c)
}

func (s *watchedStore) SaveHeard(ctx context.Context, platform string, m chat.Ref, cutoff time.Time) error {
	if s.broken.Load() {
		return errors.New("disk full")
	}
	return s.DB.SaveHeard(ctx, platform, m, cutoff)
}

func (s *watchedStore) SetSetting(ctx context.Context, key, value string) error {
	if s.broken.Load() {
		return errors.New("disk full")
	}
	return s.DB.SetSetting(ctx, key, value)
}

// inWorld runs a test. Each of the tweaks changes the platform before the bot first sees it.
func inWorld(t *testing.T, toml string, test func(*world), tweaks ...func(*fake)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		db, err := store.Open(context.Background(), t.TempDir()+"/beckon.db")
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		w := &world{T: t, fake: newFake("feishu"), db: &watchedStore{DB: db}}
		for _, tweak := range tweaks {
			tweak(w.fake)
		}
		w.configure(toml)
		w.start()
		defer func() { w.stop() }()
		test(w)
	})
}

func idempotent(f *fake)   { f.traits.KeyLife = time.Hour }
func searchable(f *fake)   { f.searchable = true }
func silent(f *fake)       { f.traits.Silent = true }
func withoutForms(f *fake) { f.traits.Forms = false }

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) configure(toml string) {
	var err error
	w.cfg, err = config.Parse(config.Home(w.TempDir()), []byte(toml))
	w.must(err)
}

// reconfigure puts a configuration in force while all runs.
func (w *world) reconfigure(toml string) {
	w.configure(toml)
	w.presence.Configure(w.cfg.Notify)
	w.notifier.Configure(w.cfg)
	synctest.Wait()
}

func (w *world) start() {
	w.prepare()
	w.run(w.bot)
}

// prepare starts everything but the bot.
func (w *world) prepare() {
	ctx, cancel := context.WithCancel(context.Background())
	w.ctx, w.stop = ctx, func() { cancel(); w.parts.Wait() }
	log := slog.New(slog.DiscardHandler)
	in, err := inbox.Open(ctx, inbox.Options{
		Store: w.db, Machine: "laptop", History: w.cfg.History.Duration, Log: log, CatchUp: func(ctx context.Context) { w.bot.CatchUp(ctx) },
	})
	w.must(err)
	here, err := presence.Open(ctx, presence.Options{
		Store: w.db, Waiting: func() (bool, <-chan struct{}) { return true, nil },
		Sense: func(context.Context) (r presence.Reading) {
			if last := w.idleSince.Load(); last != nil {
				r.Terminal = *last
			}
			return r
		},
	})
	w.must(err)
	here.Configure(w.cfg.Notify)
	w.inbox, w.presence, w.roster = in, here, roster.New(in, "laptop")
	w.notifier = notify.New(notify.Options{Config: w.cfg, Inbox: in, Presence: here, Roster: w.roster, Store: w.db, Log: log})
	if w.searchable {
		w.bot = w.build(finder{w.fake})
	} else {
		w.bot = w.build(w.fake)
	}
	w.parts.Go(func() { _ = in.Run(ctx) })
	w.parts.Go(func() { _ = here.Run(ctx) })
}

func (w *world) build(p chat.Platform) *bot.Bot {
	b, err := bot.New(w.ctx, bot.Options{Platform: p, Gate: w.notifier.ChatGate(p.Traits().Name), Store: w.db, Log: slog.New(slog.DiscardHandler)})
	w.must(err)
	return b
}

func (w *world) run(b *bot.Bot) {
	ctx := w.ctx
	w.parts.Go(func() { _ = b.Run(ctx) })
	synctest.Wait()
}

// setAway sets a machine's switch; this one has no name.
func (w *world) setAway(machine string, away bool) {
	w.Helper()
	w.must(w.presence.SetAway(context.Background(), machine, away, 0))
	synctest.Wait()
}

// publish copies an ask as the hub does for a machine, and returns its questions.
func (w *world) publish(machine string, ask question.Ask) []question.Question {
	w.Helper()
	ask.Agent.Kind, ask.Agent.Session, ask.Key = "codex", rand.Text(), "k"
	questions, err := ask.Questions()
	w.must(err)
	id := strings.ToLower(rand.Text()[:10])
	for i := range questions {
		q := &questions[i]
		q.ID, q.Ask, q.AskedAt = fmt.Sprint(id, i), id, time.Now()
	}
	w.republish(machine, questions...)
	return questions
}

func (w *world) republish(machine string, questions ...question.Question) {
	w.Helper()
	for i := range questions {
		questions[i].Rev = w.inbox.Rev() + 1
	}
	if refused, err := w.inbox.Publish(context.Background(), machine, 0, questions); err != nil || len(refused) > 0 {
		w.Fatal(refused, err)
	}
	synctest.Wait()
}

func (w *world) restart() {
	w.stop()
	w.start()
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func prompt(text string, labels ...string) question.Prompt {
	p := question.Prompt{Question: text}
	for _, label := range labels {
		p.Options = append(p.Options, question.Option{Label: label})
	}
	return p
}

// raise asks as a new agent, unless the ask names one, and returns the ids.
func (w *world) raise(ask question.Ask) (ids []string) {
	w.Helper()
	ask.Key, ask.Source, ask.Agent.Kind = rand.Text(), "test", "codex"
	if ask.Agent.Session == "" {
		ask.Agent.Session = rand.Text()
	}
	questions, err := w.inbox.Raise(context.Background(), inbox.Local, ask)
	w.must(err)
	synctest.Wait()
	for _, q := range questions {
		ids = append(ids, q.ID)
	}
	return ids
}

func (w *world) ask(text string, labels ...string) string {
	w.Helper()
	return w.raise(question.Ask{Prompts: []question.Prompt{prompt(text, labels...)}})[0]
}

func (w *world) askOnScreen(text string) string {
	w.Helper()
	return w.raise(question.Ask{Prompts: []question.Prompt{prompt(text)}, OnScreen: true})[0]
}

func (w *world) approve(command string) string {
	w.Helper()
	return w.raise(question.Ask{
		Kind: question.KindApproval, Agent: question.Agent{Dir: "/code/api"},
		Prompts: []question.Prompt{{Question: "Run this?", Detail: command}},
	})[0]
}

func (w *world) report(r question.Report) {
	w.Helper()
	w.must(w.inbox.Report(context.Background(), inbox.Local, r))
	synctest.Wait()
}

func (w *world) answerOnTheWeb(id, text string) {
	w.Helper()
	_, err := w.inbox.Answer(context.Background(), id, question.Reply{Typed: text, By: "web"})
	w.must(err)
	synctest.Wait()
}

// wantAnswer checks what the inbox holds; "" means that the question is open.
func (w *world) wantAnswer(id, want string) question.Question {
	w.Helper()
	r, err := w.inbox.Get(context.Background(), id)
	w.must(err)
	got := ""
	if a := r.Answer; a != nil {
		got = strings.Trim(strings.Join(a.Selected, "+")+"|"+a.Custom, "|")
	}
	if got != want || want == "" && r.State != question.Open {
		w.Fatalf("%q is %s with the answer %q, want %q", r.Question.Question, r.State, got, want)
	}
	return r.Question
}

// want checks how many messages say all of the texts, and returns the last.
func (w *world) want(n int, texts ...string) (last message) {
	w.Helper()
	found := w.all(texts...)
	if len(found) != n {
		w.Fatalf("%d messages say %q, want %d. All:\n%.20v", len(found), texts, n, w.all())
	}
	if n > 0 {
		last = found[n-1]
	}
	return last
}

func (w *world) tap(user string, m message, label string) chat.Outcome {
	w.Helper()
	buttons := controls(m.View)
	i := slices.IndexFunc(buttons, func(b chat.Button) bool { return b.Label.En == label })
	if i < 0 {
		w.Fatalf("no [%s] on %v", label, m)
	}
	return w.click(chat.Click{User: user, Card: m.Ref, Action: buttons[i].Action})
}

func (w *world) click(c chat.Click) chat.Outcome {
	defer synctest.Wait()
	c.ID = rand.Text()
	return w.bot.Click(context.Background(), c)
}

func (w *world) wantRefusal(o chat.Outcome, why string) {
	w.Helper()
	if !o.Refused || !strings.Contains(o.Toast.En, why) || o.Toast.Zh == "" {
		w.Errorf("the outcome is %+v, want a refusal with %q, in both languages", o, why)
	}
}

// write makes a message from Ann in her direct chat, without delivering it.
func (w *world) write(text string) (m chat.Message) {
	w.set(func() {
		m = chat.Message{Ref: chat.Ref{Chat: "dm-ann", ID: rand.Text()}, User: "ann", At: w.stamp(), Text: text, Direct: true}
	})
	return m
}

func (w *world) deliver(m chat.Message) {
	w.Helper()
	w.must(w.bot.Message(context.Background(), m))
	synctest.Wait()
}

func (w *world) say(text string) {
	w.Helper()
	w.deliver(w.write(text))
}

func (w *world) reply(user string, to message, text string) {
	w.Helper()
	m := w.write(text)
	m.User, m.Ref.Chat, m.Quotes, m.Direct = user, to.Ref.Chat, to.Ref.ID, to.Ref.Chat == chatOf(user)
	w.deliver(m)
}

func (w *world) wantHealth(ok bool, detail string) {
	w.Helper()
	if link := w.bot.Health().Links[0]; link.OK != ok || !strings.Contains(link.Detail+" "+link.Fix, detail) {
		w.Errorf("health is %+v, want %v with %q", link, ok, detail)
	}
}

// overwrite stores a record as a hub does, and starts again on it.
func (w *world) overwrite(id string, edit func(*inbox.Record)) {
	w.Helper()
	r, err := w.inbox.Get(context.Background(), id)
	w.must(err)
	w.stop()
	r.Rev, r.UpdatedAt = w.inbox.Rev()+1, time.Now()
	edit(&r)
	w.must(w.db.Save(context.Background(), []inbox.Record{r}))
	w.start()
}
