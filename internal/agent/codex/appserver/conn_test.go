package appserver_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/coder/websocket"
	"github.com/google/go-cmp/cmp"

	"github.com/beckon/beckon/internal/agent/codex/appserver"
)

// serve plays a server that a real one cannot be made to be. For each method it
// sends the script's messages and then a result, or a refusal if the script has
// none. hangUp returns all that the client sent.
func serve(t *testing.T, script map[string][]string) (conn *appserver.Conn, hangUp func() []string) {
	dir, err := os.MkdirTemp("/tmp", "as") //nolint:usetesting // t.TempDir is too long for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", dir+"/s")
	if err != nil {
		t.Fatal(err)
	}
	script["initialize"] = nil
	heard := make(chan []string, 1)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := websocket.Accept(w, r, nil); err == nil {
			heard <- play(t.Context(), ws, script)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	if conn, err = appserver.Dial(t.Context(), dir+"/s"); err != nil {
		t.Fatal(err)
	}
	return conn, func() []string {
		conn.Close()
		return (<-heard)[2:] // after the handshake
	}
}

func play(ctx context.Context, ws *websocket.Conn, script map[string][]string) (heard []string) {
	for {
		var m struct {
			ID     json.RawMessage
			Method string
		}
		_, data, err := ws.Read(ctx)
		if err != nil || json.Unmarshal(data, &m) != nil {
			return heard
		}
		if heard = append(heard, m.Method); m.ID == nil || m.Method == "" {
			continue
		}
		reply := `{"id":%s,"error":{"code":-32600,"message":"no"}}`
		before, known := script[m.Method]
		if known {
			reply = `{"id":%s,"result":{"thread":{"status":{"type":"active"}}}}`
		}
		for _, text := range append(slices.Clone(before), fmt.Sprintf(reply, m.ID)) {
			_ = ws.Write(ctx, websocket.MessageText, []byte(text))
		}
	}
}

func TestNoRequestIsAnsweredUnasked(t *testing.T) {
	conn, hangUp := serve(t, map[string][]string{"thread/read": nil, "turn/start": nil, "thread/resume": {
		`{"id":0,"method":"item/tool/call","params":{"threadId":"t","itemId":"a"}}`,
		`{"id":1,"method":"mcpServer/elicitation/request","params":{"threadId":"t","message":"Your name?"}}`,
		`{"id":2,"method":"item/commandExecution/requestApproval","params":{"threadId":"t","itemId":"b","command":["a","new","shape"]}}`,
		`{"id":3,"method":"item/commandExecution/requestApproval","params":{"threadId":"another","itemId":"c"}}`,
		`not JSON`,
		`{"id":4,"method":"item/commandExecution/requestApproval","params":{"threadId":"t","itemId":"d","command":"ls"}}`,
		`{"id":4,"method":"item/commandExecution/requestApproval","params":{"threadId":"t","itemId":"d","command":"ls"}}`,
	}})
	view, err := conn.Follow(t.Context(), "t", func() {})
	var pending []string
	for _, r := range view.Requests {
		pending = append(pending, fmt.Sprint(r.ID, " garbled ", r.Garbled))
	}
	if want := []string{"1 garbled false", "2 garbled true", "4 garbled false"}; err != nil || !slices.Equal(pending, want) {
		t.Errorf("pending: %q, %v; want %q", pending, err, want)
	}
	if err := conn.Say(t.Context(), "t", "", appserver.Message{}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"thread/read", "thread/resume", "turn/start"}, hangUp()); diff != "" {
		t.Errorf("sent (-want +got):\n%s", diff)
	}
}

func TestThreadThatIsNotLoadedIsNeverResumed(t *testing.T) {
	conn, hangUp := serve(t, map[string][]string{"thread/read": {
		`{"method":"thread/status/changed","params":{"threadId":"t","status":{"type":"notLoaded"}}}`,
	}, "thread/unsubscribe": nil})
	if view, err := conn.Follow(t.Context(), "t", func() {}); err != nil || view.Loaded {
		t.Errorf("the view is %+v, %v", view, err)
	}
	if sent := hangUp(); slices.Contains(sent, "thread/resume") {
		t.Errorf("sent %q", sent)
	}
}

func TestOnlyARefusalIsDefinite(t *testing.T) {
	conn, hangUp := serve(t, map[string][]string{})
	err := conn.Say(t.Context(), "t", "a turn that has ended", appserver.Message{})
	if _, refused := errors.AsType[*appserver.Refusal](err); !refused {
		t.Errorf("a refused message gives %v", err)
	}
	if diff := cmp.Diff([]string{"turn/steer", "turn/start"}, hangUp()); diff != "" {
		t.Errorf("sent (-want +got):\n%s", diff)
	}
	err = conn.Say(t.Context(), "t", "", appserver.Message{})
	if _, refused := errors.AsType[*appserver.Refusal](err); refused || err == nil {
		t.Errorf("a lost connection gives %v", err)
	}
}
