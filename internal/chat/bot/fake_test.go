package bot_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/chattest"
)

// fake is a platform in memory. A person "ann" has the direct chat "dm-ann".
type fake struct {
	mu         sync.Mutex
	traits     chat.Traits
	room       int // the most bytes of text that fit
	perSec     int // sends to a chat; zero is no limit
	searchable bool
	numbers    bool                // it prints them before choices
	backlog    func(chat.Receiver) // hands over what came while nobody listened
	dropped    int                 // how often its connections were
	receiver   chat.Receiver
	listens    int
	messages   []*message
	attempts   []time.Time // of sends
	clock      time.Time

	// These decide how a call goes. A call that is MaybeSent takes effect.
	onListen  func() error
	onSend    func(chat.Outgoing) error
	onRepaint func(chat.View) error
	slowReply time.Duration // between posting a message and saying so
}

type message struct {
	chat.Sent
	chat.View
	key       string
	silent    bool
	replyPath string
	replyTo   chat.Ref
	repaints  []time.Time
}

func newFake(name string) *fake {
	return &fake{traits: chat.Traits{Name: name, CommandPrefix: "/", Forms: true}, room: 4000}
}

func (f *fake) set(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fake) Traits() chat.Traits { return f.traits }

func (f *fake) Fits(v chat.View) bool { return len(text(v)) <= f.room }

func (f *fake) PrintsNumbers(v chat.View) bool { return f.numbers && len(v.Choices) > 0 }

func (f *fake) DropConnections() { f.set(func() { f.dropped++ }) }

func (f *fake) Rates(call chat.Call, to string) []chat.Rate {
	if call != chat.SendCall || f.perSec == 0 {
		return nil
	}
	return []chat.Rate{{Bucket: to, Calls: f.perSec, Per: time.Second}}
}

func (f *fake) Listen(ctx context.Context, r chat.Receiver) (err error) {
	f.set(func() {
		if f.receiver, f.listens = r, f.listens+1; f.onListen != nil {
			err = f.onListen()
		}
	})
	if err != nil {
		return err
	}
	r.Connected()
	var backlog func(chat.Receiver)
	if f.set(func() { backlog, f.backlog = f.backlog, nil }); backlog != nil {
		backlog(r)
	}
	r.CaughtUp()
	<-ctx.Done()
	return ctx.Err()
}

func chatOf(to string) string {
	if strings.HasPrefix(to, "group") || to == "phone" {
		return to
	}
	return "dm-" + to
}

// stamp returns a time that rises, as a platform's must. The caller holds mu.
func (f *fake) stamp() time.Time {
	if f.clock = f.clock.Add(1); time.Now().After(f.clock) {
		f.clock = time.Now().Round(0)
	}
	return f.clock
}

func (f *fake) Send(_ context.Context, m chat.Outgoing) (sent chat.Sent, err error) {
	var delay time.Duration
	f.set(func() {
		if f.attempts, delay = append(f.attempts, time.Now()), f.slowReply; f.onSend != nil {
			err = f.onSend(m)
		}
		if failure, ok := err.(*chat.Failure); ok && failure.Class != chat.MaybeSent { //nolint:errorlint // it is our own
			return
		}
		if f.traits.KeyLife > 0 {
			if i := slices.IndexFunc(f.messages, func(old *message) bool { return old.key == m.Key && time.Since(old.At) < f.traits.KeyLife }); i >= 0 {
				sent = f.messages[i].Sent
				return
			}
		}
		sent = chat.Sent{Ref: chat.Ref{Chat: chatOf(m.To), ID: fmt.Sprint(len(f.messages))}, At: f.stamp()}
		f.messages = append(f.messages, &message{Sent: sent, View: m.View, key: m.Key, replyTo: m.ReplyTo, silent: m.Silent, replyPath: m.ReplyPath})
	})
	time.Sleep(delay)
	return sent, err
}

func (f *fake) Repaint(_ context.Context, ref chat.Ref, v chat.View) (err error) {
	f.set(func() {
		if f.onRepaint != nil {
			err = f.onRepaint(v)
		}
		if i := slices.IndexFunc(f.messages, func(m *message) bool { return m.Ref == ref }); err == nil || errors.Is(err, errMaybeSent) {
			f.messages[i].View, f.messages[i].repaints = v, append(f.messages[i].repaints, time.Now())
		}
	})
	return err
}

// finder is a fake whose history can be read.
type finder struct{ *fake }

func (f finder) Find(_ context.Context, in, questionID string, _ time.Time) (cards []chat.Sent, _ error) {
	for _, m := range f.all() {
		if m.Ref.Chat == in && m.Question == questionID && len(controls(m.View)) > 0 {
			cards = append(cards, m.Sent)
		}
	}
	return cards, nil
}

// failSends makes the next sends fail, one for each error.
func (f *fake) failSends(errs ...error) {
	f.set(func() {
		f.onSend = func(chat.Outgoing) (err error) {
			if len(errs) > 0 {
				err, errs = errs[0], errs[1:]
			}
			return err
		}
	})
}

func (f *fake) all(texts ...string) (found []message) {
	f.set(func() {
		for _, m := range f.messages {
			if m.says(texts...) {
				found = append(found, *m)
			}
		}
	})
	return found
}

func (m message) says(texts ...string) bool {
	return !slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(text(m.View), s) })
}

func (m message) String() string { return fmt.Sprintf("%v %.400q\n", m.Ref, text(m.View)) }

func controls(v chat.View) []chat.Button { return chattest.Controls(v) }
func text(v chat.View) string            { return chattest.Text(v) }
