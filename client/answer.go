package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// List yields the questions in any of the given states, oldest first; with no
// states, all. It leaves out turns, and stops after yielding an error.
func (c *Client) List(ctx context.Context, states ...question.State) iter.Seq2[question.Question, error] {
	return c.Find(ctx, Filter{States: states})
}

// Filter narrows and orders a listing. The zero value is all but turns, oldest first.
type Filter struct {
	States       []question.State // any of these
	Turns        bool             // adds the turns
	Search       string           // words that must all occur, in any case
	IDPrefix     string
	SettledSince time.Time
	NewestFirst  bool
}

func (f Filter) query() url.Values {
	query := url.Values{}
	set := func(applies bool, name, value string) {
		if applies {
			query.Add(name, value)
		}
	}
	for _, state := range f.States {
		query.Add("state", string(state))
	}
	set(f.Turns, "turns", "true")
	set(f.Search != "", "search", f.Search)
	set(f.IDPrefix != "", "id_prefix", f.IDPrefix)
	set(!f.SettledSince.IsZero(), "settled_since", f.SettledSince.UTC().Format(time.RFC3339Nano))
	set(f.NewestFirst, "order", "newest")
	return query
}

// Find is List with a filter.
func (c *Client) Find(ctx context.Context, filter Filter) iter.Seq2[question.Question, error] {
	return func(yield func(question.Question, error) bool) {
		query := filter.query()
		for {
			var page wire.Questions
			if err := c.call(ctx, http.MethodGet, "/v1/questions?"+query.Encode(), nil, &page); err != nil {
				yield(question.Question{}, err)
				return
			}
			for _, q := range page.Questions {
				// A daemon of the first release knows neither filter.
				if !strings.HasPrefix(q.ID, filter.IDPrefix) || q.UpdatedAt.Before(filter.SettledSince) {
					continue
				}
				if !yield(q, nil) {
					return
				}
			}
			if page.Next == "" {
				return
			}
			query.Set("after", page.Next)
		}
	}
}

// Get returns one question.
func (c *Client) Get(ctx context.Context, id string) (q question.Question, err error) {
	err = c.callAbout(ctx, id, http.MethodGet, "", nil, &q)
	return q, err
}

// Answer gives a reply, and returns the question as it then stands. If another
// answer came first, the refusal holds it.
func (c *Client) Answer(ctx context.Context, id string, reply question.Reply) (q question.Question, err error) {
	reply.Key = cmp.Or(reply.Key, rand.Text())
	err = c.callAbout(ctx, id, http.MethodPost, "/answer", reply, &q)
	return q, err
}

// Forget erases a settled question: from the database, its cards and the hub.
func (c *Client) Forget(ctx context.Context, id string) error {
	return c.callAbout(ctx, id, http.MethodDelete, "", nil, nil)
}

// Agents returns the running agents, the longest stopped first. Answering an
// agent's open turn gives it its next prompt.
func (c *Client) Agents(ctx context.Context) ([]question.AgentStatus, error) {
	var list wire.Agents
	err := c.call(ctx, http.MethodGet, "/v1/agents", nil, &list)
	return list.Agents, err
}

func (c *Client) callAbout(ctx context.Context, id, method, action string, in, out any) error {
	if id == "" || id == "." || id == ".." { // no path can name these
		return question.Refuse(question.NotFound, "there is no question %q", id)
	}
	return c.call(ctx, method, "/v1/questions/"+url.PathEscape(id)+action, in, out)
}
