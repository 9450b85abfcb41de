package mcp

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/internal/jsonlimit"
	"github.com/beckon/beckon/question"
)

// pipe is the connection to the client. It tells a tool's handler what the SDK
// does not: whether its result was written, to a call that still stood.
type pipe struct {
	sdk.Connection
	transport sdk.Transport

	mu    sync.Mutex
	calls map[jsonrpc.ID]*pendingCall
}

type pendingCall struct {
	tag       *sdk.RequestExtra // the one thing that the SDK hands from a message to its handler
	cancelled bool
	answered  bool // its response is being written, so the client may use its id again
	written   chan bool
}

func newPipe(in io.ReadCloser, out io.WriteCloser) *pipe {
	return &pipe{transport: &sdk.IOTransport{Reader: in, Writer: out}, calls: map[jsonrpc.ID]*pendingCall{}}
}

// Connect implements [sdk.Transport].
func (p *pipe) Connect(ctx context.Context) (_ sdk.Connection, err error) {
	p.Connection, err = p.transport.Connect(ctx)
	return p, err
}

func (p *pipe) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := p.next(ctx)
	req, ok := message.(*jsonrpc.Request)
	if !ok {
		return message, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch earlier := p.calls[req.ID]; {
	case req.Method == "tools/call" && req.IsCall() && (earlier == nil || earlier.answered):
		call := &pendingCall{tag: new(sdk.RequestExtra), written: make(chan bool, 1)}
		p.calls[req.ID], req.Extra = call, call.tag
	case req.Method == "notifications/cancelled":
		if call := p.calls[cancelledID(req.Params)]; call != nil {
			call.cancelled = true
		}
	}
	return message, err
}

// next refuses the requests whose parameters would multiply in memory as the SDK decoded them.
func (p *pipe) next(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := p.Connection.Read(ctx)
		req, ok := message.(*jsonrpc.Request)
		if !ok {
			return message, err
		}
		refusal := jsonlimit.Unmarshal(req.Params, &struct{}{}, "arguments") // those have a limit of their own
		if question.ReasonOf(refusal) != question.OverLimit {
			return message, err
		}
		if req.IsCall() {
			response := &jsonrpc.Response{ID: req.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: refusal.Error()}}
			if err := p.Connection.Write(ctx, response); err != nil {
				return nil, err
			}
		}
	}
}

// cancelledID returns the zero ID, which no call has, if the notice is malformed.
func cancelledID(params json.RawMessage) jsonrpc.ID {
	var notice sdk.CancelledParams
	_ = json.Unmarshal(params, &notice)
	id, _ := jsonrpc.MakeID(notice.RequestID)
	return id
}

func (p *pipe) Write(ctx context.Context, message jsonrpc.Message) (err error) {
	response, _ := message.(*jsonrpc.Response)
	call, wanted := p.answer(response)
	if call == nil {
		return p.Connection.Write(ctx, message)
	}
	if wanted { // clients take the response to a cancelled call for a fault
		err = p.Connection.Write(ctx, message)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls[response.ID] == call {
		delete(p.calls, response.ID)
	}
	call.written <- err == nil && !call.cancelled && response.Error == nil
	return err
}

// answer returns the call of the tool that a response ends, if it ends one. The response may be nil.
func (p *pipe) answer(response *jsonrpc.Response) (call *pendingCall, wanted bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if response == nil || p.calls[response.ID] == nil || p.calls[response.ID].answered {
		return nil, false
	}
	call = p.calls[response.ID]
	call.answered = true
	return call, !call.cancelled
}

// outcome returns a channel that says whether the response to req, whose handler is running, reached the client.
func (p *pipe) outcome(req *sdk.CallToolRequest) <-chan bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, call := range p.calls {
		if call.tag == req.Extra {
			return call.written
		}
	}
	never := make(chan bool)
	close(never)
	return never
}

// giveUp settles the calls that the SDK left without a response. Call it once the session has ended.
func (p *pipe) giveUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, call := range p.calls {
		close(call.written)
	}
	clear(p.calls)
}
