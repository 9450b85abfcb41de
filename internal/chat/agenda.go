package chat

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/config"
)

// agenda is what waits for a person, and when to tell them. It holds no text.
type agenda struct {
	grace  time.Duration
	remind []time.Duration // ages, rising
	// ahead is how early a reminder may come, so that one message serves agents
	// that asked at about the same time. It is also the least gap between two.
	ahead time.Duration

	mu       sync.Mutex
	items    map[string]*item     // by a blocking ask's id, or an async question's
	held     map[string][]*item   // those in their grace, by machine, oldest first
	reminded map[string]time.Time // by chat: the reminders due by then are done
	remindAt time.Time            // no reminder is due sooner; zero is never
}

// item is a question that waits, or the first that does of a blocking ask.
type item struct {
	key            string
	question       string
	machine, agent string
	index          int
	seq            int64
	since          time.Time
	chats          []string
	held           bool
}

func newAgenda(notify config.Notify, reminded map[string]string) *agenda {
	a := &agenda{grace: notify.Grace.Duration, items: map[string]*item{}, held: map[string][]*item{}, reminded: map[string]time.Time{}}
	var last time.Duration
	for i, age := range notify.Remind {
		if half := (age.Duration - last) / 2; i == 0 || half < a.ahead {
			a.ahead = half
		}
		a.remind, last = append(a.remind, age.Duration), age.Duration
	}
	for chat, value := range reminded {
		a.reminded[chat], _ = time.Parse(time.RFC3339Nano, value) // at worst, one reminder too many
	}
	return a
}

func (a *agenda) get(key string) (item, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if it := a.items[key]; it != nil {
		return *it, true
	}
	return item{}, false
}

// put adds an item, or moves it on to another question of its ask. It reports
// whether the item is in its grace, which only one that is on screen gets.
func (a *agenda) put(it item, onScreen bool) (held bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if old := a.items[it.key]; old != nil {
		old.question, old.index, old.seq = it.question, it.index, it.seq
		return old.held
	}
	a.items[it.key] = &it
	if it.held = onScreen && time.Since(it.since) < a.grace; it.held {
		a.held[it.machine] = append(a.held[it.machine], &it)
	} else {
		a.expectReminders(&it)
	}
	return it.held
}

func (a *agenda) remove(key string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if it := a.items[key]; it != nil {
		it.held = false
		delete(a.items, key)
	}
}

// release returns the items whose grace has ended, or whose person has gone
// away, and when the next grace ends.
func (a *agenda) release(away func(machine string) bool) (due []item, next time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	for machine, queue := range a.held {
		gone := away(machine)
		for ; len(queue) > 0; queue = queue[1:] {
			it := queue[0]
			if !it.held {
				continue
			}
			if end := it.since.Add(a.grace); !gone && end.After(now) {
				next = earlier(next, end)
				break
			}
			it.held = false
			a.expectReminders(it)
			due = append(due, *it)
		}
		if a.held[machine] = queue; len(queue) == 0 {
			delete(a.held, machine)
		}
	}
	slices.SortFunc(due, oldestFirst)
	return due, next
}

func (a *agenda) expectReminders(it *item) {
	for _, chat := range it.chats {
		a.remindAt = earlier(a.remindAt, a.nextReminder(it, chat))
	}
}

func (a *agenda) nextReminder(it *item, chat string) time.Time {
	for _, age := range a.remind {
		if at := it.since.Add(age); at.After(a.reminded[chat]) {
			return at
		}
	}
	return time.Time{}
}

// reminders returns the chats that are due one, and when to ask again. However
// many have come due in a chat, it gets one.
func (a *agenda) reminders() (chats []string, next time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if a.remindAt.IsZero() || a.remindAt.After(now) {
		return nil, a.remindAt
	}
	a.remindAt = time.Time{}
	for _, it := range a.items {
		if it.held {
			continue
		}
		for _, chat := range it.chats {
			if at := a.nextReminder(it, chat); !at.IsZero() && !at.After(now) {
				chats, a.reminded[chat] = append(chats, chat), now.Add(a.ahead).Round(0)
			}
		}
		a.expectReminders(it)
	}
	return chats, a.remindAt
}

// noteReminder records that a chat is getting its reminder, and returns the value to store.
func (a *agenda) noteReminder(chat string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reminded[chat] = time.Now().Add(a.ahead).Round(0)
	return a.reminded[chat].Format(time.RFC3339Nano)
}

// list returns what waits in a chat, oldest first.
func (a *agenda) list(chat string, withHeld bool) (items []item) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, it := range a.items {
		if (withHeld || !it.held) && slices.Contains(it.chats, chat) {
			items = append(items, *it)
		}
	}
	slices.SortFunc(items, oldestFirst)
	return items
}

func oldestFirst(a, b item) int { return cmp.Or(a.since.Compare(b.since), cmp.Compare(a.seq, b.seq)) }

// earlier returns the earlier of two times, where the zero time means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
