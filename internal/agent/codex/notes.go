package codex

import (
	"fmt"

	"github.com/beckon/beckon/question"
)

// What a new question says of itself.
var (
	runsAlone = question.Note{
		Code: "terminal_only", Text: "Answer in Codex's terminal: this Codex runs without its background server, so Beckon cannot answer for you",
		Chinese: "请在 Codex 终端中回答：此 Codex 未使用后台服务，Beckon 无法代为回答",
	}
	unknownForm = question.Note{
		Code: "terminal_only", Text: "Answer in Codex's terminal: Beckon cannot answer a request of this sort",
		Chinese: "请在 Codex 终端中回答：Beckon 无法回答此类请求",
	}
	approveInTerminal = question.Note{
		Code: "terminal_only", Text: "Only Codex's terminal can approve this plan, as this Codex runs without its background server. From here you can ask for changes",
		Chinese: "此 Codex 未使用后台服务，只能在其终端中批准计划。在这里可以提出修改意见",
	}
	askedAgain = question.Note{
		Code: "asked_again", Text: "Asked again, because Codex never received the earlier answer",
		Chinese: "Codex 未收到之前的回答，因此再次询问",
	}
	twinAnswered = question.Note{
		Code: "twin_answered", Text: "This question, or another with the same words, was answered in Codex's terminal",
		Chinese: "此问题或另一个措辞相同的问题已在 Codex 终端中回答",
	}
)

// What an answer waits for.
var (
	heldForNextTurn = question.Note{Code: "next_turn", Text: "Held for the agent's next turn", Chinese: "将在智能体的下一轮发送"}
	sentForNextTurn = question.Note{Code: "sent_for_next_turn", Text: "Queued in Codex for its next turn", Chinese: "已在 Codex 中排队，将在下一轮读取"}
	queued          = question.Note{Code: "sent", Text: "Queued in Codex, which looks at its queue every 10 seconds", Chinese: "已在 Codex 中排队；Codex 每 10 秒查看一次队列"}
	replied         = question.Note{Code: "replied", Text: "Sent; waiting for Codex to show the outcome", Chinese: "已发送，等待 Codex 给出结果"}
	serverAway      = question.Note{
		Code: "server_away", Text: "Waiting for Codex's background server, which cannot be reached",
		Chinese: "暂时无法连接 Codex 的后台服务，正在等待",
	}
	queuePaused = question.Note{
		Code: "queue_paused", Text: "Waiting: after an interrupted turn Codex takes nothing from its queue, so give the answer in its terminal",
		Chinese: "等待中：本轮被中断后 Codex 不会读取队列，请在其终端中回答",
	}
	windowUnsure = question.Note{
		Code: "window_unsure", Text: "Waiting about a minute, to be sure that Codex's terminal has not moved on to another conversation",
		Chinese: "等待约一分钟，以确认 Codex 终端没有切换到其他对话",
	}
)

// Why it waits for the end of the turn; see afterTurn.
var (
	steerRefused = question.Note{Code: "steer_refused", Text: "Codex takes no message during this turn", Chinese: "Codex 在本轮中不接收消息"}
	noScreen     = question.Note{Code: "no_screen", Text: "This conversation has no terminal of its own", Chinese: "该会话没有自己的终端"}
)

func afterTurn(why question.Note) question.Note {
	why.Text += ", so the answer will be sent when the turn ends"
	why.Chinese += "，回答将在本轮结束后发送"
	return why
}

// Why a question ended as it did.
var (
	sessionEnded    = question.Note{Code: "agent_gone", Text: "The Codex session has ended", Chinese: "Codex 会话已结束"}
	serverStopped   = question.Note{Code: "agent_gone", Text: "Codex's background server stopped, and the request ended with it", Chinese: "Codex 的后台服务已停止，该请求随之结束"}
	newThreadOpened = question.Note{Code: "new_thread", Text: "Codex has moved on to another conversation", Chinese: "Codex 已切换到另一个对话"}
	overtaken       = question.Note{Code: "overtaken", Text: "Codex was given a new prompt", Chinese: "Codex 收到了新的指令"}
	rewound         = question.Note{Code: "rewound", Text: "The question is no longer in Codex's conversation", Chinese: "该问题已不在 Codex 的对话中"}
	turnEnded       = question.Note{Code: "turn_ended", Text: "Codex stopped waiting: its turn was interrupted or has ended", Chinese: "Codex 已不再等待：本轮已中断或结束"}
	gaveUp          = question.Note{Code: "agent_deadline", Text: "Codex stopped waiting and went on without an answer", Chinese: "Codex 已不再等待，未得到回答便继续了"}
	toldBetter      = question.Note{Code: "replaced", Text: "A newer card says what Codex is waiting for", Chinese: "较新的卡片说明了 Codex 在等待什么"}
	queueFailed     = question.Note{Code: "queue_failed", Text: "Codex's queue would not take the answer; give it in Codex's terminal", Chinese: "Codex 的队列未接收该回答，请在 Codex 终端中回答"}
	neverSent       = question.Note{Code: "never_sent", Text: "Sending was cut short, and Codex never received this answer. It will be asked for again", Chinese: "发送被中断，Codex 未收到此回答，将再次询问"}
)

// What a receipt adds.
var (
	reasonUnseen = question.Note{Code: "reason_unseen", Text: "Codex has the denial, and has not yet shown that it has the reason", Chinese: "Codex 已收到拒绝，尚未显示已收到理由"}
	reasonHeard  = question.Note{Code: "reason_heard", Text: "Codex has the denial and the reason", Chinese: "Codex 已收到拒绝及理由"}
	ruleNotSaved = question.Note{Code: "rule_not_saved", Text: "Allowed this once only: Codex has not saved the rule", Chinese: "仅允许了这一次：Codex 未保存该规则"}
	pasteLeft    = question.Note{
		Code: "paste_left", Text: "An unsent copy of the answer may be left in Codex's terminal; delete it there",
		Chinese: "Codex 终端中可能留有一份未发送的回答副本，请在那里删除",
	}
	noOutcome = question.Note{
		Code: "no_evidence", Text: "Sent, and Codex has gone on. It does not say whether it took this answer or one from its terminal",
		Chinese: "已发送，Codex 已继续运行，但它不会说明采用的是此回答还是终端中的回答",
	}
	planDialogStays = question.Note{
		Code: "dialog_stays", Text: "Codex's terminal still asks “Implement this plan?”. Close that with Esc: choosing Yes there would send another prompt",
		Chinese: "Codex 终端仍显示“Implement this plan?”。请按 Esc 关闭；在那里选择 Yes 会再发送一条指令",
	}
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
	return question.Note{Code: code, Text: english + text, Chinese: chinese + text}
}
