package card

import "github.com/beckon/beckon/internal/chat"

// A card's controls.
var (
	labelAllow    = chat.Both("Allow", "允许")
	labelDeny     = chat.Both("Deny", "拒绝")
	labelApprove  = chat.Both("Approve", "批准")
	labelReplan   = chat.Both("Keep planning", "继续规划")
	labelContinue = chat.Both("Continue", "继续")
	labelSubmit   = chat.Both("Submit", "提交")
	labelSend     = chat.Both("Send", "发送")
	labelSkip     = chat.Both("Skip", "跳过")
	labelDismiss  = chat.Both("Dismiss", "忽略")
	labelHold     = chat.Both("Hold for next turn", "留到下一轮")
	labelNow      = chat.Both("Send at once instead", "改为立即发送")
	labelWeb      = chat.Both("Open in the web inbox", "在网页收件箱中打开")
	labelDenyWhy  = chat.Both("Deny with this reason", "以此理由拒绝")
	labelFeedback = chat.Both("Send feedback", "发送意见")

	promptAnswer   = chat.Both("Write your answer", "输入你的回答")
	promptOther    = chat.Both("Or write your own answer", "或输入其他回答")
	promptAdd      = chat.Both("Add something of your own (optional)", "补充说明（可选）")
	promptReason   = chat.Both("Or say why not", "或说明拒绝的理由")
	promptFeedback = chat.Both("Or say what to change", "或说明需要修改之处")
	promptNext     = chat.Both("Tell the agent what to do next", "告诉智能体接下来做什么")

	hintReply        = chat.Both("Reply to this message to write an answer", "回复此消息即可输入回答")
	hintPrompt       = chat.Both("Reply to this message to tell the agent what to do next", "回复此消息，告诉智能体接下来做什么")
	hintDeny         = chat.Both("To give a reason, reply to this message with %sdeny and the reason", "如需说明理由，请用 %sdeny 加理由回复此消息")
	hintTick         = chat.Both("Tick all that apply, then submit.", "勾选所有适用项，然后提交。")
	hintHeld         = chat.Both("Your answer will wait for the agent's next turn.", "你的回答将留到智能体的下一轮发送。")
	hintByLabel      = chat.Both("Reply with one's label to choose it.", "可回复选项名称来选择。")
	hintAnswerOnPage = chat.Both("Answer it in the web inbox.", "请在网页收件箱中回答。")
	hintAnswerAtDesk = chat.Both("Answer it on your computer: beckon answer %s", "请在电脑上回答：beckon answer %s")
	hintTap          = chat.Both("Tap one to bring up its card", "点按即可调出对应的卡片")
)

// A card's small print.
var (
	sayPosition       = chat.Both("%d of %d", "第 %d 个，共 %d 个")
	sayPartsMarked    = chat.Both("Their titles end in %s.", "它们的标题以 %s 结尾。")
	sayPart           = chat.Both("part %d of %d", "第 %d 部分，共 %d 部分")
	sayLineGoesOn     = chat.Both("The last line goes on in the next message", "最后一行在下一条消息中继续")
	sayDirectory      = chat.Both("Directory: %s", "目录：%s")
	saySkipped        = chat.Both("Skipped", "已跳过")
	sayCut            = chat.Both("Too long to show whole. Read it with: beckon show %s", "内容过长，未能完整显示。查看全文：beckon show %s")
	sayCutNoAllow     = chat.Both("Too long to show whole, so it cannot be allowed here. Read it with: beckon show %s", "内容过长，未能完整显示，因此不能在此批准。查看全文：beckon show %s")
	sayObscured       = chat.Both("What is hidden could change what this does, so it cannot be allowed here. Read it with: beckon show %s", "隐藏的内容可能改变其作用，因此不能在此批准。查看全文：beckon show %s")
	sayIncomplete     = chat.Both("Beckon could not get all of this, so only the agent's terminal can allow it.", "Beckon 未能获取全部内容，只能在智能体的终端中批准。")
	sayTerminalAllows = chat.Both("Only the agent's terminal can allow this.", "只能在智能体的终端中批准。")
	sayMoreOptions    = chat.Both("%d more options did not fit.", "另有 %d 个选项未能显示。")
	sayBare           = chat.Both("This chat refused the card's text. Read it with: beckon show %s", "聊天平台拒绝了此卡片的内容。查看全文：beckon show %s")

	sayAnnounced       = chat.Both("Its text is not sent to this chat. Read and answer it in the web inbox.", "其内容不会发送到此聊天。请在网页收件箱中查看并回答。")
	sayAnnouncedNoPage = chat.Both("Its text is not sent to this chat. Read it with: beckon show %s", "其内容不会发送到此聊天。查看全文：beckon show %s")
	sayWithheld        = chat.Both("Beckon's configuration no longer shows this to this chat.", "根据 Beckon 的配置，此内容不再在本聊天中显示。")

	titleErased       = chat.Both("Erased", "已删除")
	sayErased         = chat.Both("Its owner has had Beckon forget this.", "所有者已让 Beckon 抹除此内容。")
	titleTurnClosed   = chat.Both("No longer waiting", "已不再等待")
	sayTurnClosed     = chat.Both("The agent has moved on or exited, or this was dismissed.", "智能体已继续工作或已退出，或此消息已被忽略。")
	titleDisconnected = chat.Both("Disconnected", "已断开")
	sayDisconnected   = chat.Both("Beckon has left this chat, so this can no longer be answered here.", "Beckon 已离开此聊天，不能再在此回答。")
)

// Alerts and lists.
var (
	titleUndelivered = chat.Both("The answer did not reach the agent", "回答未能送达智能体")
	titleUnconfirmed = chat.Both("The answer is unconfirmed: the agent may not have it", "回答未确认：智能体可能没有收到")
	titleOverruled   = chat.Both("An answer did not count", "有一个回答未被采用")
	sayWhatCounted   = chat.Both("What counted instead: %s", "实际采用的回答：%s")
	titleOvertaken   = chat.Both("Your reply did not reach the agent", "你的回复未能送达智能体")
	sayOvertaken     = chat.Both("That turn is no longer open: the agent has had another prompt, or has exited.", "该轮对话已关闭：智能体已收到其他提示，或已退出。")
	sayYouWrote      = chat.Both("You wrote:", "你写的是：")

	sayUnlisted       = chat.Both("%d more are not listed", "另有 %d 个未列出")
	sayAgentsNotShown = chat.Both("Running, but not shown in this chat: %d", "正在运行、但不在此聊天中显示的：%d 个")
)
