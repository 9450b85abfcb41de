package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// maxPage is the most questions in one response.
const maxPage = 500

func (s *Server) list(c *call) (any, error) {
	params := c.r.URL.Query()
	query := inbox.Query{
		Search: params.Get("search"), Machine: params.Get("machine"), Dir: params.Get("dir"), IDPrefix: params.Get("id_prefix"),
		NewestFirst: params.Get("order") == "newest", LatestFirst: params.Get("order") == "settled",
	}
	var err error
	if query.Turns, err = c.flag("turns"); err != nil {
		return nil, err
	}
	if since := params.Get("settled_since"); since != "" && query.SettledSince.UnmarshalText([]byte(since)) != nil {
		return nil, question.Refuse(question.Invalid, "settled_since must be a time like 2026-12-31T09:00:00Z")
	}
	for name := range strings.FieldsFuncSeq(strings.Join(params["state"], ","), func(r rune) bool { return r == ',' }) {
		state := question.State(name)
		if !state.Known() {
			return nil, question.Refuse(question.Invalid, "there is no state %.40q", name)
		}
		if !slices.Contains(query.States, state) {
			query.States = append(query.States, state)
		}
	}
	limit, err := c.number("limit")
	if err != nil {
		return nil, err
	}
	if query.After, err = c.number("after"); err != nil {
		return nil, err
	}
	query.Limit, query.MaxBytes = int(min(cmp.Or(limit, maxPage), maxPage)), inbox.PageBytes

	page := listing{Questions: []shown{}, Rev: s.Inbox.Rev()}
	records, err := s.Inbox.Select(c.ctx, query)
	for _, r := range records {
		page.Questions = append(page.Questions, show(r.Question, query.Turns))
	}
	if query.Full(records) {
		last := records[len(records)-1]
		if page.Next = strconv.FormatInt(last.Seq, 10); query.LatestFirst {
			page.Next = strconv.FormatInt(last.Rev, 10)
		}
	}
	return page, err
}

// number reads a query parameter that is zero if absent.
func (c *call) number(name string) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(c.r.URL.Query().Get(name), "0"), 10, 64)
	if err != nil || n < 0 {
		return 0, question.Refuse(question.Invalid, "%s must be a whole number", name)
	}
	return n, nil
}

// flag reads a query parameter that is false if absent.
func (c *call) flag(name string) (bool, error) {
	set, err := strconv.ParseBool(cmp.Or(c.r.URL.Query().Get(name), "false"))
	if err != nil {
		return false, question.Refuse(question.Invalid, "%s must be true or false", name)
	}
	return set, nil
}

func (s *Server) get(c *call) (any, error) {
	turns, err := c.flag("turns")
	if err != nil {
		return nil, err
	}
	record, err := s.Inbox.Get(c.ctx, c.r.PathValue("id"))
	if record.Forgotten() {
		return nil, question.Refuse(question.NotFound, "question %s was forgotten", record.ID)
	}
	if record.Source != "" && record.Patience > 0 { // a source may poll, and not follow
		s.Inbox.Watch(record.Source)()
	}
	return show(record.Question, turns), err
}

func (s *Server) forget(c *call) (any, error) {
	return nil, s.Inbox.Forget(c.ctx, c.r.PathValue("id"))
}

func (s *Server) answer(c *call) (any, error) {
	reply, err := decode[question.Reply](c)
	if err != nil {
		return nil, err
	}
	reply.By = cmp.Or(reply.By, "api")
	return s.Inbox.Answer(c.ctx, c.r.PathValue("id"), reply)
}

func (s *Server) page(*call) (any, error) {
	return wire.Page{URL: s.PageURL() + "/#token=" + s.Token.value()}, nil
}

func (s *Server) rotate(c *call) (any, error) {
	if err := s.Token.rotate(); err != nil {
		return nil, err
	}
	return s.page(c)
}
