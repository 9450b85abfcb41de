package rig

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Harness is the real DeepSeek Harness, with Beckon's plugin, in a machine's home.
type Harness struct {
	m        *Machine
	modelURL string
}

// Harness runs `beckon setup dsh`. The Harness will talk to the scripted model at modelURL.
func (m *Machine) Harness(modelURL string) *Harness {
	m.T.Helper()
	m.Run("setup", "dsh", "--yes")
	return &Harness{m, modelURL}
}

func (h *Harness) start(args ...string) *Process {
	h.m.T.Helper()
	cmd := h.m.Command(Tool(h.m.T, "dsh-0.1.0-rc.8", "dsh"), args...)
	cmd.Env = append(cmd.Env, "DEEPSEEK_API_KEY=dummy", "DEEPSEEK_BASE_URL="+h.modelURL)
	p := Start(h.m.T, cmd)
	h.m.T.Cleanup(func() {
		if h.m.T.Failed() {
			h.m.T.Logf("dsh %q:\n%s%s", args, &p.Stdout, &p.Stderr)
		}
	})
	return p
}

// Headless runs one prompt. The process prints the model's last message, and ends.
func (h *Harness) Headless(prompt string) *Process {
	h.m.T.Helper()
	return h.start("--profile", "headless", prompt)
}

// HarnessWeb is `dsh web`, driven through the API that its page uses.
type HarnessWeb struct {
	*Process

	url    string
	mu     sync.Mutex
	frames []HarnessFrame
}

// HarnessFrame is something that the Harness pushed to its page.
type HarnessFrame struct {
	RPC     string `json:"rpcId"`
	Payload struct{ Type, SessionID, ApprovalID, Outcome string }
}

// Web starts `dsh web`, and connects to it as its page does.
func (h *Harness) Web() *HarnessWeb {
	t := h.m.T
	t.Helper()
	w := &HarnessWeb{Process: h.start("web", "--no-open", "--host", "127.0.0.1", "--port", "0")}
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	Eventually(t, func() error {
		if w.url = address.FindString(w.Stdout.String()); w.url == "" {
			return errors.New("dsh web has printed no address")
		}
		return nil
	})
	conn, _, err := websocket.Dial(t.Context(), w.url+"/api/events.mux", nil) //nolint:bodyclose // the library closes it
	if err != nil {
		t.Fatal(err)
	}
	conn.SetReadLimit(-1)
	t.Cleanup(func() { _ = conn.CloseNow() })
	go func() {
		for {
			var frame HarnessFrame
			if wsjson.Read(context.Background(), conn, &frame) != nil {
				return
			}
			w.mu.Lock()
			w.frames = append(w.frames, frame)
			w.mu.Unlock()
		}
	}()
	return w
}

// Create starts a session in the machine's project, and returns its id.
func (w *HarnessWeb) Create() (session string) {
	w.t.Helper()
	session = "session-" + rand.Text()
	w.Call("session.create", map[string]any{"sessionId": session, "cwd": w.Cmd.Dir})
	return session
}

// Prompt is Create and Say.
func (w *HarnessWeb) Prompt(text string) (session string) {
	w.t.Helper()
	session = w.Create()
	w.Say(session, text)
	return session
}

// Say gives a session a prompt.
func (w *HarnessWeb) Say(session, text string) {
	w.t.Helper()
	w.Call("session.prompt", map[string]any{"sessionId": session, "mode": "queue", "content": []any{map[string]string{"type": "text", "text": text}}})
}

// AwaitIdle waits until a session's agent is not running.
func (w *HarnessWeb) AwaitIdle(session string) {
	w.t.Helper()
	Eventually(w.t, func() error {
		var list struct {
			Items []struct {
				SessionID string
				Running   bool
			}
		}
		err := json.Unmarshal(w.Call("session.list", struct{}{}), &list)
		for _, item := range list.Items {
			if item.SessionID == session && !item.Running {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("%s is not idle among %+v", session, list))
	})
}

// Call makes a call that must succeed, such as session.cancel, and returns its value.
func (w *HarnessWeb) Call(method string, payload any) json.RawMessage {
	w.t.Helper()
	var response struct {
		Result struct {
			OK           bool
			Value, Error json.RawMessage
		}
	}
	w.post(method, map[string]any{"type": "client-request", "rpcId": rand.Text(), "method": method, "payload": payload}, &response)
	if !response.Result.OK {
		w.t.Fatalf("%s: %s", method, response.Result.Error)
	}
	return response.Result.Value
}

// AwaitFrame waits for a session's next frame of a type, such as question/requested.
func (w *HarnessWeb) AwaitFrame(session, kind string) (frame HarnessFrame) {
	w.t.Helper()
	Eventually(w.t, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		i := slices.IndexFunc(w.frames, func(f HarnessFrame) bool { return f.Payload.SessionID == session && f.Payload.Type == kind })
		if i < 0 {
			return fmt.Errorf("the page has had no %s for %s", kind, session)
		}
		frame = w.frames[i]
		w.frames = slices.Delete(w.frames, i, i+1)
		return nil
	})
	return frame
}

// Answer gives the JSON {"answers":[…]} on a question's card, and reports whether it was still pending.
func (w *HarnessWeb) Answer(card HarnessFrame, answers string) bool {
	w.t.Helper()
	return w.respond(card, map[string]any{"ok": true, "value": map[string]any{"sessionId": card.Payload.SessionID, "answer": json.RawMessage(answers)}})
}

// Dismiss closes a question's card with no answer.
func (w *HarnessWeb) Dismiss(card HarnessFrame) bool {
	w.t.Helper()
	return w.respond(card, map[string]any{"ok": false, "error": map[string]any{"code": "cancelled", "message": "dismissed", "details": struct{}{}}})
}

// Decide gives "allowed-once" or "rejected" on an approval's card, and reports whether it was still pending.
func (w *HarnessWeb) Decide(card HarnessFrame, outcome string) bool {
	w.t.Helper()
	return w.respond(card, map[string]any{"ok": true, "value": map[string]string{"sessionId": card.Payload.SessionID, "approvalId": card.Payload.ApprovalID, "outcome": outcome}})
}

func (w *HarnessWeb) respond(card HarnessFrame, result any) bool {
	w.t.Helper()
	var receipt struct {
		Accepted bool
		Reason   string
	}
	w.post("respond", map[string]any{"type": "client-response", "rpcId": card.RPC, "result": result}, &receipt)
	if !receipt.Accepted && receipt.Reason != "not-pending" {
		w.t.Fatalf("the Harness refused the response: %s", receipt.Reason)
	}
	return receipt.Accepted
}

func (w *HarnessWeb) post(path string, in, out any) {
	w.t.Helper()
	body, err := json.Marshal(in)
	if err != nil {
		w.t.Fatal(err)
	}
	response, err := (&http.Client{Timeout: Patience}).Post(w.url+"/api/"+path, "application/json", bytes.NewReader(body))
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(out); err != nil {
		w.t.Fatalf("%s: %s: %v", path, response.Status, err)
	}
}
