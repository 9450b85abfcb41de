package claude

import "github.com/beckon/beckon/question"

var (
	awaitingEnd = question.Note{
		Code: "call_not_ended", Text: "Sent; Claude Code confirms it when the call has ended",
		Chinese: "已发送，Claude Code 将在调用结束后确认",
	}
	overtaken = question.Note{
		Code: "overtaken", Text: "It was settled in Claude Code first; the answer given in Beckon was not used",
		Chinese: "已先在 Claude Code 中处理，通过 Beckon 给出的回答未被采用",
	}
	dismissedInTerminal = question.Note{
		Code: "cancelled", Text: "Dismissed in Claude Code, with Escape or a plain No",
		Chinese: "已在 Claude Code 中取消（按下 Esc 或直接选择 No）",
	}
	stoppedWaiting = question.Note{
		Code: "cancelled", Text: "Claude Code stopped waiting for an answer from Beckon",
		Chinese: "Claude Code 已不再等待来自 Beckon 的回答",
	}
	gaveUp = question.Note{
		Code: "agent_deadline", Text: "Claude Code's own time limit for questions passed, and it went on",
		Chinese: "已超过 Claude Code 自身的提问时限，它已继续执行",
	}
	movedOn = question.Note{
		Code: "moved_on", Text: "Claude Code has moved on, without showing which answer it took",
		Chinese: "Claude Code 已继续执行，但未表明采用了哪个回答",
	}
	sessionOver = question.Note{
		Code: "agent_gone", Text: "The Claude Code session has ended",
		Chinese: "Claude Code 会话已结束",
	}
	handedBack = question.Note{
		Code: "handed_back", Text: "You are back, so Claude Code now asks in its terminal",
		Chinese: "你已回来，Claude Code 现在改在终端中询问",
	}
)
