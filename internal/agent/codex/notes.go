package codex

import (
	"fmt"

	"github.com/beckon/beckon/question"
)

func note(code, english, chinese string) question.Note {
	return question.Note{Code: code, Text: english, Chinese: chinese}
}

// What an answer waits for.
var (
	heldForNextTurn = note("next_turn", "Held for the agent's next turn", "将在智能体的下一轮发送")
	serverAway      = note("server_away", "Waiting for Codex's app-server, which cannot be reached", "暂时无法连接 Codex 的 app-server，正在等待")
	sent            = note("sent", "Sent; waiting for Codex to take it in", "已发送，等待 Codex 读取")
	sentForNextTurn = note("sent_for_next_turn", "Queued in Codex for its next turn", "已在 Codex 中排队，将在下一轮读取")
	replied         = note("replied", "Sent; waiting for Codex to show the outcome", "已发送，等待 Codex 给出结果")
)

// Why it waits for the end of the turn; see afterTurn.
var (
	steerRefused = note("steer_refused", "Codex takes no message during this turn", "Codex 在本轮中不接收消息")
	noScreen     = note("no_screen", "This thread has no terminal of its own", "该会话没有自己的终端")
)

func afterTurn(why question.Note) question.Note {
	return note(why.Code, why.Text+", so the answer will be sent when the turn ends", why.Chinese+"，回答将在本轮结束后发送")
}

// Why a question ended as it did.
var (
	sessionEnded    = note("agent_gone", "The Codex session has ended", "Codex 会话已结束")
	serverStopped   = note("agent_gone", "Codex's app-server stopped, and the request ended with it", "Codex 的 app-server 已停止，该请求随之结束")
	newThreadOpened = note("new_thread", "Codex has moved on to another conversation", "Codex 已切换到另一个对话")
	overtaken       = note("overtaken", "Codex was given a new prompt", "Codex 收到了新的指令")
	rewound         = note("rewound", "The question is no longer in Codex's conversation", "该问题已不在 Codex 的对话中")
	turnEnded       = note("turn_ended", "Codex stopped waiting: its turn was interrupted or has ended", "Codex 已不再等待：本轮已中断或结束")
	gaveUp          = note("agent_deadline", "Codex stopped waiting and went on without an answer", "Codex 已不再等待，未得到回答便继续了")
	keyboardFirst   = note("keyboard_first", "Codex's terminal answered first, so the answer given here did not count", "Codex 终端已先行回答，此处的回答未生效")
	queueFailed     = note("queue_failed", "`codex queue` failed; check Codex's terminal", "`codex queue` 执行失败，请查看 Codex 终端")
	twinAnswered    = note("twin_answered", "This question, or another with the same words, was answered in Codex's terminal", "此问题或另一个措辞相同的问题已在 Codex 终端中回答")
	pasteLeft       = note("paste_left", "An unsent copy of the answer may be left in Codex's terminal; delete it there", "Codex 终端中可能留有一份未发送的回答副本，请在那里删除")
	reasonUnseen    = note("reason_unseen", "Codex has the denial, and has not yet shown that it has the reason", "Codex 已收到拒绝，尚未显示已收到理由")
	reasonHeard     = note("reason_heard", "Codex has the denial and the reason", "Codex 已收到拒绝及理由")
)

func refusedBy(message string) question.Note {
	return quoting("refused", "Codex refused the answer: ", "Codex 拒收了回答：", message)
}

func secondAnswer(text string) question.Note {
	return quoting("second_answer", "Codex also received a second answer: ", "Codex 还收到了第二个回答：", text)
}

func answeredLate(text string) question.Note {
	if text == "" {
		return question.Note{}
	}
	return quoting("late_answer", "It was then answered in Codex's terminal: ", "随后在 Codex 终端中得到了回答：", text)
}

func quoting(code, english, chinese, text string) question.Note {
	const most = 200 // characters, so that a note fits any card
	if cut := fmt.Sprintf("%.*s", most, text); cut != text {
		text = cut + "…"
	}
	return note(code, english+text, chinese+text)
}
