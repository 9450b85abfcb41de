package rig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/question"
)

// OpenTurns returns the stopped turns that wait for a reply.
func (m *Machine) OpenTurns() (turns []question.Question) {
	m.T.Helper()
	for q, err := range m.Client.Find(m.T.Context(), client.Filter{States: []question.State{question.Open}, Turns: true}) {
		if err != nil {
			m.T.Fatal(err)
		}
		if q.Kind == question.KindTurn {
			turns = append(turns, q)
		}
	}
	return turns
}

// AwaitTurn waits until the one open turn holds the text, and returns it.
func (m *Machine) AwaitTurn(text string) question.Question {
	m.T.Helper()
	var open []question.Question
	Eventually(m.T, func() error {
		if open = m.OpenTurns(); len(open) != 1 || !strings.Contains(open[0].Question+open[0].Detail, text) {
			return fmt.Errorf("the open turns are %+v, want one with %q", open, text)
		}
		return nil
	})
	return open[0]
}

// AwaitAgents waits until the running agents are in these states, in any order.
func (m *Machine) AwaitAgents(want ...question.AgentState) {
	m.T.Helper()
	slices.Sort(want)
	Eventually(m.T, func() error {
		agents, err := m.Client.Agents(m.T.Context())
		var states []question.AgentState
		for _, agent := range agents {
			states = append(states, agent.State)
		}
		if slices.Sort(states); err == nil && !slices.Equal(states, want) {
			err = fmt.Errorf("the agents are %+v, want %v", agents, want)
		}
		return err
	})
}
