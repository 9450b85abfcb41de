package notify

import (
	"cmp"
	"slices"
	"time"

	"github.com/beckon/beckon/internal/config"
)

// Item is a question that waits for a person, or the first that does of a blocking ask. It holds no text.
type Item struct {
	Question       string
	Turn           bool
	Machine, Agent string
	Seq            int64 // its order of arrival
	Since          time.Time
	Quiet          bool // quiet hours or a mute hold for it

	// These two are for the chat that it is given for.
	Told   bool // its time has come
	Listed bool // a list stood for its card
}

// entry is an Item and how far its chats have been told.
type entry struct {
	Item
	index    int    // in its ask
	holder   string // its machine, as presence names it
	subject  subject
	onScreen bool

	chats, told, listed []string
	passedOver          bool      // its time had not come when it was first looked at
	remindFrom          time.Time // zero if it is owed no reminder
}

func (e *entry) in(chat string) Item {
	it := e.Item
	it.Told, it.Listed = slices.Contains(e.told, chat), slices.Contains(e.listed, chat)
	return it
}

func (e *entry) untold() []string {
	return slices.DeleteFunc(slices.Clone(e.chats), func(chat string) bool { return slices.Contains(e.told, chat) })
}

// waitlist is all that waits, whether or not the channel is shown it.
type waitlist struct {
	entries map[string]*entry // by a blocking ask's id, or else the question's
	held    map[*entry]bool   // those with a chat that has not been told
	asking  counts            // each agent's entries that are no turn, and that some chat gets
	holders counts            // each machine's entries
	quiet   map[*entry]bool   // those that are Quiet

	reminded map[string]time.Time // by chat: the reminders due by then are done
	remindAt time.Time            // no reminder is due sooner; zero is never
}

func newWaitlist() waitlist {
	return waitlist{entries: map[string]*entry{}, held: map[*entry]bool{}, asking: counts{}, holders: counts{}, quiet: map[*entry]bool{}, reminded: map[string]time.Time{}}
}

func (w *waitlist) add(key string, e *entry, chats []string) {
	w.entries[key] = e
	w.holders.add(e.holder, 1)
	w.route(e, chats)
}

// route says which chats get an entry.
func (w *waitlist) route(e *entry, chats []string) {
	dropped := func(chat string) bool { return !slices.Contains(chats, chat) }
	w.countAsking(e, -1)
	e.chats, e.told, e.listed = chats, slices.DeleteFunc(e.told, dropped), slices.DeleteFunc(e.listed, dropped)
	w.countAsking(e, 1)
	if delete(w.held, e); len(e.told) < len(chats) {
		w.held[e] = true
	}
}

func (w *waitlist) remove(key string) {
	e := w.entries[key]
	delete(w.entries, key)
	delete(w.held, e)
	delete(w.quiet, e)
	w.holders.add(e.holder, -1)
	w.countAsking(e, -1)
}

func (w *waitlist) countAsking(e *entry, n int) {
	if !e.Turn && len(e.chats) > 0 {
		w.asking.add(e.Agent, n)
	}
}

type counts map[string]int

func (c counts) add(key string, n int) {
	if c[key] += n; c[key] == 0 {
		delete(c, key)
	}
}

// hush marks the entries of the machines that are quiet. It returns those whose quiet has ended.
func (w *waitlist) hush(quiet map[string]bool) (ended map[*entry]bool) {
	ended = map[*entry]bool{}
	for e := range w.quiet {
		if !quiet[e.holder] {
			e.Quiet, ended[e] = false, true
			delete(w.quiet, e)
		}
	}
	if len(quiet) == 0 {
		return ended
	}
	for _, e := range w.entries {
		if quiet[e.holder] {
			e.Quiet, w.quiet[e] = true, true
		}
	}
	return ended
}

