package appserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
)

// ErrNotStarted reports that a [Queue] could not be opened, so that nothing was done.
var ErrNotStarted = errors.New("codex app-server did not start")

// Queue is the queue of one thread, from which a Codex that runs alone starts
// its next turn. It is reached through an app-server of our own, which loads no
// thread. Unlike `codex queue`, that can name a message and take it back.
type Queue struct {
	threadID string
	cmd      *exec.Cmd
	input    io.WriteCloser
	output   *json.Decoder
	lastID   int
}

// OpenQueue starts cmd, which is `codex app-server` with a time limit.
func OpenQueue(cmd *exec.Cmd, threadID string) (*Queue, error) {
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	q := &Queue{threadID: threadID, cmd: cmd, input: input, output: json.NewDecoder(output)}
	err := q.call("initialize", handshake(), nil)
	if err == nil {
		err = json.NewEncoder(input).Encode(object{"method": "initialized"})
	}
	if err != nil {
		q.Close()
		return nil, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	return q, nil
}

// Close ends the server.
func (q *Queue) Close() {
	q.input.Close()
	_ = q.cmd.Wait() // every call has had its own result
}

// Add queues a message. Only a [Refusal] means that it was not queued.
func (q *Queue) Add(m Message) error { return q.call("thread/queue/add", m.params(q.threadID), nil) }

// Empty reports whether no message waits, whoever queued it.
func (q *Queue) Empty() (bool, error) {
	waiting, err := q.list()
	return err == nil && len(waiting) == 0, err
}

// Remove takes a message back, and reports whether it did. If so, the message will never run.
func (q *Queue) Remove(clientID string) (bool, error) {
	waiting, err := q.list()
	i := slices.IndexFunc(waiting, func(s submission) bool { return s.ClientUserMessageID == clientID })
	if i < 0 {
		return false, err
	}
	var result struct{ Deleted bool }
	err = q.call("thread/queue/delete", object{"threadId": q.threadID, "queuedSubmissionId": waiting[i].ID}, &result)
	return result.Deleted, err
}

type submission struct{ ID, ClientUserMessageID string }

func (q *Queue) list() ([]submission, error) {
	var page struct{ Data []submission }
	err := q.call("thread/queue/list", object{"threadId": q.threadID, "limit": 100}, &page)
	return page.Data, err
}

func (q *Queue) call(method string, params object, result any) error {
	q.lastID++
	err := json.NewEncoder(q.input).Encode(object{"id": q.lastID, "method": method, "params": params})
	for err == nil {
		var m message
		if err = q.output.Decode(&m); err == nil && m.Method == "" && string(m.ID) == strconv.Itoa(q.lastID) {
			err = m.decode(result)
			break
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}
