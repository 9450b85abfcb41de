package chat

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

// readCommand splits "/deny too risky". A path such as /usr/bin is no command.
func readCommand(text string) (name, rest string, ok bool) {
	word := strings.TrimSpace(text)
	if i := strings.IndexFunc(word, unicode.IsSpace); i >= 0 {
		word, rest = word[:i], strings.TrimSpace(word[i:])
	}
	name, ok = strings.CutPrefix(strings.ToLower(width.Fold.String(word)), "/")
	return name, rest, ok && name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_") == ""
}

// isCommand reports whether a text is one of our commands, which need no mention.
func isCommand(text string) bool {
	name, _, ok := readCommand(text)
	return ok && slices.Contains([]string{"list", "status", "help", "away", "back"}, name)
}

// obey carries out a message that is a command, and reports whether it was one.
func (b *Bot) obey(ctx context.Context, m Message, quoted *Card) (bool, error) {
	name, rest, ok := readCommand(m.Text)
	switch {
	case !ok:
		return false, nil
	case name == "help" || name == "start":
		b.say(m, help.f(b.traits.CommandPrefix))
	case name == "list":
		b.respond(m, func(ctx context.Context) (*View, error) {
			items := b.agenda.list(b.chatOf(m), true)
			return b.listView(ctx, items, waiting(len(items)))
		})
	case name == "status":
		b.respond(m, func(context.Context) (*View, error) { return new(sentence(b.status(b.chatOf(m)))), nil })
	case name == "away" || name == "back":
		return true, b.setAway(ctx, m, name == "away")
	case name == "deny" && quoted != nil:
		return true, b.answerTyped(ctx, m, *quoted, question.Reply{Options: []int{question.Deny}, Text: rest})
	case name == "deny":
		b.say(m, whyNoDeny)
	case quoted != nil: // "/tmp" may well be the answer
		return false, nil
	default:
		b.say(m, join("\n\n", whyNoCommand, help.f(b.traits.CommandPrefix)))
	}
	return true, nil
}

var (
	help = Text{
		"Answer with a card's buttons, or reply to the card with a label, a number or your own words.\n" +
			"%[1]slist: the questions that are waiting\n%[1]sstatus: how Beckon stands\n" +
			"%[1]saway: send every card at once\n%[1]sback: give the terminal its head start again\n%[1]shelp: this message",
		"点按卡片上的按钮，或用选项名称、序号、任意文字回复卡片。\n" +
			"%[1]slist：待回答的问题\n%[1]sstatus：Beckon 的状态\n" +
			"%[1]saway：离开，所有卡片立即发送\n%[1]sback：回来，先留时间在终端回答\n%[1]shelp：显示本帮助",
	}
	sayAway = Text{"You are away: every card comes at once.", "你已离开：所有卡片会立即发送。"}
	sayBack = Text{"You are back at your desk: a prompt that the terminal shows waits %v before it comes here.", "你在电脑前：终端已显示的提问会等待 %v 再发到这里。"}
)

func (b *Bot) presence() Text {
	if b.inbox.Away("") {
		return sayAway
	}
	return sayBack.f(b.agenda.grace)
}

func (b *Bot) status(to string) Text {
	running := Text{"Beckon is running on %s.", "Beckon 正在 %s 上运行。"}.f(line(b.machine, 60))
	text := join("\n", running, Text{"%s.", "%s。"}.f(waiting(len(b.agenda.list(to, true)))), b.presence())
	if !b.policy.chats[to] {
		text = join("\n", text, Text{"No questions come here. To change that, name %s as a chat in config.toml.", "问题不会发到这里。如需发送，请在 config.toml 中把 %s 设为聊天。"}.f(line(to, 60)))
	}
	if link := b.Health().Links[0]; !link.OK {
		text = join("\n", text, line(link.Detail, 300))
	}
	return text
}

// setAway is for the table's own people: a route's are trusted with its questions only.
func (b *Bot) setAway(ctx context.Context, m Message, away bool) error {
	if !slices.Contains(b.policy.home.people, m.User) {
		b.say(m, Text{"Only the people in this chat's own allow list may do that.", "只有此聊天的 allow 名单中的人可以这样做。"})
		return nil
	}
	if err := b.inbox.SetAway(ctx, inbox.Local, away); err != nil {
		return err
	}
	b.say(m, b.presence())
	return nil
}