// release returns the entries whose time has come, oldest first, and when the next grace
// ends. A channel that cannot be silent gets none that must be quiet.
func (w *waitlist) release(cfg config.Notify, silent bool, away func(holder string) bool) (due []*entry, next time.Time) {
	now := time.Now()
	for e := range w.held {
		graceEnds := e.Since.Add(cfg.Grace.Duration)
		timed := !e.Turn || cfg.Turns == config.TurnsAlways
		switch {
		case e.Quiet && !silent, e.Turn && (cfg.Turns == config.TurnsNever || w.asking[e.Agent] > 0):
			continue
		case !e.Turn && !e.onScreen, timed && !graceEnds.After(now), away(e.holder):
			due = append(due, e)
			delete(w.held, e)
			continue
		case timed:
			next = earlier(next, graceEnds)
		}
		e.passedOver = true
	}
	slices.SortFunc(due, func(a, b *entry) int { return oldestFirst(a.Item, b.Item) })
	return due, next
}

// startReminders counts a question's age from its asking, and a turn's from when it was told.
func (w *waitlist) startReminders(e *entry, cfg config.Notify) {
	if e.remindFrom = e.Since; e.Turn && e.passedOver {
		e.remindFrom = time.Now().Round(0)
	}
	w.expectReminders(e, cfg)
}

func (w *waitlist) expectReminders(e *entry, cfg config.Notify) {
	for _, chat := range e.told {
		w.remindAt = earlier(w.remindAt, w.nextReminder(e, chat, cfg))
	}
}

func (w *waitlist) nextReminder(e *entry, chat string, cfg config.Notify) time.Time {
	for i, age := range cfg.Remind {
		if e.Quiet || e.remindFrom.IsZero() || e.Turn && i > 0 {
			break
		}
		if at := e.remindFrom.Add(age.Duration); at.After(w.reminded[chat]) {
			return at
		}
	}
	return time.Time{}
}

// reminders returns the chats that are due one. However many have come due in a chat, it gets one.
func (w *waitlist) reminders(cfg config.Notify, away func(holder string) bool) (chats []string) {
	now := time.Now()
	if w.remindAt.IsZero() || w.remindAt.After(now) {
		return nil
	}
	w.remindAt = time.Time{}
	for _, e := range w.entries {
		for _, chat := range e.told {
			switch at := w.nextReminder(e, chat, cfg); {
			case at.IsZero() || at.After(now):
			case e.Turn && (cfg.Turns == config.TurnsNever || cfg.Turns == config.TurnsAway && !away(e.holder)):
				e.remindFrom = time.Time{} // they are back, and can see it
			default:
				chats = append(chats, chat)
				w.noteReminder(chat, cfg)
			}
		}
		w.expectReminders(e, cfg)
	}
	return chats
}

// noteReminder has a list count for the reminders that are due soon after it, so
// that one serves agents which asked at about the same time. Soon is half the shortest step.
func (w *waitlist) noteReminder(chat string, cfg config.Notify) time.Time {
	var soon, last time.Duration
	for i, age := range cfg.Remind {
		if half := (age.Duration - last) / 2; i == 0 || half < soon {
			soon = half
		}
		last = age.Duration
	}
	w.reminded[chat] = time.Now().Add(soon).Round(0)
	return w.reminded[chat]
}

// list returns what waits in a chat, oldest first, and how much else waits.
func (w *waitlist) list(chat string) (items []Item, others int) {
	for _, e := range w.entries {
		if slices.Contains(e.chats, chat) {
			items = append(items, e.in(chat))
		}
	}
	slices.SortFunc(items, oldestFirst)
	return items, len(w.entries) - len(items)
}

// chatsOf returns each chat that one of the entries goes to.
func chatsOf(entries map[*entry]bool) map[string]bool {
	chats := map[string]bool{}
	for e := range entries {
		for _, chat := range e.chats {
			chats[chat] = true
		}
	}
	return chats
}

func oldestFirst(a, b Item) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Seq, b.Seq)) }
