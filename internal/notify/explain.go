package notify

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/project"
	"github.com/beckon/beckon/question"
)

func allKinds() []question.Kind {
	return []question.Kind{question.KindQuestion, question.KindApproval, question.KindPlan, question.KindTurn}
}

// RouteProblems describes each route that can never fit a question, or that
// names a chat which is not set up.
func RouteProblems(cfg config.Config) (problems []string) {
	chats := cfg.Chats()
	for i, r := range cfg.Routes {
		if why := neverFits(r, cfg.Routes[:i]); why != "" {
			problems = append(problems, fmt.Sprintf("route %d can never fit: %s", i+1, why))
		}
		for _, name := range slices.Concat(r.To, r.Allow) {
			if platform, _, _ := strings.Cut(name, ":"); chats[platform] == nil {
				problems = append(problems, fmt.Sprintf("route %d names %s, but [%s] is not set up", i+1, name, platform))
			}
		}
	}
	return problems
}

func neverFits(r config.Route, earlier []config.Route) string {
	left := slices.DeleteFunc(allKinds(), func(k question.Kind) bool { return !r.Kinds.Has(k) })
	if len(left) == 0 {
		return "its kinds are empty"
	}
	if r.Kinds == nil { // it was not written for turns
		left = slices.DeleteFunc(left, func(k question.Kind) bool { return k.Permits().Stop })
	}
	for i, e := range earlier {
		if (e.Dir == "" || project.Within(e.Dir, r.Dir)) && (e.Machine == "" || strings.EqualFold(e.Machine, r.Machine)) {
			if left = slices.DeleteFunc(left, e.Kinds.Has); len(left) == 0 {
				return fmt.Sprintf("route %d comes first and takes its questions; put the narrower route first", i+1)
			}
		}
	}
	return ""
}

// RouteWarnings describes each route whose dir is most likely a mistake. On a hub it may be right for another machine.
func RouteWarnings(cfg config.Config) (warnings []string) {
	for i, r := range cfg.Routes {
		switch _, err := os.Stat(r.Dir); {
		case r.Dir == "" || !errors.Is(err, fs.ErrNotExist):
		case strings.Contains(r.Dir, "*"):
			warnings = append(warnings, fmt.Sprintf("route %d has a * in its dir, which is no pattern: name a directory, and all below it is covered", i+1))
		case r.Machine == "" || strings.EqualFold(r.Machine, cfg.Machine):
			warnings = append(warnings, fmt.Sprintf("route %d has the dir %q, which does not exist on this machine", i+1, r.Dir))
		}
	}
	return warnings
}

// TurnsGoTo returns the chats that can get a turn, named like "telegram:7".
func TurnsGoTo(cfg config.Config) (names []string) {
	if cfg.Notify.Turns == config.TurnsNever {
		return nil
	}
	tables := cfg.Chats()
	for _, platform := range slices.Sorted(maps.Keys(tables)) {
		for _, r := range append(slices.Clone(cfg.Routes), config.Route{}) {
			if !tables[platform].Kinds.Has(question.KindTurn) || !(route{Route: r}).takes(question.KindTurn) {
				continue
			}
			for _, chat := range audienceOf(platform, tables[platform], r, question.KindTurn).Chats {
				if name := platform + ":" + chat; !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
			if r.Dir == "" && r.Machine == "" { // it fits every turn
				break
			}
		}
	}
	return names
}

// Describe says in one sentence what a platform's own chat is sent.
func Describe(cfg config.Config, platform string) string {
	table := cfg.Chats()[platform]
	if table == nil {
		return "This chat is sent nothing."
	}
	words := map[question.Kind][2]string{
		question.KindQuestion: {"your agents' questions", "a question"},
		question.KindApproval: {"the commands and diffs that they want approved", "an approval"},
		question.KindPlan:     {"their plans", "a plan"},
		question.KindTurn:     {"the last message of an agent that has stopped", "a stopped agent"},
	}
	var sent, announced []string
	for _, kind := range allKinds() {
		switch {
		case !table.Kinds.Has(kind), kind.Permits().Stop && !slices.Contains(TurnsGoTo(cfg), platform+":"+table.Chat):
		case table.Announce.Names(kind):
			announced = append(announced, words[kind][1])
		default:
			sent = append(sent, words[kind][0])
		}
	}
	var clauses []string
	if len(sent) > 0 {
		secrets := "with the secrets that Beckon can recognise hidden"
		if !cfg.Notify.Mask {
			secrets = "with no secret hidden"
		}
		clauses = append(clauses, fmt.Sprintf("is sent %s, %s", enumerate(sent, "and"), secrets))
	}
	if len(announced) > 0 {
		clauses = append(clauses, fmt.Sprintf("is told when %s waits, with the agent's name and project but none of its text", enumerate(announced, "or")))
	}
	if len(clauses) == 0 {
		return "This chat is sent nothing."
	}
	return "This chat " + strings.Join(clauses, ", and ") + "."
}

func enumerate(items []string, last string) string {
	n := len(items) - 1
	if n == 0 {
		return items[0]
	}
	return strings.Join(items[:n], ", ") + " " + last + " " + items[n]
}
