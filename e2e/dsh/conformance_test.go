//go:build agents

package dsh_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"testing"

	"github.com/beckon/beckon/e2e/internal/conformance"
	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	conformance.Run(t, conformance.Agent{
		Name: "DeepSeek Harness", Questions: conformance.Answered, Approvals: conformance.Answered, Turns: conformance.Answered,
		Cannot: map[string]string{
			"a draft survives":     "a draft is in the browser, which the plugin cannot reach",
			"another conversation": "sessions run side by side, and none takes another's place",
		},
		Start: func(m *rig.Machine) conformance.Program {
			llm := model.NewHosts(m.T)
			return program{llm, m.Harness(llm.URL).Web()}
		},
	})
}

type program struct {
	*model.Hosts
	web *rig.HarnessWeb
}

func (p program) Open() conformance.Conversation { return &session{program: p, id: p.web.Create()} }

// session is a conversation on the Harness's page.
type session struct {
	conformance.Conversation // for what the page cannot do
	program
	id     string
	card   rig.HarnessFrame
	labels []string
}

func (s *session) play(step model.HostStep) {
	name := rand.Text()
	s.Scene(name, step)
	s.Prompt("play " + name)
}

func (s *session) Ask(text, a, b string) {
	s.play(ask(fmt.Sprintf(`{"questions":[{"id":"q","question":%q,"options":[{"label":%q},{"label":%q}]}]}`, text, a, b)))
	s.card, s.labels = s.web.AwaitFrame(s.id, "question/requested"), []string{a, b}
}

func (s *session) Run(command string) {
	s.play(runs(needsApproval(command)))
	s.card = s.web.AwaitFrame(s.id, "approval/requested")
}

func (s *session) Choose(option int) {
	s.web.Answer(s.card, fmt.Sprintf(`{"answers":[{"id":"q","selected":[%q]}]}`, s.labels[option]))
}

func (s *session) Allow()                { s.web.Decide(s.card, "allowed-once") }
func (s *session) AwaitIdle()            { s.web.AwaitIdle(s.id) }
func (s *session) Finish(message string) { s.play(model.HostStep{Text: message}) }
func (s *session) Fail()                 { s.play(model.HostStep{Status: http.StatusBadRequest, Text: "No."}) }
func (s *session) Prompt(text string)    { s.web.Say(s.id, text) }
func (s *session) Kill()                 { s.web.Kill() }
