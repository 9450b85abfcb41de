package card

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/headline"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/question"
)

const dot = " · "

func kindName(q notify.Question) chat.Text {
	switch {
	case q.Kind == question.KindApproval:
		return chat.Both("Approval", "审批")
	case q.Kind == question.KindPlan:
		return chat.Both("Plan", "计划")
	case q.Failed:
		return chat.Both("Failed", "失败")
	case q.Kind == question.KindTurn:
		return chat.Both("Finished", "已完成")
	}
	return chat.Both("Question", "提问")
}

// standing names where a question stands.
func standing(q notify.Question) (chat.Text, chat.Tone) {
	state, tone := stateName(q)
	if q.Overruled.Code != "" && q.State != question.Open { // or whoever gave that answer would take this for its receipt
		return chat.Join(dot, titleOverruled, state), chat.Alarm
	}
	return state, tone
}

func stateName(q notify.Question) (chat.Text, chat.Tone) {
	switch q.State {
	case question.Answered:
		return chat.Both("Answered", "已回答"), chat.Pending
	case question.Delivered:
		return chat.Both("Delivered", "已送达"), chat.Success
	case question.Unconfirmed:
		return chat.Both("Unconfirmed", "未确认"), chat.Alarm
	case question.Undelivered:
		return chat.Both("Not delivered", "未送达"), chat.Alarm
	case question.Elsewhere:
		return chat.Both("Settled in the agent's terminal", "已在智能体的终端中处理"), chat.Success
	case question.Expired:
		return chat.Both("Expired", "已过期"), chat.Neutral
	case question.Withdrawn:
		return chat.Both("Withdrawn", "已撤回"), chat.Neutral
	}
	switch {
	case !q.Waits:
		return chat.Both("Answer on its way", "回答正在发送"), chat.Pending
	case q.Failed:
		return kindName(q), chat.Alarm
	case q.Kind.Permits().WholeView:
		return kindName(q), chat.Caution
	}
	return kindName(q), chat.Asking
}

// Headline is the line that a list leads with.
func Headline(q notify.Question) chat.Text {
	if q.Sight != notify.Shown || q.Erased {
		return chat.Join(dot, kindName(q), projectName(q.Agent))
	}
	return chat.Both(headline.Of(q.Masked()), headline.InChinese(q.Masked()))
}

// Summary is the line that a phone shows of a question's card.
func Summary(q notify.Question) chat.Text {
	state, _ := standing(q)
	if q.Sight != notify.Shown {
		return chat.Join(dot, state, projectName(q.Agent))
	}
	line := Headline(q)
	if kind := kindName(q); q.Waits { // "Plan · api · Plan: …" would say it twice
		line = chat.Both(strings.TrimPrefix(line.En, kind.En+": "), strings.TrimPrefix(line.In("zh"), kind.Zh+"："))
	}
	return chat.Join(dot, state, projectName(q.Agent), line.Shorten(80))
}

func agentName(a question.Agent) chat.Text {
	return chat.Text{En: chat.Line(a.Product(), 24).En + " [" + a.ID() + "]"}
}

func projectName(a question.Agent) chat.Text {
	if a.Dir == "" {
		return chat.Text{}
	}
	return chat.Line(filepath.Base(a.Dir), 40)
}

func origin(a question.Agent) chat.Text {
	return chat.Join(dot, agentName(a), projectName(a), chat.Line(a.Branch, 40), chat.Line(a.Machine, 40), chat.Line(a.Place, 40))
}

func agentState(s question.AgentState) chat.Text {
	switch s {
	case question.AgentWorking:
		return chat.Both("▶️ Working", "▶️ 工作中")
	case question.AgentWaiting:
		return chat.Both("❓ Waiting for you", "❓ 等你回答")
	case question.AgentIdle:
		return chat.Both("⏸️ Idle", "⏸️ 空闲")
	case question.AgentFailed:
		return chat.Both("⚠️ Failed", "⚠️ 失败")
	}
	return chat.Line(string(s), 20)
}

// TerminalOnly says where to answer what cannot be answered from outside.
func TerminalOnly(q notify.Question) chat.Text {
	text := chat.Both("This can only be answered in the agent's terminal%s.", "此问题只能在智能体的终端%s中回答。")
	if q.Kind.Permits().Stop {
		text = chat.Both("This agent can only be continued in its terminal%s.", "只能在该智能体的终端%s中让它继续。")
	}
	if q.Agent.Place == "" {
		return text.Fill("")
	}
	return text.Fill(chat.Both(" (%s)", "（%s）").Fill(chat.Line(q.Agent.Place, 40)))
}

// OwnLabel returns the label of an option that Beckon names, and so translates.
func OwnLabel(q notify.Question, i int) (label chat.Text, own bool) {
	switch {
	case q.Kind == question.KindApproval && i <= question.Deny:
		return []chat.Text{labelAllow, labelDeny}[i], true
	case q.Kind == question.KindPlan && i <= question.Deny:
		return []chat.Text{labelApprove, labelReplan}[i], true
	case q.Failed && i < len(q.Options) && q.Options[i].Label == question.Continue:
		return labelContinue, true
	}
	return label, false
}

