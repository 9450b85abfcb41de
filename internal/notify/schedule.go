package notify

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/config"
)

// Occasion is why a chat gets a list of what waits.
type Occasion int

// The occasions.
const (
	Reminder   Occasion = iota
	Left                // the person has left, and several turns wait; the list stands for their cards
	QuietEnded          // quiet hours or a mute are over; the list stands for the cards that were held
)

// Channel is how a Schedule has things told. Its functions are called one at a
// time and must not wait on the network. All but Due and List may be nil.
type Channel struct {
	// Silent says that it can send without a sound, which it must for
	// whatever is Quiet. Otherwise that is not due until the quiet ends.
	Silent bool
	// Due says that a chat is to be told of an item. After a restart it is said
	// again of each that still waits, unless a list stood for it.
	Due func(chat string, it Item)
	// List says that a chat is to get one list. The channel reads it from
	// [Schedule.List] when it sends it, and then calls [Schedule.Listed].
	List func(chat string, why Occasion)
	// Dropped says that an item which was due in a chat is not any more.
	Dropped func(chat string, it Item)
	// Changed says that a question has changed, or has been erased.
	Changed func(ctx context.Context, id string) error
	// Review says that all that was sent may be out of date, or may now be added
	// to: at the start, under a new configuration, and at the end of quiet hours.
	Review func(ctx context.Context) error
}

// Schedule follows the inbox for one channel, and says when to tell which chat.
// It keeps no question's text. It is safe for concurrent use.
type Schedule struct {
	gate    *Gate
	channel Channel
	woke    chan struct{}

	// These belong to Run.
	rev      int64
	rules    *rules
	wasQuiet bool
	owed     map[string]bool // as stored

	mu       sync.Mutex
	waiting  waitlist
	reached  int64           // the revision that it is in line with
	advanced chan struct{}   // closed when that rises
	listing  map[string]bool // the chats whose list at the end of the quiet has yet to be sent
}

// Schedule returns a schedule that does nothing until it is run.
func (g *Gate) Schedule(channel Channel) *Schedule {
	return &Schedule{
		gate: g, channel: channel, woke: make(chan struct{}, 1), owed: map[string]bool{}, listing: map[string]bool{}, waiting: newWaitlist(),
		advanced: make(chan struct{}),
	}
}

// Run works until ctx ends. It calls ready once it knows all that waits.
func (s *Schedule) Run(ctx context.Context, ready func()) {
	s.persist(ctx, s.load)
	if ctx.Err() == nil {
		ready()
	}
	for ctx.Err() == nil {
		changed, moved := s.gate.inbox().Changed(), s.gate.presence().Changed()
		rev := s.gate.inbox().Rev()
		var next time.Time
		s.persist(ctx, s.catchUp)
		s.persist(ctx, s.reconfigure)
		s.persist(ctx, func(ctx context.Context) (err error) {
			next, err = s.advance(ctx)
			return err
		})
		s.reach(rev)
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-changed:
		case <-moved:
		case <-s.rules.replaced:
		case <-due:
		case <-s.woke:
		case <-ctx.Done():
		}
	}
}

// reach notes that the waitlist is in line with a revision of the inbox.
func (s *Schedule) reach(rev int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.advanced)
	s.reached, s.advanced = rev, make(chan struct{})
}

// Woke tells the schedule that the machine has slept, so that its timer stood still.
func (s *Schedule) Woke() {
	select {
	case s.woke <- struct{}{}:
	default:
	}
}

// advance tells what is due, and returns when more will be.
func (s *Schedule) advance(ctx context.Context) (next time.Time, err error) {
	s.mu.Lock()
	n := s.decide(ctx, s.rules.config.Notify)
	owed := chatsOf(s.waiting.quiet)
	maps.Copy(owed, s.listing)
	s.mu.Unlock()

	for _, c := range n.cards {
		s.channel.Due(c.chat, c.item)
	}
	for chat, why := range n.lists {
		s.channel.List(chat, why)
	}
	if err := s.storeOwed(ctx, owed); err != nil {
		return n.next, err
	}
	quietUntil := s.gate.presence().QuietUntil("")
	if s.wasQuiet && quietUntil.IsZero() {
		if err := s.review(ctx); err != nil {
			return n.next, err
		}
	}
	s.wasQuiet = !quietUntil.IsZero()
	return earlier(n.next, quietUntil), nil
}

// news is what has become due.
type news struct {
	cards []dueCard
	lists map[string]Occasion // by chat
	next  time.Time           // when there will be more; zero is never
}

type dueCard struct {
	chat string
	item Item
}

