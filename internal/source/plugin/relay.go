package plugin

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/internal/proc"
	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

const (
	// maxLineBytes leaves room beside the largest ask for a call's arguments, and for JSON's escapes.
	maxLineBytes = 8 * question.MaxAskBytes
	// lastWords is how long input may still arrive from an agent that has gone.
	lastWords = 250 * time.Millisecond
	// farewell is how long receipts may keep the process once it has been told to stop.
	farewell = 2 * time.Second
)

var errAgentGone = errors.New("the agent has exited")

// Serve relays between the lines on in and out and the daemon. It returns when
// the input has ended and no ask waits for its answer, when the parent process
// has exited, or when ctx ends.
func Serve(ctx context.Context, daemon *wire.Conn, in io.Reader, out io.Writer) {
	replies := json.NewEncoder(out)
	replies.SetEscapeHTML(false)
	lines := make(chan Line)
	r := NewRelay(daemon, func(reply Reply) error { return replies.Encode(reply) })
	go func() {
		defer close(lines)
		for input := bufio.NewReader(in); ; {
			var line Line
			switch text, err := ReadLine(input, &line); {
			case question.ReasonOf(err) != "":
				r.refuse(nameOf(text), err)
			case err != nil:
				return
			default:
				lines <- line
			}
		}
	}()
	r.Run(ctx, lines)
}

// ReadLine decodes the next line that is not blank. If that line is at fault, the error is a Refusal.
func ReadLine(input *bufio.Reader, v any) (text []byte, err error) {
	for {
		line, size, err := files.ReadLine(input, maxLineBytes)
		if size > maxLineBytes {
			return line, question.Refuse(question.OverLimit, "the ask is larger than the limit of 1 MiB")
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			return line, jsonlimit.Unmarshal(line, v, "arguments")
		}
		if err != nil {
			return nil, err
		}
	}
}

// nameOf reads the type and the key of a line that cannot be decoded, as far as it is sound.
func nameOf(text []byte) (line Line) {
	members := json.NewDecoder(bytes.NewReader(text))
	_, err := members.Token()
	for err == nil && (line.Type == "" || line.Key == "") {
		var name json.Token
		switch name, err = members.Token(); {
		case err != nil:
		case name == "type":
			err = members.Decode(&line.Type)
		case name == "key":
			err = members.Decode(&line.Key)
		default:
			err = members.Decode(new(json.RawMessage))
		}
	}
	return line
}

// Relay serves one plugin.
type Relay struct {
	daemon *wire.Conn
	parent proc.ID

	replying sync.Mutex
	reply    func(Reply) error

	ctx      context.Context // of calls; it outlasts Run's by the farewell
	input    context.Context // ends with the input
	work     sync.WaitGroup
	finished chan *prompt

	// Only Run touches these.
	prompts map[string]*prompt
	agents  map[[2]string]*agent
}

// NewRelay returns a Relay that passes each reply to the function.
func NewRelay(daemon *wire.Conn, reply func(Reply) error) *Relay {
	parent, _ := proc.Find(os.Getppid()) // the zero ID is not watched
	return &Relay{
		daemon: daemon, parent: parent.ID, reply: reply,
		finished: make(chan *prompt), prompts: map[string]*prompt{}, agents: map[[2]string]*agent{},
	}
}

// Run is [Serve] for lines that have been decoded.
func (r *Relay) Run(ctx context.Context, lines <-chan Line) {
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	go func() {
		if r.parent != (proc.ID{}) && r.parent.Wait(ctx) == nil {
			leave(errAgentGone)
		}
	}()
	var stop, endInput context.CancelFunc
	r.ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	r.input, endInput = context.WithCancel(r.ctx)
	defer stop()
	defer endInput()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(farewell, stop) })()

	leaving, left := ctx.Done(), false
	var silence <-chan time.Time
	for lines != nil || len(r.prompts) > 0 {
		select {
		case line, open := <-lines:
			if open {
				r.handle(line)
			} else {
				lines = nil
			}
		case p := <-r.finished:
			delete(r.prompts, p.ask.Key)
		case <-leaving:
			leaving, left, silence = nil, true, time.After(lastWords)
		case <-silence:
			lines = nil
		}
		if lines == nil && left {
			r.abandon(errors.Is(context.Cause(ctx), errAgentGone))
		}
		if lines == nil {
			endInput()
		}
	}
	r.work.Wait()
}

// abandon ends every ask, because nobody is left to read its answer.
func (r *Relay) abandon(agentGone bool) {
	for _, p := range r.prompts {
		ending := Ending{Outcome: "ended"}
		if agentGone {
			ending.Note = p.agentGone()
		}
		p.end(ending)
	}
}

func (r *Relay) handle(line Line) {
	var err error
	switch line.Type {
	case "agent":
		err = r.handleAgent(line)
	case "ask", "turn":
		err = r.handleAsk(line)
	case "outcome":
		err = r.handleOutcome(line)
	default:
		err = question.Refuse(question.Invalid, "unknown type %.40q: use agent, ask, turn or outcome", line.Type)
	}
	if err != nil {
		r.refuse(line, err)
	}
}