func optionLabel(q notify.Question, i int, word func(string) chat.Text) chat.Text {
	if label, own := OwnLabel(q, i); own {
		return label
	}
	return cmp.Or(word(q.Options[i].Label), chat.Text{En: strconv.Itoa(i + 1)})
}

// chosen words the options that an answer selects.
func chosen(q notify.Question, word func(string) chat.Text) chat.Text {
	a := q.Answer
	if a.Skipped {
		return saySkipped
	}
	if len(a.Options) == 1 && a.Options[0] >= 0 {
		if label, own := OwnLabel(q, a.Options[0]); own {
			return label
		}
	}
	return word(strings.Join(a.Selected, ", "))
}

// gist is a question's answer in a few words.
func gist(q notify.Question) chat.Text {
	if q.Answer == nil {
		return chat.Text{}
	}
	short := func(s string) chat.Text { return chat.Line(s, 70) }
	return chat.Join(dot, chosen(q, short), short(q.Answer.Custom))
}

// answeredBy names who gave an answer as people know them: a chat's id for them means nothing to anybody.
func answeredBy(a question.Answer) chat.Text {
	var where chat.Text
	switch view, _, _ := strings.Cut(a.By, ":"); view {
	case "":
		return chat.Text{}
	case "feishu":
		where = chat.Both("in Feishu", "飞书")
	case "slack":
		where = chat.Both("in Slack", "Slack")
	case "telegram":
		where = chat.Both("in Telegram", "Telegram")
	case "ntfy":
		where = chat.Both("in ntfy", "ntfy")
	case "web":
		where = chat.Both("in the web inbox", "网页收件箱")
	case "cli":
		where = chat.Both("on the command line", "命令行")
	case "terminal":
		where = chat.Both("at the keyboard", "终端")
	default:
		return chat.Both("By %s", "回答者：%s").Fill(chat.Line(cmp.Or(a.ByName, a.By), 80))
	}
	if name := chat.Line(a.ByName, 60); name.En != "" {
		return chat.Both("By %s, %s", "回答者：%s（%s）").Fill(name, where)
	}
	return chat.Both("Given %s", "回答来自：%s").Fill(where)
}

func noteLine(n question.Note, limit int) chat.Text {
	return chat.Both(chat.Line(n.Text, limit).En, chat.Line(n.Chinese, limit).En)
}

// Closed says why a question takes no more answers.
func Closed(q notify.Question) chat.Text {
	switch {
	case q.Erased:
		return chat.Both("This is no longer waiting, so nothing was sent.", "此事项已不再等待回答，未发送任何内容。")
	case gist(q).En != "":
		return chat.Both("Already answered: %s", "已有回答：%s").Fill(gist(q))
	case q.State == question.Open:
		return chat.Both("Already answered; the answer is on its way.", "已有回答，正在发送。")
	}
	state, _ := stateName(q)
	return chat.Both("No longer open: %s.", "已不再等待回答：%s。").Fill(chat.Both(strings.ToLower(state.En), state.Zh))
}

// counted words a number of things. Its Chinese serves for one as for many.
func counted(n int, one, many, zh string) chat.Text {
	switch n {
	case 0:
		return chat.Text{}
	case 1:
		return chat.Both(one, zh).Fill(n)
	}
	return chat.Both(many, zh).Fill(n)
}

// Waiting counts the items of a chat, for which others wait that it is not shown.
func Waiting(items []notify.Item, others int) chat.Text {
	turns := 0
	for _, it := range items {
		if it.Turn {
			turns++
		}
	}
	switch {
	case len(items) > 0:
		return chat.Join(dot,
			counted(len(items)-turns, "%d question is waiting", "%d questions are waiting", "有 %d 个问题等待回答"),
			counted(turns, "%d agent has stopped", "%d agents have stopped", "有 %d 个智能体已停下"))
	case others > 0:
		return chat.Both("Nothing waits in this chat", "此聊天中没有待处理的事项")
	}
	return chat.Both("No question is waiting", "没有待回答的问题")
}

// NotShown counts what waits and is not sent to this chat.
func NotShown(n int) chat.Text {
	return counted(n, "%d is waiting that this chat is not shown. See the web inbox, or: beckon list --turns",
		"%d are waiting that this chat is not shown. See the web inbox, or: beckon list --turns",
		"另有 %d 个待处理事项不在此聊天中显示。请查看网页收件箱，或运行：beckon list --turns")
}

func running(shown, others int) chat.Text {
	if shown == 0 && others > 0 {
		return chat.Both("No agent is shown in this chat", "此聊天中没有可显示的智能体")
	}
	return cmp.Or(counted(shown, "%d agent is running", "%d agents are running", "有 %d 个智能体正在运行"), chat.Both("No agent is running", "没有正在运行的智能体"))
}

func hiddenSecrets(n int) chat.Text {
	return counted(n, "%d secret is hidden.", "%d secrets are hidden.", "已隐藏 %d 处机密。")
}

func partsAbove(n int) chat.Text {
	return counted(n, "All of it is in the %d message above.", "All of it is in the %d messages above.", "完整内容见上方 %d 条消息。")
}
