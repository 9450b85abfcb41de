package slack

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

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
		if err := l.respond(ctx, callback.ResponseURL, chat.View{Summary: outcome.Toast}); err != nil {
			l.Log.Warn("could not say in Slack why a click was refused", "error", err)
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
		User: callback.User.ID, Name: callback.User.Name, Action: chat.ParseAction(actions[0].ActionID),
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
		Ref: chat.Ref{Chat: command.ChannelID}, User: command.UserID, Name: command.UserName, At: time.Now(),
		Text:   "/" + cmp.Or(strings.TrimPrefix(strings.TrimSpace(command.Text), "/"), "help"),
		Direct: direct(command.ChannelID), Mention: true, Command: true, ReplyPath: command.ResponseURL,
	}
}

// message acts on a message from an event or from the history.
func (l *listener) message(ctx context.Context, m slack.Msg) error {
	if id := questionOf(m, l.me); id != "" {
		return l.receiver.Sighted(ctx, sentOf(m.Channel, m.Timestamp), id)
	}
	if message, ok := readMessage(m, l.me); ok {
		return l.pastes.Add(ctx, message, utf8.RuneCountInString(m.Text))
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
