package terminal

import "github.com/beckon/beckon/question"

// Why an answer waits.
var (
	typing = question.Note{
		Code: "person_typing", Text: "Waiting for a pause in the typing at Codex's terminal",
		Chinese: "有人正在 Codex 终端输入，等待其停下",
	}
	answerDraft = question.Note{
		Code: "draft", Text: "Waiting: there is an unsent draft in Codex's answer field",
		Chinese: "等待中：Codex 的回答框里有未发送的草稿",
	}
	mainDraft = question.Note{
		Code: "draft", Text: "Waiting: there is an unsent draft in Codex's main prompt",
		Chinese: "等待中：Codex 的主输入框里有未发送的草稿",
	}
	copyMode = question.Note{
		Code: "copy_mode", Text: "Waiting for Codex's tmux pane to leave copy mode",
		Chinese: "等待 Codex 所在的 tmux 窗格退出复制模式",
	}
	covered = question.Note{
		Code: "dialog", Text: "Waiting: a dialog covers the question in Codex, or its pane is too small to show it",
		Chinese: "等待中：Codex 里有对话框挡住了问题，或窗格太小而无法显示",
	}
	suspended = question.Note{
		Code: "suspended", Text: "Waiting for Codex to come back to the foreground of its pane",
		Chinese: "等待 Codex 回到窗格前台",
	}
	keysDiverted = question.Note{
		Code: "pane_input", Text: "Waiting: Codex's tmux pane has its input disabled or synchronized with others",
		Chinese: "等待中：Codex 所在的 tmux 窗格已禁用输入，或与其他窗格同步输入",
	}
)

// Why there are no keys.
var (
	unverified = question.Note{
		Code: "unverified_release", Text: "Beckon has not verified the screen of this Codex release",
		Chinese: "Beckon 尚未验证此 Codex 版本的界面",
	}
	noTmux = question.Note{
		Code: "no_tmux", Text: "Codex is not in a tmux pane that Beckon can reach",
		Chinese: "Codex 不在 Beckon 可访问的 tmux 窗格中",
	}
	tmuxFailed = question.Note{
		Code: "tmux_failed", Text: "Beckon could not reach Codex's terminal through tmux",
		Chinese: "Beckon 无法通过 tmux 访问 Codex 终端",
	}
	remapped = question.Note{
		Code: "remapped_keys", Text: "Codex's keys have been remapped",
		Chinese: "Codex 的按键已被重新映射",
	}
	unfit = question.Note{
		Code: "not_one_row", Text: "The answer cannot be checked on one row of Codex's screen",
		Chinese: "回答无法在 Codex 屏幕的一行内核对",
	}
	pastLimits = question.Note{
		Code: "past_limits", Text: "A pending question, or Codex's pane, is past the limits of what Beckon reads",
		Chinese: "待回答的问题或 Codex 窗格超出了 Beckon 的读取上限",
	}
	offScreen = question.Note{
		Code: "off_screen", Text: "The question is no longer on Codex's screen",
		Chinese: "该问题已不在 Codex 的屏幕上",
	}
	unclear = question.Note{
		Code: "unclear_screen", Text: "Codex's screen does not show the question whole and beyond doubt",
		Chinese: "Codex 的屏幕未能完整、明确地显示该问题",
	}
	unresponsive = question.Note{
		Code: "unresponsive", Text: "Codex did not react to Beckon's keys in time",
		Chinese: "Codex 未能及时响应 Beckon 的按键",
	}
	noPaste = question.Note{
		Code: "no_paste", Text: "The answer that Beckon pasted is no longer in Codex's answer field",
		Chinese: "Beckon 粘贴的回答已不在 Codex 的回答框中",
	}
	garbled = question.Note{
		Code: "garbled", Text: "Codex's screen did not show the answer as it was pasted",
		Chinese: "Codex 屏幕上显示的内容与粘贴的回答不一致",
	}
)

// withLeftover adds that a paste was never submitted. Beckon deletes nothing
// in a terminal, since it cannot prove that a person has not made it theirs.
func withLeftover(n question.Note) question.Note {
	n.Text += " (if an unsent copy of the answer is left there, delete it)"
	n.Chinese += "（如果那里留有未发送的回答副本，请删除）"
	return n
}
