package inbox

import (
	"cmp"
	"fmt"

	"github.com/beckon/beckon/question"
)

// Who a history names when no person acted.
const (
	byAgent  = "agent"
	byBeckon = "beckon"
	byOwner  = "\x00" // leaves no event: a copy comes with its owner's history
)

const (
	codeRestOfAsk       = "rest_of_ask"
	codeProposalLost    = "proposal_lost"
	codeProposalRefused = "proposal_refused"
)

var (
	onItsWay       = question.Note{Code: "on_its_way", Text: "On its way to the agent", Chinese: "正在发送给智能体"}
	nextTurn       = question.Note{Code: "next_turn", Text: "Held for the agent's next turn", Chinese: "将在智能体的下一轮发送"}
	skipped        = question.Note{Code: "skipped", Text: "Skipped; nothing was sent to the agent", Chinese: "已跳过，未向智能体发送任何内容"}
	timedOut       = question.Note{Code: "deadline", Text: "Nobody answered in time", Chinese: "截止前无人回答"}
	noEvidence     = question.Note{Code: "no_evidence", Text: "Sent, but the agent has shown no sign of it; check its terminal", Chinese: "已发送，但未见智能体收到的迹象，请查看其终端"}
	callerGone     = question.Note{Code: "caller_gone", Text: "The agent stopped waiting", Chinese: "智能体已不再等待"}
	disowned       = question.Note{Code: "disowned", Text: "Its machine no longer has or shares this question", Chinese: "其所在机器已不再持有或共享此问题"}
	machineRemoved = question.Note{Code: "machine_removed", Text: "Its machine was removed from this hub", Chinese: "其所在机器已从此中心移除"}
	watcherGone    = question.Note{Code: "watcher_gone", Text: "The program that passes on this agent's answers has gone silent; check its terminal", Chinese: "负责转发此智能体回答的程序已无响应，请查看其终端"}
	terminalOnly   = question.Note{Code: "terminal_only", Text: "Only the agent's own terminal can answer this", Chinese: "只能在智能体自己的终端中回答"}
	newerTurn      = question.Note{Code: "newer_turn", Text: "The agent has had another turn since", Chinese: "智能体此后已有新的一轮"}
	forgotten      = question.Note{Code: "forgotten", Text: "Erased by its owner", Chinese: "已被所有者抹除"}
	secretAsk      = question.Note{Code: "secret", Text: "It asks for a secret: answer in the agent's terminal", Chinese: "此问题涉及机密，请在智能体的终端中回答"}
)

// KeyboardFirst is the note of an answer that lost to the agent's own interface.
var KeyboardFirst = question.Note{
	Code: "keyboard_first", Text: "It was settled in the agent's own interface first, so the answer given here did not count",
	Chinese: "已先在智能体自己的界面中处理，此处的回答未生效",
}

// clip bounds a source's note, which every question of an ask and their
// histories repeat. Refusing it would lose the news that it comes with.
func clip(n question.Note) question.Note {
	return question.Note{Code: fmt.Sprintf("%.64s", n.Code), Text: fmt.Sprintf("%.2000s", n.Text), Chinese: fmt.Sprintf("%.2000s", n.Chinese)}
}

func restOfAsk(open int) question.Note {
	note := question.Note{Code: codeRestOfAsk, Text: fmt.Sprintf("Waiting for %d more answer", open), Chinese: fmt.Sprintf("还需 %d 个回答", open)}
	if open > 1 {
		note.Text += "s"
	}
	return note
}

func machineAway(machine string) question.Note {
	return question.Note{
		Code:    "machine_away",
		Text:    machine + " is not connected, so this may be out of date; an answer waits for its return",
		Chinese: machine + " 未连接，此处状态可能已过时；回答将等待其恢复连接",
	}
}

func proposed(a question.Answer, machine string, away bool) question.Note {
	note := question.Note{
		Code:    "proposed",
		Text:    fmt.Sprintf("Waiting for %s to confirm: %s", machine, describe(a)),
		Chinese: fmt.Sprintf("等待 %s 确认 %s 的回答：%s", machine, who(a), cmp.Or(said(a), "跳过")),
	}
	if away {
		note.Text += ". That machine is not connected, and an answer given there would win"
		note.Chinese += "。该机器未连接，若已在那里回答，则以那里的为准"
	}
	return note
}

func proposalLost(a question.Answer) question.Note {
	return question.Note{
		Code:    codeProposalLost,
		Text:    "Too late to count: " + describe(a),
		Chinese: fmt.Sprintf("%s 的回答来得太晚，未被采用：%s", who(a), cmp.Or(said(a), "跳过")),
	}
}

func joined(first, second question.Note) question.Note {
	return question.Note{
		Code:    first.Code,
		Text:    first.Text + ". " + second.Text,
		Chinese: cmp.Or(first.Chinese, first.Text) + "。" + second.Chinese,
	}
}

func proposalRefused(why string) question.Note {
	return question.Note{
		Code:    codeProposalRefused,
		Text:    fmt.Sprintf("Its machine refused the answer: %.300s", why),
		Chinese: fmt.Sprintf("其所在机器拒绝了该回答：%.300s", why),
	}
}
