package source

import "github.com/beckon/beckon/question"

// The notes that any agent's questions can need.
var (
	Sent = question.Note{
		Code: "sent", Text: "Sent; waiting for the agent to show that it has the answer",
		Chinese: "已发送，等待智能体确认收到",
	}
	Changed = question.Note{
		Code: "changed", Text: "The agent shortened or changed the answer before its model read it; check its terminal",
		Chinese: "智能体在交给模型之前截短或改动了回答，请查看其终端",
	}
	Cancelled = question.Note{
		Code: "cancelled", Text: "The agent cancelled the question",
		Chinese: "智能体已取消此问题",
	}
)

// AgentGone says that the named agent's session is over.
func AgentGone(name string) question.Note {
	return question.Note{Code: "agent_gone", Text: "The " + name + " session has ended", Chinese: name + " 会话已结束"}
}

// Overtaken says that the named agent began a turn without the answer.
func Overtaken(name string) question.Note {
	return question.Note{Code: "overtaken", Text: name + " has begun another turn", Chinese: name + " 已开始新的一轮"}
}
