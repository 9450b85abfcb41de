package push

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/backoff"
	"github.com/beckon/beckon/internal/notify"
)

// burst is the most questions that are pushed one by one. More that are due at once come as a list.
const burst = 3

// owed is what one device has yet to be told.
type owed struct {
	questions []string
	lists     []notify.Occasion
}

// outbox sends to each device at its own pace, so that one push service's outage delays no other.
type outbox struct {
	*Pusher
	schedule *notify.Schedule
	sending  sync.WaitGroup

	mu   sync.Mutex
	owed map[string]*owed // by device, while a goroutine sends to it
}

func (o *outbox) add(ctx context.Context, more owed) {
	devices, _ := o.opts.Devices.ids()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, id := range devices {
		if o.owed[id] == nil {
			o.owed[id] = &owed{}
			o.sending.Go(func() { o.drain(ctx, id) })
		}
		o.owed[id].add(more)
	}
}

func (w *owed) add(more owed) {
	w.questions = append(w.questions, more.questions...)
	w.lists = slices.Compact(slices.Sorted(slices.Values(append(w.lists, more.lists...))))
}

// take adds what a device has come to be owed to what is left. If that makes nothing, its sender must stop.
func (o *outbox) take(id string, left owed) (all owed, some bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	left.add(*o.owed[id])
	o.owed[id] = &owed{}
	if some = len(left.questions)+len(left.lists) > 0; !some {
		delete(o.owed, id)
	}
	return left, some
}

func (o *outbox) drain(ctx context.Context, id string) {
	pauses := backoff.Pauses{First: time.Second, Longest: time.Minute}
	for left, some := o.take(id, owed{}); some && ctx.Err() == nil; left, some = o.take(id, left) {
		rest, err := o.sendNext(ctx, id, left)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			o.opts.Log.Warn("a push failed", "device", id, "error", err)
			o.opts.Devices.setProblem(id, err.Error())
		}
		if err == nil || errors.Is(err, errRefused) {
			left = rest
			pauses.Reset()
		} else {
			pauses.Wait(ctx)
		}
	}
}

// sendNext sends one push, worded from how things stand now, and returns what is owed after it.
func (o *outbox) sendNext(ctx context.Context, id string, w owed) (rest owed, err error) {
	d, keys, found := o.opts.Devices.recipient(ctx, id)
	if !found {
		return owed{}, nil
	}
	all, _ := o.schedule.Waiting(notify.Devices)
	waiting := idsOf(o.schedule.List(notify.Devices, notify.Reminder))
	untold := without(among(w.questions, waiting), d.Told)

	about, told := untold, untold
	switch {
	case slices.Equal(w.lists, []notify.Occasion{notify.Left}) && len(untold) == 0:
		about = idsOf(o.schedule.List(notify.Devices, notify.Left))
	case len(w.lists) > 0:
		about = waiting
	case 0 < len(untold) && len(untold) <= burst:
		about, told, rest.questions = untold[:1], untold[:1], untold[1:]
	}
	message, some, err := compose(ctx, o.opts.Gate, about, d.Language)
	if err != nil {
		return rest, err
	}
	if some {
		if err := o.send(ctx, d.Subscription, keys, message); errors.Is(err, errEnded) {
			return owed{}, o.opts.Devices.Remove(ctx, id)
		} else if err != nil {
			return rest, err
		}
		o.opts.Devices.setProblem(id, "")
	}
	o.record(ctx, id, append(among(d.Told, idsOf(all)), told...), d.Told, w.lists)
	return rest, nil
}

// record stores what has been sent. Its failure is no reason to send that again.
func (o *outbox) record(ctx context.Context, id string, told, before []string, lists []notify.Occasion) {
	var err error
	if !slices.Equal(told, before) {
		err = o.opts.Devices.setTold(ctx, id, told)
	}
	for _, why := range lists {
		err = errors.Join(err, o.schedule.Listed(ctx, notify.Devices, why))
	}
	if err != nil && ctx.Err() == nil {
		o.opts.Log.Warn("a push may be repeated after a restart", "error", err)
	}
}

func idsOf(items []notify.Item) []string {
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = it.Question
	}
	return ids
}

func among(ids, others []string) []string   { return filter(ids, others, true) }
func without(ids, others []string) []string { return filter(ids, others, false) }

func filter(ids, others []string, in bool) []string {
	set := make(map[string]bool, len(others))
	for _, id := range others {
		set[id] = true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return set[id] != in })
}
