package slack

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"github.com/beckon/beckon/internal/chat"
)

// threadSeparator joins a thread's root to a reply's ts in the reply's id, so that a notice can follow it there.
const threadSeparator = "/"

func (l *listener) click(ctx context.Context, id string, callback *slack.InteractionCallback) {
	click, ok := readClick(callback)
	if !ok {
		return
	}
	click.ID = id
	outcome := l.receiver.Click(ctx, click)
	if !outcome.Refused { // Slack has no toasts, and the card will say what happened
		return
	}
	l.tasks.Go(func() error {
		toast := render(chat.View{Summary: outcome.Toast}, l.Language)
		if _, err := l.api.PostEphemeralContext(ctx, click.Card.Chat, click.User, toast.options()...); err != nil {
			l.Log.Warn("could not say in Slack why a click was refused", "error", failure(err))
		}
		return nil
	})
}

// readClick returns the press of a button, with the card's form. A tick is none: it stays in the viewer's Slack.
func readClick(callback *slack.InteractionCallback) (chat.Click, bool) {
	actions := callback.ActionCallback.BlockActions
	if len(actions) == 0 || actions[0].Type != slack.ActionType(slack.METButton) {
		return chat.Click{}, false
	}
	click := chat.Click{
		User: callback.User.ID, Action: chat.ParseAction(actions[0].ActionID),
		Card: chat.Ref{Chat: callback.Container.ChannelID, ID: callback.Container.MessageTs},
	}
	if callback.BlockActionState == nil {
		return click, true
	}
	for _, block := range callback.BlockActionState.Values {
		for _, control := range block {
			click.Text += control.Value
			if control.SelectedOption.Value != "" {
				control.SelectedOptions = append(control.SelectedOptions, control.SelectedOption)
			}
			for _, option := range control.SelectedOptions {
				position, err := strconv.Atoi(option.Value)
				if err != nil {
					click.Action = chat.Action{} // refused, rather than read in part
				}
				click.Options = append(click.Options, position)
			}
		}
	}
	return click, true
}

func direct(channel string) bool { return strings.HasPrefix(channel, "D") }

func readCommand(command slack.SlashCommand) chat.Message {
	return chat.Message{
		Ref: chat.Ref{Chat: command.ChannelID}, User: command.UserID, At: time.Now(),
		Text:   "/" + cmp.Or(strings.TrimPrefix(strings.TrimSpace(command.Text), "/"), "help"),
		Direct: direct(command.ChannelID), Mention: true,
	}
}

// message acts on a message from an event or from the history.
func (l *listener) message(ctx context.Context, m slack.Msg) error {
	if id := questionOf(m, l.me); id != "" {
		return l.receiver.Sighted(ctx, sentOf(m.Channel, m.Timestamp), id)
	}
	if message, ok := readMessage(m, l.me); ok {
		return l.receiver.Message(ctx, message)
	}
	return nil
}

// questionOf returns the question that a message is a live card for, if any.
func questionOf(m slack.Msg, me string) string {
	if m.User != me {
		return ""
	}
	for _, block := range m.Blocks.BlockSet {
		if actions, ok := block.(*slack.ActionBlock); ok && actions.Elements != nil {
			for _, element := range actions.Elements.ElementSet {
				if b, ok := element.(*slack.ButtonBlockElement); ok && chat.ParseAction(b.ActionID).Verb != chat.Show {
					return chat.ParseAction(b.ActionID).Question
				}
			}
		}
	}
	return ""
}

// readMessage returns what a person wrote. Edits, joins and bots' messages are not that.
func readMessage(m slack.Msg, me string) (chat.Message, bool) {
	if m.Type != "message" && m.Type != "app_mention" || m.User == "" || m.User == me || m.BotID != "" ||
		!slices.Contains([]string{"", slack.MsgSubTypeThreadBroadcast, slack.MsgSubTypeFileShare}, m.SubType) {
		return chat.Message{}, false
	}
	sent, mention := sentOf(m.Channel, m.Timestamp), "<@"+me+">"
	message := chat.Message{Ref: sent.Ref, At: sent.At, User: m.User, Direct: direct(m.Channel)}
	if m.ThreadTimestamp != "" && m.ThreadTimestamp != m.Timestamp {
		message.Quotes, message.Ref.ID = m.ThreadTimestamp, m.ThreadTimestamp+threadSeparator+m.Timestamp
	}
	if before, after, found := strings.Cut(m.Text, mention); found {
		m.Text, message.Mention = strings.TrimSpace(before+strings.TrimPrefix(after, " ")), true
	}
	message.Text = asTyped(m.Text)
	return message, true
}

var encoded = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<[^<>]+>|&(?:amp|lt|gt);`) })

// asTyped undoes what Slack does to a person's text: entities, and brackets around links and names.
func asTyped(text string) string {
	entities := strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	return encoded().ReplaceAllStringFunc(text, func(s string) string {
		if s[0] == '&' {
			return entities.Replace(s)
		}
		target, label, _ := strings.Cut(entities.Replace(s[1:len(s)-1]), "|")
		switch {
		case strings.HasPrefix(target, "#"):
			return "#" + cmp.Or(label, target[1:])
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "!"):
			return "@" + strings.TrimPrefix(cmp.Or(label, target[1:]), "@")
		case strings.HasSuffix(target, label): // Slack made the link, of a bare address or of none
			return cmp.Or(label, target)
		}
		return label + " (" + target + ")"
	})
}
