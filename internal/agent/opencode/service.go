package opencode

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source/files"
)

const (
	callWait = 10 * time.Second
	// maxResponseBytes is far past any ask; only a tool's output comes near it.
	maxResponseBytes = 32 << 20
	// maxEventBytes holds the events whose details matter. Of a longer one it is enough to know that it came.
	maxEventBytes = 64 << 10
)

var (
	errNoService = errors.New("opencode's service is not running")
	errSettled   = errors.New("opencode has no such thing, or has settled it")
	errRefused   = errors.New("opencode refused the call")
)

// service is one run of opencode's background service, as its file describes it.
type service struct {
	URL, Password, Version string
	PID                    int

	process proc.ID
	client  *http.Client
	// interrupted holds, by session, the millisecond at which a turn was last cut short.
	interrupted sync.Map
}

func findService(path string) (*service, error) {
	// With no proxy and no redirect, the password goes only to the address that is checked below.
	s := &service{client: &http.Client{Transport: &http.Transport{}, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(data, s) // a file that is missing or half written names no process
	info, err := proc.Find(s.PID)
	if err != nil {
		return nil, errNoService
	}
	if u, err := url.Parse(s.URL); err != nil || !config.Loopback(u.Hostname()) {
		return nil, errors.New("its address is not a loopback address, so Beckon sends it no password")
	}
	s.process = info.ID
	return s, nil
}

func (s *service) open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	if s == nil {
		return nil, errNoService
	}
	req, err := http.NewRequestWithContext(ctx, method, s.URL+"/api"+path, body)
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth("opencode", s.Password)
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.client.Do(req)
	if err != nil {
		return nil, err
	}
	switch code := resp.StatusCode; {
	case code/100 == 2:
		return resp.Body, nil
	case code == http.StatusNotFound || code == http.StatusConflict:
		err = errSettled
	case code == http.StatusBadRequest:
		err = errRefused
	default:
		err = fmt.Errorf("opencode's service answers %s", resp.Status)
	}
	return nil, errors.Join(err, resp.Body.Close())
}

// get reads the data at a path into out.
func (s *service) get(ctx context.Context, path string, out any) error {
	ctx, cancel := context.WithTimeout(ctx, callWait)
	defer cancel()
	body, err := s.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return json.NewDecoder(io.LimitReader(body, maxResponseBytes)).Decode(&struct{ Data any }{out})
}

func (s *service) post(ctx context.Context, path string, in any) error {
	ctx, cancel := context.WithTimeout(ctx, callWait)
	defer cancel()
	data, _ := json.Marshal(in) // only strings
	body, err := s.open(ctx, http.MethodPost, path, bytes.NewReader(data))
	if err == nil {
		body.Close()
	}
	return err
}

// event is news of one session. With none named, any may have changed.
type event struct {
	Type    string
	Created int64
	Data    struct {
		SessionID, RequestID, Reply string
		Form                        struct{ SessionID string }
	}
}

// listen passes on events until the stream ends. The first says that it has begun.
func (s *service) listen(ctx context.Context, each func(event)) error {
	types := url.Values{"types": {
		"permission.asked", "permission.replied", "form.created", "form.replied", "form.cancelled",
		"session.tool.success", "session.tool.failed", "session.inbox.delivered", "session.renamed", "session.deleted",
		"session.execution.started", "session.execution.succeeded", "session.execution.failed", "session.execution.interrupted",
	}}
	body, err := s.open(ctx, http.MethodGet, "/event?"+types.Encode(), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for stream := bufio.NewReader(body); ; {
		line, _, err := files.ReadLine(stream, maxEventBytes)
		if err != nil {
			return fmt.Errorf("its events have stopped: %w", err)
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			var e event
			_ = json.Unmarshal(data, &e) // one that was cut short names no session
			if e.Type == "session.execution.interrupted" {
				s.interrupted.Store(e.Data.SessionID, e.Created)
			}
			each(e)
		}
	}
}

type sessionInfo struct {
	ID, ParentID, Title string
	Location            struct{ Directory string }
	Time                struct{ Busy, Idle int64 } // when a turn last began and ended, in milliseconds

	working bool
}

// session reads a session. A turn that ends at a denial leaves no time of its
// end: only its event tells, or its absence from the list of active sessions.
func (s *service) session(ctx context.Context, id string) (info sessionInfo, err error) {
	if err := s.get(ctx, "/session/"+id, &info); err != nil || info.Time.Busy <= info.Time.Idle {
		return info, err
	}
	if at, ok := s.interrupted.Load(id); ok && at.(int64) >= info.Time.Busy {
		return info, nil
	}
	var active map[string]any
	if err = s.get(ctx, "/session/active", &active); err == nil && active[id] == nil { // it may have ended just now
		return info, s.get(ctx, "/session/"+id, &info)
	}
	info.working = true
	return info, err
}

// message is the model's, or the one that marks the end of a turn.
type message struct {
	Outcome string
	Error   failure
	Content []struct {
		Type, Text, ID string
		State          call
	}
}

type failure struct{ Type, Message string }

// call is the state of one use of a tool.
type call struct {
	Status   string
	Input    json.RawMessage
	Error    failure
	Content  []struct{ Text string }
	Metadata struct {
		Answers   [][]string
		Truncated bool
	}
}

// tellsModel reports whether the call's result holds a text.
func (c call) tellsModel(text string) bool {
	return strings.Contains(c.Error.Message, text) || slices.ContainsFunc(c.Content, func(part struct{ Text string }) bool { return strings.Contains(part.Text, text) })
}

// read returns what the model said in a message, and one of its calls.
func (m message) read(callID string) (said string, found call) {
	for _, part := range m.Content {
		if part.Type == "text" {
			said += part.Text
		} else if part.Type == "tool" && part.ID == callID {
			found = part.State
		}
	}
	return said, found
}
