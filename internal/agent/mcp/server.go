// Package mcp serves the one tool ask_user_question to an MCP client over stdio.
//
// Each call is one ask. Its questions are withdrawn when the client cancels it
// or goes away, and its answers count as delivered only once the result has
// been written to a client that was still waiting for it.
package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/internal/source/files"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/question"
)

const (
	// progressEvery is under any timeout that a client could reset on progress.
	progressEvery = time.Second
	// farewell is how long receipts may keep the process once its client has gone.
	farewell = 2 * time.Second
	// wholeResultBytes is safely under the size from which coding agents shorten a
	// tool's result: 48,000 bytes in Codex, and about 50,000 in Claude Code and opencode.
	wholeResultBytes = 40_000
)

// Daemon is the part of the client that the server needs.
type Daemon interface {
	Await(ctx context.Context, ask question.Ask) ([]question.Question, error)
	Report(ctx context.Context, reports ...question.Report) error
}

// Options describes the process that the client started.
type Options struct {
	Daemon Daemon
	In     io.ReadCloser
	Out    io.WriteCloser
	Dir    string // the working directory
	Getenv func(string) string
}

type server struct {
	Options
	pipe    *pipe
	files   files.Watcher
	session string // stands for a client that names no conversation

	receipts    sync.WaitGroup
	receiptTime context.Context // outlives the connection by the farewell
}

// Serve answers the client until it closes its end, or ctx ends.
func Serve(ctx context.Context, opts Options) error {
	receiptTime, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	s := &server{Options: opts, pipe: newPipe(opts.In, opts.Out), session: rand.Text(), receiptTime: receiptTime}

	protocol := sdk.NewServer(&sdk.Implementation{Name: "beckon", Title: "Beckon", Version: version.String()}, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
	})
	// Unlike sdk.AddTool, this method leaves the arguments unchecked, for ParseArguments to mend.
	protocol.AddTool(tool(), s.call)
	session, err := protocol.Connect(ctx, s.pipe, nil)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { s.pipe.Close() })()
	err = session.Wait()
	s.pipe.giveUp()

	defer time.AfterFunc(farewell, stop).Stop()
	s.receipts.Wait()
	if err != nil && ctx.Err() == nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("talking to the MCP client: %w", err)
	}
	return nil
}

// call serves one call of the tool. Calls run side by side.
func (s *server) call(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	arguments := req.Params.Arguments
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	prompts, err := question.ParseArguments(arguments)
	if err != nil {
		return failure("Nobody was asked: %v.", err), nil
	}
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	watching, stopWatching := context.WithCancel(s.receiptTime)
	var record <-chan fate
	if call := s.unreliableCall(req); call != nil {
		record = call.watch(watching, &s.files, giveUp)
	}

	stopProgress := keepAlive(ctx, req)
	agent := s.identify(req)
	questions, err := s.Daemon.Await(ctx, question.Ask{Agent: agent, Prompts: prompts})
	stopProgress()
	if err != nil {
		stopWatching()
		if ctx.Err() != nil {
			return failure("The questions were withdrawn, because the call was given up before they were answered."), nil
		}
		return failure("Beckon could not get an answer: %v. Ask the user in plain prose in your reply instead.", err), nil
	}
	result := question.ResultOf(questions)
	text, written := resultText(result), s.pipe.outcome(req)
	whole := len(text) <= wholeResultBytes || !slices.Contains([]string{"claude", "codex", "gemini", "opencode"}, agent.Kind)
	s.receipts.Go(func() {
		defer stopWatching()
		s.sendReceipt(questions[0].Ask, <-written, whole, record)
	})
	// Some clients give their model the structure, others the text.
	return &sdk.CallToolResult{StructuredContent: result, Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
}

var (
	notTaken = question.Note{Code: "call_ended", Text: "The agent had stopped waiting for the answer", Chinese: "智能体此前已不再等待回答"}
	tooLong  = question.Note{Code: "may_be_shortened", Text: "Sent, but the agent may have shortened so long an answer; check its terminal", Chinese: "已发送，但回答过长，智能体可能已将其截短，请查看其终端"}
	noRecord = question.Note{Code: "no_record", Text: "Sent, but Codex's record does not show that it was still waiting; check its terminal", Chinese: "已发送，但 Codex 的记录未显示它当时仍在等待，请查看其终端"}
)

// sendReceipt tells the daemon what became of a result. Where record is not
// nil, writing the result proves nothing. A receipt that cannot be sent leaves
// the answers unconfirmed, which is true, so there is no error to return.
func (s *server) sendReceipt(ask string, written, whole bool, record <-chan fate) {
	outcome := taken
	switch {
	case !written:
		outcome = abandoned
	case record != nil:
		_ = s.Daemon.Report(s.receiptTime, question.Report{Ask: ask, Offered: true})
		outcome = <-record
	}
	receipt := question.Report{Ask: ask, State: question.Delivered}
	switch {
	case outcome == abandoned:
		receipt.State, receipt.Note = question.Undelivered, notTaken
	case outcome != taken:
		receipt.State, receipt.Note = question.Unconfirmed, noRecord
	case !whole:
		receipt.State, receipt.Note = question.Unconfirmed, tooLong
	}
	_ = s.Daemon.Report(s.receiptTime, receipt)
}

// keepAlive sends progress, if the client asked for it. None follows the return of stop.
func keepAlive(ctx context.Context, req *sdk.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() {
		for beat := 1.0; ; beat++ {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressEvery):
			}
			// A write that fails ends the session, and this call with it.
			_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: beat, Message: "Waiting for an answer in Beckon"})
		}
	})
	return func() { cancel(); sender.Wait() }
}
