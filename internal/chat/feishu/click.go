package feishu

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"

	"github.com/beckon/beckon/internal/chat"
)

func (l listener) click(ctx context.Context, id string, event callback.CardActionTriggerRequest) *callback.CardActionTriggerResponse {
	response := &callback.CardActionTriggerResponse{}
	if event.Operator == nil || event.Context == nil || event.Action == nil {
		return response
	}
	click := chat.Click{ID: id, User: event.Operator.OpenID, Card: chat.Ref{Chat: event.Context.OpenChatID, ID: event.Context.OpenMessageID}}
	if readForm(event.Action.FormValue, &click) {
		action, _ := event.Action.Value["action"].(string)
		click.Action = chat.ParseAction(cmp.Or(action, event.Action.Name))
	}

	outcome := l.receiver.Click(ctx, click)
	if toast := outcome.Toast; toast.En != "" {
		response.Toast = &callback.Toast{Type: "success", Content: toast.En, I18nContent: translations(toast)}
		if outcome.Refused {
			response.Toast.Type = "warning"
		}
	}
	if outcome.Card != nil {
		response.Card = &callback.Card{Type: "raw", Data: render(*outcome.Card)}
	}
	return response
}

// readForm copies a form's values into the click. It fails if one is unreadable:
// an answer that lacks a tick is not the answer that was given.
func readForm(values map[string]any, click *chat.Click) bool {
	var positions []any
	for name, value := range values {
		position, isTick := strings.CutPrefix(name, tickPrefix)
		list, isList := value.([]any)
		switch {
		case value == nil || value == "": // untouched
		case isTick:
			ticked, err := strconv.ParseBool(fmt.Sprint(value))
			if err != nil {
				return false
			}
			if ticked {
				positions = append(positions, position)
			}
		case name == menuName && isList:
			positions = append(positions, list...)
		case name == menuName:
			positions = append(positions, value)
		case name == fieldName:
			var ok bool
			if click.Text, ok = value.(string); !ok {
				return false
			}
		}
	}
	for _, position := range positions {
		i, err := strconv.Atoi(fmt.Sprint(position))
		if err != nil {
			return false
		}
		click.Options = append(click.Options, i)
	}
	slices.Sort(click.Options)
	return true
}
