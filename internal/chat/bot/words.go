package bot

import (
	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/notify"
)

var (
	toastTaken = chat.Both("Answer stored", "回答已保存")
	toastShown = chat.Both("Sending the card", "正在发送卡片")
)

// Why a click or a message settled nothing.
var (
	whyStranger    = chat.Both("You may not answer here. To change that, the owner adds %s to allow in Beckon's config.toml.", "你没有回答权限。如需授权，请所有者把 %s 加入 Beckon 的 config.toml 中的 allow。")
	whyNotHere     = chat.Both("This question can no longer be answered in this chat.", "此问题已不能在本会话中回答。")
	whyAnnounced   = chat.Both("This chat is only told of it, so nothing was sent. Answer it in the web inbox or the terminal.", "此聊天只接收提醒，未发送任何内容。请在网页收件箱或终端中回答。")
	whyUnknown     = chat.Both("Beckon does not know this question. It may be old, or another program may be connected as this bot.", "Beckon 不认识这个问题：它可能已过期，也可能有另一个程序连接了此机器人。")
	whyGone        = chat.Both("This is no longer waiting, so nothing was sent.", "此事项已不再等待回答，未发送任何内容。")
	whyNoCard      = chat.Both("That is not one of Beckon's cards, so nothing was sent. Use the card itself.", "那不是 Beckon 的卡片，未发送任何内容。请直接使用卡片。")
	whyUnreadable  = chat.Both("Beckon could not read that, so nothing was sent. Try again.", "Beckon 无法识别该操作，未发送任何内容。请重试。")
	whyBroken      = chat.Both("Beckon could not store that, so nothing was sent. Try again.", "Beckon 未能保存，未发送任何内容。请重试。")
	whyBlank       = chat.Both("Choose an option or write something first.", "请先选择一项或输入内容。")
	whyUnseen      = chat.Both("This card did not show all of it, so it cannot be allowed here.", "此卡片未显示全部内容，不能在此批准。")
	whyAmbiguous   = chat.Both("That fits several options. Use the card's buttons.", "这与多个选项相符，请使用卡片上的按钮。")
	whyTooLong     = chat.Both("That answer is over the limit of 64 KiB.", "回答超过了 64 KiB 的上限。")
	whyVerdict     = chat.Both("Text alone does not settle this. Use the card's buttons, or reply to it with %sdeny and your reason.", "仅凭文字无法做出决定。请使用卡片上的按钮，或用 %sdeny 加理由回复卡片。")
	whyFieldFilled = chat.Both("Nothing was sent, since that button would drop what you wrote. Clear the field, or use the button that sends it.", "未发送任何内容：该按钮会丢弃你输入的文字。请清空输入框，或使用发送文字的按钮。")
	whyNoDeny      = chat.Both("To deny with a reason, send this as a reply to an approval or a plan.", "如需附理由拒绝，请用此命令回复审批或计划卡片。")
	whyEdited      = chat.Both("An edit is not passed on. Send it as a new message.", "修改后的消息不会转发，请重新发送一条消息。")
	whyOther       = chat.Both("Nothing was sent: %s.", "未发送任何内容：%s。")

	whyNoneOpen     = chat.Both("No question is open here, so nothing was sent.", "这里没有待回答的问题，未发送任何内容。")
	whyOnlyListed   = chat.Both("Nothing was sent. Tap one in the list to bring up its card, and then quote the card by replying to it.", "未发送任何内容。请先在列表中点按以调出卡片，再回复（引用）那张卡片。")
	whyQuote        = chat.Both("Nothing was sent, since %s. Please quote the card that you mean, by replying to it.", "未发送任何内容：%s。请回复（引用）你要回答的那张卡片。")
	becauseSeveral  = chat.Both("more than one thing is waiting here", "这里有不止一个待处理的事项")
	becauseApproval = chat.Both("a stray message must never settle an approval or a plan", "审批和计划不能由未引用卡片的消息决定")
	becauseUnseen   = chat.Both("the open question's card may not have arrived whole", "待回答问题的卡片可能没有完整送达")
	becauseCrossed  = chat.Both("another card closed a moment ago, and you may have meant that one", "另一张卡片刚刚关闭，你要回答的可能是那一张")
	becauseNewer    = chat.Both("the open card came after your message", "待回答的卡片晚于你的消息")

	whyNoCommand  = chat.Both("That is not a command. To send it as an answer, reply to the card with it.", "没有这个命令。如需把它作为回答发送，请用它回复卡片。")
	whyNotOwner   = chat.Both("Only the people in this chat's own allow list may do that.", "只有此聊天的 allow 名单中的人可以这样做。")
	whyNoDuration = chat.Both("Nothing was changed. Say for how long, like “%[1]s 2h” or “%[1]s 30m”.", "未做任何更改。请说明时长，例如“%[1]s 2h”或“%[1]s 30m”。")
)

