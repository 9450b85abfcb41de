package question

import (
	"fmt"
	"hash/fnv"
	"time"
)

// Agent is one conversation of one coding agent. Kind and Session identify it
// on its machine; the rest is for people.
type Agent struct {
	Kind    string `json:"kind"`
	Session string `json:"session"`
	Dir     string `json:"dir,omitempty"`
	MainDir string `json:"main_dir,omitempty"` // in a linked git worktree, the same directory in the main one
	Branch  string `json:"branch,omitempty"`
	Title   string `json:"title,omitempty"`
	Machine string `json:"machine,omitempty"` // set by the daemon
	Place   string `json:"place,omitempty"`   // its tmux pane or its terminal, only for looking
}

// ID returns the six characters by which people tell agents apart.
func (a Agent) ID() string {
	hash := fnv.New32a() // short enough for the page to repeat
	fmt.Fprintf(hash, "%s\n%s", a.Kind, a.Session)
	sum := hash.Sum32()
	return fmt.Sprintf("%06x", sum>>24^sum&0xffffff)
}

// Product returns the name that people know the agent's kind by.
func (a Agent) Product() string {
	switch a.Kind {
	case "claude":
		return "Claude Code"
	case "codex":
		return "Codex"
	case "copilot":
		return "Copilot CLI"
	case "dsh":
		return "DeepSeek Harness"
	case "gemini":
		return "Gemini CLI"
	}
	return a.Kind
}

// AgentState is what a running agent is doing.
type AgentState string

// The states of an agent.
const (
	AgentWorking AgentState = "working"
	AgentWaiting AgentState = "waiting" // on a question or an announcement
	AgentIdle    AgentState = "idle"
	AgentFailed  AgentState = "failed"
)

// AgentStatus is a running agent, as `beckon agents` lists it.
type AgentStatus struct {
	ID string `json:"id"`
	Agent
	State    AgentState `json:"state"`
	Since    time.Time  `json:"since"`
	Question string     `json:"question,omitempty"` // the id of what it waits on, or of its open turn
	NoChat   bool       `json:"no_chat,omitempty"`  // on a hub: its own machine keeps it out of chat
}
