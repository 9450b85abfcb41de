//go:build agents

package mcp_test

import (
	"fmt"
	"testing"

	"github.com/beckon/beckon/e2e/internal/model"
	"github.com/beckon/beckon/e2e/internal/rig"
	"github.com/beckon/beckon/question"
)

// `claude -p` has no questions of its own, so the tool is its only way to ask.
func TestClaudeCodeIsOneAgent(t *testing.T) {
	t.Parallel()
	const session = "7b0c1f6e-52a4-4c1d-9d35-0e6f3a8b2c47"
	m, llm := rig.NewMachine(t).Serve(), model.NewHosts(t)
	receipt := make(chan struct{}) // a run that ends kills its MCP servers, and a real model is never this quick
	llm.Scene("one", model.Use("ask_user_question", oneQuestion), model.HostStep{Text: "Done.", Hold: receipt})
	cmd := m.Command(rig.Tool(t, "claude-2.1.358", "claude"), "-p", "play one", "--session-id", session,
		"--permission-mode", "default", "--allowedTools", "mcp__beckon__ask_user_question",
		"--mcp-config", fmt.Sprintf(`{"mcpServers":{"beckon":{"command":%q,"args":["mcp"]}}}`, rig.Binary()))
	cmd.Env = append(cmd.Env, "CLAUDE_CONFIG_DIR="+m.Home+"/.claude", "ANTHROPIC_BASE_URL="+llm.URL, "ANTHROPIC_API_KEY=dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "HTTPS_PROXY="+llm.URL, "NO_PROXY=127.0.0.1")
	claude := rig.Start(t, cmd)

	q := m.AwaitOpen(1)[0]
	if q.Agent.Kind != "claude" || q.Agent.Session != session || q.Agent.Dir != m.Project {
		t.Errorf("the agent is %+v", q.Agent)
	}
	m.Run("answer", q.ID, "SQLite")
	if got := llm.AwaitResults(1)[0]; got.Text != sqlite {
		t.Errorf("the model received %+v", got)
	}
	m.AwaitState(q.ID, question.Delivered)
	close(receipt)
	if result := claude.Wait(); result.Status != 0 {
		t.Errorf("Claude Code ended with %+v", result)
	}
}
