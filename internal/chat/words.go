package chat

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/question"
)

// The controls and the small print of a card.
var (
	labelAllow    = Text{"Allow", "允许"}
	labelDeny     = Text{"Deny", "拒绝"}
	labelApprove  = Text{"Approve", "批准"}
	labelReplan   = Text{"Keep planning", "继续规划"}
	labelSubmit   = Text{"Submit", "提交"}
	labelSkip     = Text{"Skip", "跳过"}
	labelHold     = Text{"Hold for next turn", "留到下一轮"}
	labelNow      = Text{"Send at once instead", "改为立即发送"}
	labelWeb      = Text{"Open in the web inbox", "在网页收件箱中打开"}
	labelDenyWhy  = Text{"Deny with this reason", "以此理由拒绝"}
	labelFeedback = Text{"Send feedback", "发送意见"}

	promptAnswer   = Text{"Write your answer", "输入你的回答"}
	promptOther    = Text{"Or write your own answer", "或输入其他回答"}
	promptAdd      = Text{"Add something of your own (optional)", "补充说明（可选）"}
	promptReason   = Text{"Or say why not", "或说明拒绝的理由"}
	promptFeedback = Text{"Or say what to change", "或说明需要修改之处"}

	hintReply = Text{"Reply to this message to write an answer", "回复此消息即可输入回答"}
	hintDeny  = Text{"To give a reason, reply to this message with %sdeny and the reason", "如需说明理由，请用 %sdeny 加理由回复此消息"}
	hintTick  = Text{"Tick all that apply, then submit.", "勾选所有适用项，然后提交。"}
	hintHeld  = Text{"Your answer will wait for the agent's next turn.", "你的回答将留到智能体的下一轮发送。"}

	sayDirectory   = Text{"Directory: %s", "目录：%s"}
	sayBy          = Text{"By %s", "回答者：%s"}
	saySkipped     = Text{"Skipped", "已跳过"}
	sayCut         = Text{"Too long to show whole. Read it with: beckon show %s", "内容过长，未能完整显示。查看全文：beckon show %s"}
	sayCutNoAllow  = Text{"Too long to show whole, so it cannot be allowed here. Read it with: beckon show %s", "内容过长，未能完整显示，因此不能在此批准。查看全文：beckon show %s"}
	sayIncomplete  = Text{"Beckon could not get all of this, so only the agent's terminal can allow it.", "Beckon 未能获取全部内容，只能在智能体的终端中批准。"}
	sayMoreOptions = Text{"%d more options did not fit. Reply with one's label to choose it.", "另有 %d 个选项未能显示，可回复选项名称来选择。"}
	sayBare        = Text{"This chat refused the card's text. Read it with: beckon show %s", "聊天平台拒绝了此卡片的内容。查看全文：beckon show %s"}
)

