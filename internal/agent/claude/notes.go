package claude

import "github.com/beckon/beckon/question"

// The notes of questions, approvals and plans.
var (
	awaitingEnd = question.Note{
		Code: "call_not_ended", Text: "Sent; Claude Code confirms it when the call has ended",
		Chinese: "已发送，Claude Code 将在调用结束后确认",
	}
	settledFirst = question.Note{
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
	handedBack = question.Note{
		Code: "handed_back", Text: "You are at the computer again, so Claude Code now asks in its terminal",
		Chinese: "你已回到电脑前，Claude Code 现在改在终端中询问",
	}
	nowRelayed = question.Note{
		Code: "replaced", Text: "It can be answered from here after all, on a card of its own",
		Chinese: "此问题现在可以在这里回答，请使用新的卡片",
	}
	notPassedOn = question.Note{
		Code: "not_passed_on", Text: "Claude Code did not pass the answer on to its model, and went on without it",
		Chinese: "Claude Code 未将回答转交给模型，已在没有回答的情况下继续执行",
	}
	grantNotKept = question.Note{
		Code: "permission_not_kept", Text: "Claude Code went ahead this once, but has not kept the wider permission, so it may ask again",
		Chinese: "Claude Code 本次已继续执行，但未保留更宽的权限，之后可能再次询问",
	}
	grantUnseen = question.Note{
		Code: "permission_unseen", Text: "Claude Code went ahead; it does not show whether it has kept the wider permission",
		Chinese: "Claude Code 已继续执行，但未表明是否保留了更宽的权限",
	}
)

// The notes of turns.
var (
	turnOver = question.Note{
		Code: "overtaken", Text: "Claude Code has gone on to another prompt or another conversation",
		Chinese: "Claude Code 已转到另一条提示或另一个对话",
	}
	behindDialog = question.Note{
		Code: "dialog_open", Text: "A dialog is open in Claude Code; your reply goes once that has closed",
		Chinese: "Claude Code 中有对话框未关闭，关闭后将发送你的回复",
	}
	offerFailed = question.Note{
		Code: "replaced", Text: "Beckon lost touch with Claude Code; if it has not gone on, the turn gets a new card",
		Chinese: "Beckon 与 Claude Code 的连接中断；若它尚未继续，这一轮将有新的卡片",
	}
	afterEscape = question.Note{
		Code: "terminal_only", Text: "Since you pressed Escape, Claude Code takes a prompt only in its terminal",
		Chinese: "你按下 Esc 之后，Claude Code 只接受在其终端中输入的提示",
	}
)

func promptRefused(why string) question.Note {
	return question.Note{Code: "refused", Text: "Claude Code refused the prompt: " + why, Chinese: "Claude Code 拒绝了这条提示：" + why}
}
