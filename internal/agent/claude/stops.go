package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/beckon/beckon/question"
)

// stopped is the part of a payload that tells how a turn ended.
type stopped struct {
	Message string           `json:"last_assistant_message"`
	Error   string           `json:"error"`
	Tasks   []backgroundTask `json:"background_tasks"`
}

type backgroundTask struct{ Type, Description, Command string }

// turnAsk turns a Stop or a StopFailure into an ask, which the daemon completes.
func (p payload) turnAsk() *question.Ask {
	prompt := question.Finished(p.Message)
	if p.Event == stopFailure {
		prompt = question.FailedWith(cmp.Or(p.Message, p.Error))
	}
	prompt.Rule = &question.Rule{Commands: "/"}
	ask := &question.Ask{Kind: question.KindTurn, Prompts: []question.Prompt{prompt}, OnScreen: true, Note: stillRunning(p.Tasks)}
	if p.Mod != nil && p.Mod.Interrupted {
		ask.Announce, ask.Note = true, afterEscape
	}
	return ask
}

// stillRunning names the background tasks. One may be a server that never ends, so they hold no card back.
func stillRunning(tasks []backgroundTask) question.Note {
	if len(tasks) == 0 {
		return question.Note{}
	}
	const most = 3
	var names []string
	for _, task := range tasks[:min(len(tasks), most)] {
		name, _, _ := strings.Cut(cmp.Or(task.Description, task.Command, task.Type), "\n")
		names = append(names, name)
	}
	if len(tasks) > most {
		names = append(names, "…")
	}
	list := strings.Join(names, "; ")
	return question.Note{Code: "background_task", Text: "Still running in the background: " + list, Chinese: "仍在后台运行：" + list}
}

// isDialog reports whether a notification is of a dialog that waits for the person.
func isDialog(notification string) bool {
	return slices.Contains([]string{
		"permission_prompt", "worker_permission_prompt", "agent_needs_input", "elicitation_dialog", "elicitation_url_dialog",
	}, notification)
}