// Why a click or a message settled nothing.
var (
	whyStranger   = Text{"You may not answer here. To change that, the owner adds %s to allow in Beckon's config.toml.", "你没有回答权限。如需授权，请所有者把 %s 加入 Beckon 的 config.toml 中的 allow。"}
	whyNotHere    = Text{"This question can no longer be answered in this chat.", "此问题已不能在本会话中回答。"}
	whyUnknown    = Text{"Beckon does not know this question. It may be old, or another program may be connected as this bot.", "Beckon 不认识这个问题：它可能已过期，也可能有另一个程序连接了此机器人。"}
	whyNoCard     = Text{"That is not one of Beckon's cards, so nothing was sent. Use the card itself.", "那不是 Beckon 的卡片，未发送任何内容。请直接使用卡片。"}
	whyUnreadable = Text{"Beckon could not read that, so nothing was sent. Try again.", "Beckon 无法识别该操作，未发送任何内容。请重试。"}
	whyBroken     = Text{"Beckon could not store that, so nothing was sent. Try again.", "Beckon 未能保存，未发送任何内容。请重试。"}
	whyBlank      = Text{"Choose an option or write something first.", "请先选择一项或输入内容。"}
	whyUnseen     = Text{"This card did not show all of it, so it cannot be allowed here.", "此卡片未显示全部内容，不能在此批准。"}
	whyAmbiguous  = Text{"That fits several options. Use the card's buttons.", "这与多个选项相符，请使用卡片上的按钮。"}
	whyTooLong    = Text{"That answer is over the limit of 64 KiB.", "回答超过了 64 KiB 的上限。"}
	whySecret     = Text{"This can only be answered in the agent's terminal.", "此问题只能在智能体的终端中回答。"}
	whyVerdict    = Text{"Text alone does not settle this. Use the card's buttons.", "仅凭文字无法做出决定，请使用卡片上的按钮。"}
	whyNoDeny     = Text{"To deny with a reason, send this as a reply to an approval or a plan.", "如需附理由拒绝，请用此命令回复审批或计划卡片。"}
	whyAnswered   = Text{"Already answered: %s", "已有回答：%s"}
	whyProposed   = Text{"Already answered; the answer is on its way.", "已有回答，正在发送。"}
	whyClosed     = Text{"No longer open: %s.", "已不再等待回答：%s。"}
	whyQuote      = Text{"Nothing was sent. Please quote the card that you mean, by replying to it.", "未发送任何内容。请回复（引用）你要回答的那张卡片。"}
	whyNoneOpen   = Text{"No question is open here, so nothing was sent.", "这里没有待回答的问题，未发送任何内容。"}
	whyNoCommand  = Text{"That is not a command. To send it as an answer, reply to the card with it.", "没有这个命令。如需把它作为回答发送，请用它回复卡片。"}

	toastTaken = Text{"Answer stored", "回答已保存"}
	toastShown = Text{"Sending the card", "正在发送卡片"}
)

// f fills in both languages. An argument that is a Text gives each its own.
func (t Text) f(args ...any) Text {
	fill := func(language string) string {
		own := slices.Clone(args)
		for i, arg := range own {
			if text, ok := arg.(Text); ok {
				own[i] = text.In(language)
			}
		}
		return fmt.Sprintf(t.In(language), own...)
	}
	return both(fill("en"), fill("zh"))
}

func both(en, zh string) Text {
	if zh == en {
		zh = ""
	}
	return Text{en, zh}
}

// join strings together the texts that are not empty.
func join(separator string, texts ...Text) Text {
	var en, zh []string
	for _, t := range texts {
		if t.En != "" {
			en, zh = append(en, t.En), append(zh, t.In("zh"))
		}
	}
	return both(strings.Join(en, separator), strings.Join(zh, separator))
}

const dot = " · "

// line makes one short line of words that are not ours.
func line(s string, runes int) Text {
	return Text{En: Shorten(plain.Line(Shorten(s, 4*runes)), runes)} // the inner cut spares plain a long text
}

func (t Text) line(runes int) Text { return both(line(t.En, runes).En, line(t.Zh, runes).En) }

// standing names where a question stands.
func standing(q question.Question) (Text, Tone) {
	switch q.State {
	case question.Answered:
		return Text{"Answered", "已回答"}, Pending
	case question.Delivered:
		return Text{"Delivered", "已送达"}, Success
	case question.Unconfirmed:
		return Text{"Unconfirmed", "未确认"}, Alarm
	case question.Undelivered:
		return Text{"Not delivered", "未送达"}, Alarm
	case question.Elsewhere:
		return Text{"Settled in the agent's terminal", "已在智能体的终端中处理"}, Success
	case question.Expired:
		return Text{"Expired", "已过期"}, Neutral
	case question.Withdrawn:
		return Text{"Withdrawn", "已撤回"}, Neutral
	}
	switch {
	case !awaits(q):
		return Text{"Answer on its way", "回答正在发送"}, Pending
	case q.Kind == question.KindApproval:
		return Text{"Approval", "审批"}, Caution
	case q.Kind == question.KindPlan:
		return Text{"Plan", "计划"}, Caution
	}
	return Text{"Question", "提问"}, Asking
}

