package inbox

import (
	"fmt"

	"github.com/beckon/beckon/question"
)

// Who a history names when no person acted.
const (
	byAgent  = "agent"
	byBeckon = "beckon"
)

const codeRestOfAsk = "rest_of_ask"

var (
	onItsWay   = question.Note{Code: "on_its_way", Text: "On its way to the agent", Chinese: "正在发送给智能体"}
	nextTurn   = question.Note{Code: "next_turn", Text: "Held for the agent's next turn", Chinese: "将在智能体的下一轮发送"}
	skipped    = question.Note{Code: "skipped", Text: "Skipped; nothing was sent to the agent", Chinese: "已跳过，未向智能体发送任何内容"}
	timedOut   = question.Note{Code: "deadline", Text: "Nobody answered in time", Chinese: "截止前无人回答"}
	noEvidence = question.Note{Code: "no_evidence", Text: "Sent, but the agent has shown no sign of it; check its terminal", Chinese: "已发送，但未见智能体收到的迹象，请查看其终端"}
	callerGone = question.Note{Code: "caller_gone", Text: "The agent stopped waiting", Chinese: "智能体已不再等待"}
	secretAsk  = question.Note{Code: "secret", Text: "It asks for a secret: answer in the agent's terminal", Chinese: "此问题涉及机密，请在智能体的终端中回答"}
)

func restOfAsk(open int) question.Note {
	note := question.Note{Code: codeRestOfAsk, Text: fmt.Sprintf("Waiting for %d more answer", open), Chinese: fmt.Sprintf("还需 %d 个回答", open)}
	if open > 1 {
		note.Text += "s"
	}
	return note
}