// decide moves the waitlist on to the present. The caller holds the lock.
func (s *Schedule) decide(ctx context.Context, cfg config.Notify) news {
	w, n := &s.waiting, news{lists: map[string]Occasion{}}
	quiet := map[string]bool{}
	for holder := range w.holders {
		if until := s.gate.presence().QuietUntil(holder); !until.IsZero() {
			quiet[holder], n.next = true, earlier(n.next, until)
		}
	}
	ended, away := w.hush(quiet), s.away(ctx)
	due, graceEnds := w.release(cfg, s.channel.Silent, away)
	n.tell(due, func(e *entry) bool { return ended[e] && !s.channel.Silent }, func(e *entry) bool {
		return e.Turn && e.passedOver && away(e.holder)
	})
	for _, e := range due {
		w.startReminders(e, cfg)
	}
	for chat := range chatsOf(ended) {
		n.lists[chat], s.listing[chat] = QuietEnded, true
		w.noteReminder(chat, cfg) // it stands for those that were dropped
	}
	for e := range ended {
		w.expectReminders(e, cfg)
	}
	for _, chat := range w.reminders(cfg, away) {
		if _, listed := n.lists[chat]; !listed {
			n.lists[chat] = Reminder
		}
	}
	n.next = earlier(n.next, earlier(graceEnds, w.remindAt))
	return n
}

// tell has each chat told of the entries that are due. A list stands for the cards of those
// that were held for the quiet, and of the turns that were left behind, if there are several.
func (n *news) tell(due []*entry, held, leftBehind func(*entry) bool) {
	turns := counts{}
	for _, e := range due {
		for _, chat := range e.untold() {
			if leftBehind(e) {
				turns[chat]++
			}
		}
	}
	for _, e := range due {
		for _, chat := range e.untold() {
			switch e.told = append(e.told, chat); {
			case held(e):
				e.listed = append(e.listed, chat)
			case leftBehind(e) && turns[chat] > 1:
				e.listed, n.lists[chat] = append(e.listed, chat), Left
			default:
				n.cards = append(n.cards, dueCard{chat, e.in(chat)})
			}
		}
	}
}

// away asks presence once for each machine, and only where it matters, since that may ask the sensors.
func (s *Schedule) away(ctx context.Context) func(holder string) bool {
	known := map[string]bool{}
	return func(holder string) bool {
		if _, asked := known[holder]; !asked {
			known[holder] = s.gate.presence().Away(ctx, holder)
		}
		return known[holder]
	}
}

// storeOwed stores which chats get a list when the quiet ends, or have yet to be sent it.
func (s *Schedule) storeOwed(ctx context.Context, owed map[string]bool) error {
	for chat := range owed {
		if !s.owed[chat] {
			if err := s.set(ctx, owedSetting, chat, "true"); err != nil {
				return err
			}
			s.owed[chat] = true
		}
	}
	for chat := range s.owed {
		if !owed[chat] {
			if err := s.set(ctx, owedSetting, chat, ""); err != nil {
				return err
			}
			delete(s.owed, chat)
		}
	}
	return nil
}

// syncPatience keeps a schedule that cannot use the database from holding up a reply.
const syncPatience = 2 * time.Second

// Sync waits, briefly, until the schedule knows of all that has been asked and settled so far.
func (s *Schedule) Sync(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	for rev := s.gate.inbox().Rev(); ctx.Err() == nil; {
		s.mu.Lock()
		reached, advanced := s.reached, s.advanced
		s.mu.Unlock()
		if reached >= rev {
			return
		}
		select {
		case <-advanced:
		case <-ctx.Done():
		}
	}
}

// Waiting returns what waits in a chat, oldest first, and how much else waits that it is not shown.
func (s *Schedule) Waiting(chat string) (items []Item, others int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.waiting.list(chat)
}

// List returns what the list for an occasion names. If that is nothing, no list is sent.
func (s *Schedule) List(chat string, why Occasion) []Item {
	items, _ := s.Waiting(chat)
	return slices.DeleteFunc(items, func(it Item) bool { return !it.Told || why == Left && !it.Turn })
}

// Listed stores that a chat has had its list, or has come to need none.
func (s *Schedule) Listed(ctx context.Context, chat string, why Occasion) error {
	var ids []string
	for _, it := range s.List(chat, Reminder) {
		if it.Listed {
			ids = append(ids, it.Question)
		}
	}
	if err := s.set(ctx, listedSetting, chat, strings.Join(ids, " ")); err != nil || why == Left {
		return err
	}
	s.mu.Lock()
	until := s.waiting.noteReminder(chat, s.gate.rules().config.Notify)
	delete(s.listing, chat)
	s.mu.Unlock()
	defer s.Woke() // to store that it is owed no more
	return s.set(ctx, remindedSetting, chat, until.Format(time.RFC3339Nano))
}

// The settings that a schedule keeps for each chat.
const (
	remindedSetting = "reminded" // the reminders due by this time are done
	listedSetting   = "listed"   // the ids of the questions whose cards a list stood for
	owedSetting     = "quiet"    // it gets a list when quiet hours end
)

func (s *Schedule) setting(topic, chat string) string {
	return fmt.Sprintf("chat/%s/%s/%s", s.gate.name, topic, chat)
}

func (s *Schedule) set(ctx context.Context, topic, chat, value string) error {
	return s.gate.notifier.opts.Store.SetSetting(ctx, s.setting(topic, chat), value)
}
