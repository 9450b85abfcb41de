package codex

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/beckon/beckon/question"
)

// sharedThread is a thread of a shared server that the test plays.
type sharedThread struct {
	*script
	ws      *websocket.Conn
	replies chan string
}

func (f *fixture) sharedThread() *sharedThread {
	dir, err := os.MkdirTemp("/tmp", "as") // t.TempDir is too long for a socket's path
	f.check(err)
	f.t.Cleanup(func() { os.RemoveAll(dir) })
	listener, err := net.Listen("unix", dir+"/s")
	f.check(err)
	subscribed, replies := make(chan *websocket.Conn, 1), make(chan string, 1)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for ws, err := websocket.Accept(w, r, nil); err == nil; {
			var m struct {
				ID, Result json.RawMessage
				Method     string
			}
			if err = wsjson.Read(f.t.Context(), ws, &m); m.Result != nil {
				replies <- string(m.Result)
			} else if m.ID != nil {
				err = wsjson.Write(f.t.Context(), ws, object{"id": m.ID, "result": object{"thread": object{"status": object{"type": "active"}}}})
			}
			if m.Method == "thread/resume" {
				subscribed <- ws
			}
		}
	})}
	go func() { _ = server.Serve(listener) }()
	f.t.Cleanup(func() { server.Close() })

	s := f.threadHeldBy("a", func(s *script) { s.holdAs("app-server", "--listen", "unix://"+dir+"/s") })
	f.start()
	return &sharedThread{s, <-subscribed, replies}
}

func (s *sharedThread) send(id any, method string, params object) {
	params["threadId"], params["turnId"], params["itemId"] = s.id, "turn1", "item"
	s.f.check(wsjson.Write(s.f.t.Context(), s.ws, object{"id": id, "method": method, "params": params}))
}

// approve has the item ask, and answers in Beckon.
func (s *sharedThread) approve(request, option int, params object, meanwhile ...func()) (id string) {
	started := time.Now().UnixMilli() + int64(request)
	params["command"], params["startedAtMs"] = "make", started
	s.send(request, "item/commandExecution/requestApproval", params)
	id = s.raised(fmt.Sprint("item@", started))[0]
	for _, do := range meanwhile {
		do()
	}
	s.f.MustAnswer(id, question.Reply{Options: []int{option}, SawAll: true})
	<-s.replies
	s.send(nil, "serverRequest/resolved", object{"requestId": request})
	return id
}

// What the first run did can reach Beckon after the second request has.
func TestItemThatAsksTwiceHasTwoOutcomes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease)
	s := f.sharedThread()
	first := s.approve(0, question.Allow, object{})
	ranInSandbox := itemLine(object{"type": "CommandExecution", "id": "item", "status": "failed", "exit_code": 1})
	s.send(nil, "item/commandExecution/outputDelta", object{})
	f.awaitState(first, question.Delivered, "")
	second := s.approve(1, question.Deny, object{}, func() {
		s.write(ranInSandbox)
		s.send(nil, "item/commandExecution/outputDelta", object{})
		s.settle()
	})
	f.awaitState(second, question.Answered, "replied")
	s.send(nil, "item/completed", object{"item": object{"id": "item", "status": "declined"}})
	f.awaitState(second, question.Delivered, "")
}

func TestReceiptSaysWhenTheRuleWasNotSaved(t *testing.T) {
	t.Parallel()
	f := newFixture(t, envelopeRelease)
	s := f.sharedThread()
	rule := object{"acceptWithExecpolicyAmendment": object{"execpolicy_amendment": []string{"make"}}}
	id := s.approve(0, question.AllowWider, object{"availableDecisions": []any{"accept", rule}})
	s.send(nil, "item/commandExecution/outputDelta", object{})
	f.awaitState(id, question.Delivered, "rule_not_saved")
}