// agentName tells apart agents that share everything else by a digest of the
// session's id, whose own start and end may well be alike.
func agentName(a question.Agent) Text {
	kind := map[string]string{"codex": "Codex", "claude": "Claude Code", "dsh": "DeepSeek Harness"}[a.Kind]
	return Text{En: fmt.Sprintf("%s [%.6s]", line(cmp.Or(kind, a.Kind), 24).En, digest(a.Kind, a.Session))}
}

func projectName(a question.Agent) Text {
	if a.Dir == "" {
		return Text{}
	}
	return line(filepath.Base(a.Dir), 40)
}

func origin(a question.Agent) Text {
	return join(dot, agentName(a), projectName(a), line(a.Branch, 40), line(a.Machine, 40))
}

// optionLabel words one option. Those of an approval or a plan are ours to translate.
func optionLabel(q question.Question, i int, word func(string) Text) Text {
	switch {
	case q.Kind == question.KindApproval && i <= question.Deny:
		return []Text{labelAllow, labelDeny}[i]
	case q.Kind == question.KindPlan && i <= question.Deny:
		return []Text{labelApprove, labelReplan}[i]
	}
	return cmp.Or(word(q.Options[i].Label), Text{En: fmt.Sprint(i + 1)})
}

// chosen words the options that an answer selects.
func chosen(q question.Question, word func(string) Text) Text {
	a := q.Answer
	switch {
	case a.Skipped:
		return saySkipped
	case q.Kind.Grants() && len(a.Options) == 1 && (a.Options[0] == question.Allow || a.Options[0] == question.Deny):
		return optionLabel(q, a.Options[0], word)
	}
	return word(strings.Join(a.Selected, ", "))
}

// gist is a question's answer in a few words.
func gist(q question.Question) Text {
	if q.Answer == nil {
		return Text{}
	}
	short := func(s string) Text { return line(s, 70) }
	return join(dot, chosen(q, short), short(q.Answer.Custom))
}

func noteText(n question.Note) Text { return Text{n.Text, n.Chinese} }

// closedText says why q takes no more answers.
func closedText(q question.Question) Text {
	switch {
	case gist(q).En != "":
		return whyAnswered.f(gist(q))
	case q.State == question.Open:
		return whyProposed
	}
	state, _ := standing(q)
	return whyClosed.f(Text{strings.ToLower(state.En), state.Zh})
}

// refusalText says why the inbox refused a reply to q.
func refusalText(r *question.Refusal, q question.Question) Text {
	switch {
	case r.Reason == question.Closed:
		return closedText(q)
	case r.Reason == question.Blank:
		return whyBlank
	case r.Reason == question.Unseen:
		return whyUnseen
	case r.Reason == question.Ambiguous:
		return whyAmbiguous
	case r.Reason == question.OverLimit:
		return whyTooLong
	case q.Secret:
		return whySecret
	}
	return Text{"Nothing was sent: %s.", "未发送任何内容：%s。"}.f(line(r.Message, 160))
}

func waited(since time.Time) Text {
	switch d := time.Since(since); {
	case d < time.Minute:
		return Text{"just now", "刚刚"}
	case d < 2*time.Hour:
		return Text{"%d min", "%d 分钟"}.f(d / time.Minute)
	case d < 48*time.Hour:
		return Text{"%d h", "%d 小时"}.f(d / time.Hour)
	default:
		return Text{"%d days", "%d 天"}.f(d / (24 * time.Hour))
	}
}

func waiting(n int) Text {
	switch n {
	case 0:
		return Text{"No question is waiting", "没有待回答的问题"}
	case 1:
		return Text{"1 question is waiting", "有 1 个问题等待回答"}
	}
	return Text{"%d questions are waiting", "有 %d 个问题等待回答"}.f(n)
}