func whyNotText(c chat.Content) chat.Text {
	what := chat.Both("all of that message", "该消息的全部内容")
	switch c {
	case chat.Image:
		what = chat.Both("a picture", "图片")
	case chat.Recording:
		what = chat.Both("a recording", "语音或视频")
	case chat.File:
		what = chat.Both("a file", "文件")
	case chat.Strikethrough:
		what = chat.Both("struck-out words", "带删除线的文字")
	case chat.NoContent, chat.OtherContent:
	}
	return chat.Both("Beckon cannot pass on %s, so nothing was sent. Please write it as plain text.", "Beckon 无法转发%s，未发送任何内容。请用纯文字重新发送。").Fill(what)
}

// Responses to commands.
var (
	help = chat.Both(
		"Answer with a card's buttons, or reply to the card with a label, a number or your own words.\n"+
			"%[1]slist: what is waiting\n%[1]sagents: who is working, and who has stopped\n%[1]sstatus: how Beckon stands\n"+
			"%[1]saway, or %[1]saway 2h: send every card at once\n%[1]sback: give the terminal its head start again\n"+
			"%[1]smute 1h: make no sound for that long; 0s ends it\n%[1]shelp: this message",
		"点按卡片上的按钮，或用选项名称、序号、任意文字回复卡片。\n"+
			"%[1]slist：待处理的事项\n%[1]sagents：哪些智能体在工作，哪些已停下\n%[1]sstatus：Beckon 的状态\n"+
			"%[1]saway 或 %[1]saway 2h：离开，所有卡片立即发送\n%[1]sback：回来，先留时间在终端回答\n"+
			"%[1]smute 1h：在这段时间内静音；0s 取消\n%[1]shelp：显示本帮助",
	)
	sayRunning         = chat.Both("Beckon is running on %s.", "Beckon 正在 %s 上运行。")
	sayNoQuestionsHere = chat.Both("No questions come here. To change that, name %s as a chat in config.toml.", "问题不会发到这里。如需发送，请在 config.toml 中把 %s 设为聊天。")

	sayAway    = chat.Both("You are away: every card comes at once.", "你已离开：所有卡片会立即发送。")
	sayAwayFor = chat.Both("You are away for the next %s: every card comes at once.", "接下来的 %s 内视为离开：所有卡片会立即发送。")
	sayIdle    = chat.Both("Nobody is at the computer, so every card comes at once.", "电脑前没有人，所有卡片会立即发送。")
	sayPresent = chat.Both("Away is off: a prompt that the terminal shows waits %s before it comes here.", "离开模式已关闭：终端已显示的提问会等待 %s 再发到这里。")
	saySilent  = chat.Both("For the next %s, cards make no sound and there are no reminders. Then you get one list.", "接下来的 %s 内，卡片不会发出提示音，也没有提醒。结束后你会收到一份列表。")
	sayHeld    = chat.Both("For the next %s, no cards or reminders come here. Then you get one list.", "接下来的 %s 内，卡片和提醒不会发到这里。结束后你会收到一份列表。")
	sayUnmuted = chat.Both("Cards make a sound again.", "卡片已恢复提示音。")
)

func occasionName(why notify.Occasion) chat.Text {
	switch why {
	case notify.Reminder:
		return chat.Both("Reminder", "提醒")
	case notify.QuietEnded:
		return chat.Both("Quiet time is over", "免打扰已结束")
	case notify.Left:
	}
	return chat.Text{}
}
