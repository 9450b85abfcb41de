// Package mcp_test drives `beckon mcp` over its pipes: line by line, with the
// official SDK's client, and from real agents.
package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"testing"
	"time"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	oneQuestion = `{"questions":[{"id":"db","question":"Which database?","options":[{"label":"Postgres"},{"label":"SQLite"}]}]}`
	sqlite      = `{"answers":[{"id":"db","selected":["SQLite"]}]}`
)

// client is an MCP client that sends exactly what a test tells it to.
type client struct {
	*rig.Process
	t      testing.TB
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Reader
}

type message struct {
	Version string `json:"jsonrpc"`
	ID      int
	Method  string
	Params  struct {
		ProgressToken any
		Progress      float64
	}
	Result struct {
		IsError           bool
		Content           []struct{ Text string }
		StructuredContent json.RawMessage
	}
}

func connect(m *rig.Machine, name string, env ...string) *client {
	t := m.T
	t.Helper()
	cmd := m.Command(rig.Binary(), "mcp")
	cmd.Env = append(cmd.Env, env...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, theirs, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	t.Cleanup(func() { stdout.Close() })
	cmd.Stdout = theirs
	c := &client{Process: rig.Start(t, cmd), t: t, stdin: stdin, stdout: stdout, lines: bufio.NewReader(stdout)}
	c.send(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":%q,"version":"1"}}`, name)
	c.read()
	c.send(`"method":"notifications/initialized"`)
	return c
}

func (c *client) send(members string, args ...any) {
	c.t.Helper()
	if _, err := fmt.Fprintf(c.stdin, `{"jsonrpc":"2.0",`+members+"}\n", args...); err != nil {
		c.t.Fatal(err)
	}
}

func (c *client) call(id int, arguments string) { c.t.Helper(); c.callWith(id, arguments, "{}") }

func (c *client) callWith(id int, arguments, meta string) {
	c.t.Helper()
	c.send(`"id":%d,"method":"tools/call","params":{"name":"ask_user_question","arguments":%s,"_meta":%s}`, id, arguments, meta)
}

func (c *client) cancel(id int) {
	c.t.Helper()
	c.send(`"method":"notifications/cancelled","params":{"requestId":%d}`, id)
}

// read fails the test on any line that is not the protocol's.
func (c *client) read() (m message) {
	c.t.Helper()
	_ = c.stdout.SetReadDeadline(time.Now().Add(rig.Patience))
	line, err := c.lines.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &m)
	}
	if err != nil || m.Version != "2.0" {
		c.t.Fatalf("reading %q: %v\nstderr: %s", line, err, &c.Stderr)
	}
	return m
}

// wantResult checks that the next message is this call's result, as text and as structure.
func (c *client) wantResult(id int, want string) {
	c.t.Helper()
	m := c.read()
	if m.ID != id || m.Result.IsError || len(m.Result.Content) != 1 || m.Result.Content[0].Text != want || canonical(m.Result.StructuredContent) != canonical([]byte(want)) {
		c.t.Fatalf("got call %d: %+v %s\nwant call %d: %s", m.ID, m.Result.Content, m.Result.StructuredContent, id, want)
	}
}

func canonical(data []byte) string {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%#v", value)
}
