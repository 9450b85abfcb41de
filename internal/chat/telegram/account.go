package telegram

import (
	"context"
	"errors"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
)

// Username returns the bot's name, and so proves its token.
func (p *Platform) Username(ctx context.Context) (string, error) {
	me, err := p.identify(ctx)
	if err != nil {
		return "", err
	}
	return me.Username, nil
}

func (p *Platform) identify(ctx context.Context) (*models.User, error) {
	me, err := p.api.GetMe(ctx)
	if err != nil {
		return nil, p.failure(err)
	}
	if me.Username == "" {
		return nil, errors.New("the reply to getMe names no bot")
	}
	return me, nil
}

// OfferCommands fills the menu beside the chat's text box.
func (p *Platform) OfferCommands(ctx context.Context) error {
	command := func(name, en, zh string) models.BotCommand {
		return models.BotCommand{Command: name, Description: chat.Text{En: en, Zh: zh}.In(p.Language)}
	}
	_, err := p.api.SetMyCommands(ctx, &bot.SetMyCommandsParams{Commands: []models.BotCommand{
		command("list", "The open questions", "待回答的问题"),
		command("agents", "Who is working, and who has stopped", "各智能体的状态"),
		command("status", "How Beckon stands", "当前状态"),
		command("away", "Send every question at once", "立即发送所有问题"),
		command("back", "Give the terminal time first", "先等待终端作答"),
		command("mute", "No sound for a while: /mute 1h", "暂时静音：/mute 1h"),
		command("help", "How to answer", "使用帮助"),
	}})
	if err != nil {
		return p.failure(err)
	}
	return nil
}
