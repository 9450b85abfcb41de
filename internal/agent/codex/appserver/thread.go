package appserver

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
)

// View is how a thread stands on the server.
type View struct {
	Loaded bool
	Active bool // a turn runs
	// Waiting is set while any request is pending, even one that has not reached this connection yet.
	Waiting  bool
	Requests []Request // pending, oldest first
	// Allowed tells, for items of this turn, whether they were seen to run or to be declined
	// since they last asked for approval.
	Allowed map[string]bool
}

type status struct {
	Type        string
	ActiveFlags []string
}

type thread struct {
	changed    func()
	status     *status // nil until it is known
	subscribed bool
	requests   []*Request
	items      []*Item // under way, and not yet claimed by a request
	allowed    map[string]bool
}

// Follow returns how a thread stands, and has changed called whenever that may
// be different; changed must not block. Call it again each time, from one
// goroutine: it subscribes only while the thread is active, because a
// subscriber keeps a thread loaded after its terminal has closed.
func (c *Conn) Follow(ctx context.Context, threadID string, changed func()) (View, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	th := c.threads[threadID]
	if th == nil {
		th = &thread{changed: changed, allowed: map[string]bool{}}
		c.threads[threadID] = th
	}
	th.changed = changed
	call := func(method string, params object, result any) error { // with the lock released
		c.mu.Unlock()
		defer c.mu.Lock()
		params["threadId"] = threadID
		return c.call(ctx, method, params, result)
	}
	if th.status == nil {
		var read struct{ Thread struct{ Status status } }
		if err := call("thread/read", object{}, &read); err != nil {
			return View{}, err
		}
		if th.status == nil { // or else a notification has overtaken the reply
			th.status = &read.Thread.Status
		}
		// Every connection is subscribed to a new sub-agent without asking.
		th.subscribed = th.status.Type != "active"
	}
	if th.status.Type != "active" {
		return th.leave(call)
	}
	if !th.subscribed {
		if err := call("thread/resume", object{"excludeTurns": true}, nil); err != nil {
			return View{}, err
		}
		th.subscribed = true
	}
	err := th.fetchItems(call)
	return th.view(), err
}

type caller func(method string, params object, result any) error

func (th *thread) leave(call caller) (View, error) {
	th.requests, th.items = nil, nil
	last := th.view()
	clear(th.allowed)
	if !th.subscribed {
		return last, nil
	}
	th.subscribed = false
	return last, call("thread/unsubscribe", object{}, nil)
}

// fetchItems finds the items that began before the subscription did.
func (th *thread) fetchItems(call caller) error {
	for {
		lacking := slices.DeleteFunc(slices.Clone(th.requests), func(r *Request) bool { return r.fetched || !r.lacksItem() })
		if len(lacking) == 0 {
			return nil
		}
		var resumed struct {
			InitialTurnsPage struct {
				Data []struct{ Items []json.RawMessage }
			}
		}
		params := object{"excludeTurns": true, "initialTurnsPage": object{"limit": 1, "itemsView": "full"}}
		if err := call("thread/resume", params, &resumed); err != nil {
			return err
		}
		for _, turn := range resumed.InitialTurnsPage.Data {
			for _, raw := range turn.Items {
				th.track(raw)
			}
		}
		for _, r := range lacking {
			r.fetched = true
			th.claim(r)
		}
	}
}

func (th *thread) view() View {
	v := View{
		Loaded: th.status.Type != "notLoaded", Active: th.status.Type == "active",
		Waiting: len(th.status.ActiveFlags) > 0, Allowed: maps.Clone(th.allowed),
	}
	for _, r := range th.requests {
		v.Requests = append(v.Requests, *r)
	}
	return v
}

// notice takes in a notification or a request.
func (c *Conn) notice(m message) {
	var p struct {
		ThreadID, ItemID string
		RequestID, Item  json.RawMessage
		Status           *status
	}
	_ = json.Unmarshal(m.Params, &p) // other methods use these names for other types
	th := c.threads[p.ThreadID]
	if th == nil {
		return
	}
	switch m.Method {
	case "thread/status/changed":
		if p.Status != nil {
			th.status = p.Status
		}
	case "thread/closed":
		delete(c.threads, p.ThreadID)
	case "item/started", "item/completed":
		th.track(p.Item)
	case "item/commandExecution/outputDelta":
		// While an item waits to run again, its output is that of the run before.
		if th.allowed[p.ItemID] || slices.ContainsFunc(th.requests, func(r *Request) bool { return r.ItemID == p.ItemID }) {
			return
		}
		th.allowed[p.ItemID] = true
	case CommandApproval, EditApproval, PermissionApproval, Elicitation, UserInput:
		r := &Request{ID: string(m.ID), Method: m.Method}
		if th.request(r.ID) != nil {
			return
		}
		r.Garbled = json.Unmarshal(m.Params, r) != nil
		th.claim(r)
		delete(th.allowed, r.ItemID) // it may have run once already, in the sandbox
		th.requests = append(th.requests, r)
	case "serverRequest/resolved":
		th.requests = slices.DeleteFunc(th.requests, func(r *Request) bool { return r.ID == string(p.RequestID) })
	default:
		return
	}
	th.changed()
}

func (th *thread) track(raw json.RawMessage) {
	it := new(Item)
	_ = json.Unmarshal(raw, it) // other items use these names for other types
	th.items = slices.DeleteFunc(th.items, func(old *Item) bool { return old.ID == it.ID })
	claimed := slices.ContainsFunc(th.requests, func(r *Request) bool { return r.Item != nil && r.Item.ID == it.ID })
	switch {
	case it.Status == "declined":
		th.allowed[it.ID] = false
	case it.Status == "inProgress" && !claimed && (it.Type == "fileChange" || it.Type == "mcpToolCall"):
		th.items = append(th.items, it)
	}
}

func (th *thread) claim(r *Request) {
	if i := slices.IndexFunc(th.items, r.isFor); i >= 0 && r.lacksItem() {
		r.Item, r.ItemID = th.items[i], th.items[i].ID
		th.items = slices.Delete(th.items, i, i+1)
	}
}

func (th *thread) request(id string) *Request {
	if i := slices.IndexFunc(th.requests, func(r *Request) bool { return r.ID == id }); i >= 0 {
		return th.requests[i]
	}
	return nil
}
