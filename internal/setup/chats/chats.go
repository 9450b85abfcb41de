// Package chats connects Beckon to a chat.
package chats

import (
	"github.com/beckon/beckon/internal/chat/feishu"
	"github.com/beckon/beckon/internal/chat/slack"
	"github.com/beckon/beckon/internal/chat/telegram"
	"github.com/beckon/beckon/internal/setup"
)

// Targets lists the chats, in the order in which the walk-through offers them.
func Targets() []setup.Target { return []setup.Target{feishu.Setup(), slack.Setup(), telegram.Setup()} }