func (r *Relay) handleAgent(line Line) error {
	switch line.State {
	case "", string(question.AgentWorking), string(question.AgentIdle), string(question.AgentFailed), stateGone:
	default:
		return question.Refuse(question.Invalid, "unknown state %.40q: use working, idle, failed or gone", line.State)
	}
	a, err := r.agentOf(line.Agent)
	if err != nil {
		return err
	}
	for _, p := range r.prompts {
		switch {
		case p.agent != a:
		case line.State == stateGone:
			p.end(Ending{Outcome: "ended", Note: p.agentGone()})
		case line.State == string(question.AgentWorking) && p == a.turn:
			p.overtake()
		}
	}
	r.tell(a, line.State, line.Typed)
	if line.State == stateGone {
		delete(r.agents, [2]string{a.Kind, a.Session})
	}
	return nil
}

func (r *Relay) handleAsk(line Line) error {
	if r.prompts[line.Key] != nil {
		return nil // raising a key again changes nothing
	}
	a, err := r.agentOf(line.Agent)
	if err != nil {
		return err
	}
	ask, err := line.ask(a.Agent)
	if err != nil {
		return err
	}
	p := r.newPrompt(a, ask, time.Duration(line.Delay))
	if ask.Kind.Permits().Stop {
		if a.turn != nil {
			a.turn.end(Ending{Outcome: "ended"})
			p.after = a.turn.done
		}
		state := question.AgentIdle
		if ask.Prompts[0].Failed {
			state = question.AgentFailed
		}
		a.turn = p
		r.tell(a, string(state), false)
	}
	r.prompts[ask.Key] = p
	go func() {
		p.follow()
		r.finished <- p
	}()
	return nil
}

func (r *Relay) handleOutcome(line Line) error {
	ending := Ending{line.Outcome, line.Answers, line.Note}
	if err := ending.check(); err != nil {
		return err
	}
	if p := r.prompts[line.Key]; p != nil {
		p.end(ending)
	} else if line.Agent.Session != "" { // another process has raised it
		n := news{Agent: source.Agent{Kind: line.Agent.Kind, Session: line.Agent.Session}, Key: line.Key, Ending: &ending}
		r.work.Go(func() {
			ctx, cancel := context.WithTimeout(r.ctx, restartWait)
			defer cancel()
			if err := r.persist(ctx, hookPath, n); err != nil {
				r.refuse(line, err)
			}
		})
	}
	return nil
}

func (r *Relay) send(reply Reply) error {
	r.replying.Lock()
	defer r.replying.Unlock()
	return r.reply(reply)
}

// refuse answers a line that is at fault. An ask is then closed.
func (r *Relay) refuse(line Line, err error) {
	reply := Reply{Type: "error", Key: line.Key, Error: err.Error()}
	if line.Key != "" && (line.Type == "ask" || line.Type == "turn") {
		reply.Type = "closed"
	}
	_ = r.send(reply) // the plugin may be gone
}

// agent is what the plugin has said of one conversation.
type agent struct {
	source.Agent
	turn *prompt // its latest

	state     string
	since     time.Time
	told      chan struct{} // closed when the last news has been sent, or given up
	supersede context.CancelFunc
}

func (r *Relay) agentOf(named Agent) (*agent, error) {
	if named.Kind == "" || named.Session == "" {
		return nil, question.Refuse(question.Invalid, "a line needs its agent's kind and session")
	}
	if named.Dir != "" && !filepath.IsAbs(named.Dir) {
		return nil, question.Refuse(question.Invalid, "the agent's dir must be absolute, since routes go by it")
	}
	key := [2]string{named.Kind, named.Session}
	a := r.agents[key]
	if a == nil {
		a = &agent{Agent: source.Agent{Kind: named.Kind, Session: named.Session, Process: r.parent, Route: "plugin"}, told: make(chan struct{}), supersede: func() {}}
		close(a.told)
		a.Dir, _ = os.Getwd() // the agent started this process, so it is the best guess
		if named.PID != 0 {
			info, err := proc.Find(named.PID)
			if err != nil {
				return nil, question.Refuse(question.Invalid, "the agent's pid: %v", err)
			}
			a.Process = info.ID
		}
		r.agents[key] = a
	}
	a.Dir, a.Title, a.Version = cmp.Or(named.Dir, a.Dir), cmp.Or(named.Title, a.Title), cmp.Or(named.Version, a.Version)
	return a, nil
}

// tell sends the daemon an agent's state. While the input lasts, the latest waits for a daemon that is away.
func (r *Relay) tell(a *agent, state string, typed bool) {
	if state != "" && state != a.state {
		a.state, a.since = state, time.Now()
	}
	n, earlier, told := news{Agent: a.Agent, State: a.state, Since: a.since, Typed: typed}, a.told, make(chan struct{})
	a.supersede()
	retrying, cancel := context.WithCancel(r.input)
	a.told, a.supersede = told, cancel
	r.work.Go(func() {
		defer close(told)
		defer cancel()
		<-earlier
		if r.briefly(n, nil) != nil {
			n.Typed = false // that is stale by now
			_ = r.persist(retrying, hookPath, n)
		}
	})
}
