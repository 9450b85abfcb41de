package mcp

import (
	"cmp"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/beckon/beckon/internal/source"
	"github.com/beckon/beckon/question"
)

// maxKindRunes keeps a client's name fit for a card.
const maxKindRunes = 40

// identify names the agent behind a call. Codex and Claude Code get the names
// that their own sources give them, so that each is one agent and not two.
func (s *server) identify(req *sdk.CallToolRequest) question.Agent {
	agent := question.Agent{Kind: kindOf(clientOf(req).Name), Session: s.session, Dir: s.Dir}
	switch agent.Kind {
	case "codex":
		agent.Session = cmp.Or(metaText(req.Params.Meta, "threadId"), agent.Session)
	case "claude": // only then: any agent that Claude Code starts inherits these
		agent.Session = cmp.Or(s.Getenv("CLAUDE_CODE_SESSION_ID"), agent.Session)
		agent.Dir = cmp.Or(s.Getenv("CLAUDE_PROJECT_DIR"), agent.Dir)
	}
	return source.Located(agent)
}

func clientOf(req *sdk.CallToolRequest) *sdk.Implementation {
	return cmp.Or(req.ClientInfo(), &sdk.Implementation{})
}

func kindOf(client string) string {
	name := strings.TrimSuffix(strings.ToLower(strings.Join(strings.Fields(client), "-")), "-mcp-client")
	switch name {
	case "":
		return "mcp"
	case "claude-code":
		return "claude"
	case "gemini-cli":
		return "gemini"
	}
	runes := []rune(name)
	return string(runes[:min(len(runes), maxKindRunes)])
}

func metaText(meta map[string]any, key string) string {
	text, _ := meta[key].(string)
	return text
}
