package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"iter"
	"net/http"
	"net/url"

	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// List yields the questions in any of the given states, oldest first; with no
// states, all. It stops after yielding an error.
func (c *Client) List(ctx context.Context, states ...question.State) iter.Seq2[question.Question, error] {
	return func(yield func(question.Question, error) bool) {
		query := url.Values{}
		for _, state := range states {
			query.Add("state", string(state))
		}
		for {
			var page wire.Questions
			if err := c.call(ctx, http.MethodGet, "/v1/questions?"+query.Encode(), nil, &page); err != nil {
				yield(question.Question{}, err)
				return
			}
			for _, q := range page.Questions {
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

func (c *Client) callAbout(ctx context.Context, id, method, action string, in, out any) error {
	if id == "" || id == "." || id == ".." { // no path can name these
		return question.Refuse(question.NotFound, "there is no question %q", id)
	}
	return c.call(ctx, method, "/v1/questions/"+url.PathEscape(id)+action, in, out)
}
