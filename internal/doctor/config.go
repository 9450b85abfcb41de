package doctor

import (
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/health"
	"github.com/beckon/beckon/internal/notify"
	"github.com/beckon/beckon/question"
)

// configuration is given the zero status if no daemon runs.
func configuration(home config.Home, status health.Status) (findings []Finding) {
	const keepsLast = "Mend the file. Until then the daemon keeps to the last good one, and would not start again."
	cfg, err := config.Load(home)
	switch {
	case err != nil && status.PID == 0:
		return []Finding{problem("config", err.Error(), "Mend the file; the daemon does not start until then.")}
	case err != nil:
		return []Finding{problem("config", err.Error(), keepsLast)}
	case status.BrokenEdit != "": // as when it needs a variable that only this shell has
		findings = append(findings, problem("config", "the daemon refuses it: "+status.BrokenEdit, keepsLast))
	}
	if len(status.NeedRestart) > 0 {
		findings = append(findings, problem("config", "saved, but not yet in force: "+strings.Join(status.NeedRestart, ", "), restart))
	}
	for _, text := range notify.RouteProblems(cfg) {
		findings = append(findings, problem("config", text, "Mend or remove that [[route]] in "+home.Config()+"."))
	}
	for _, text := range notify.RouteWarnings(cfg) {
		findings = append(findings, note("config", text, "Mend that [[route]] in "+home.Config()+". Until then it may cover no agent at all."))
	}
	if findings == nil {
		findings = []Finding{{Subject: "config", Text: "valid"}}
	}
	return append(findings, turns(cfg))
}

// turns names platforms and not their chats, whose ids are people's.
func turns(cfg config.Config) Finding {
	const subject, unsent = "finished and failed turns", "shown on the page and by `beckon agents`, but sent to no chat"
	var places []string
	for _, chat := range notify.TurnsGoTo(cfg) {
		platform, _, _ := strings.Cut(chat, ":")
		places = append(places, platform)
	}
	if cfg.Hub != nil && cfg.Hub.Kinds.Names(question.KindTurn) {
		places = append(places, "the hub")
	}
	sent := "sent to " + strings.Join(slices.Compact(places), " and ")
	switch {
	case len(places) > 0 && cfg.Notify.Turns == config.TurnsAway && cfg.Hub == nil:
		return Finding{Subject: subject, Text: sent + " while you are away"}
	case len(places) > 0:
		return Finding{Subject: subject, Text: sent}
	case cfg.Notify.Turns == config.TurnsNever:
		return note(subject, unsent, `Take turns = "never" out of [notify] to have them sent.`)
	case cfg.Hub == nil && len(cfg.Chats()) == 0:
		return note(subject, unsent, "Run `beckon setup` to connect a chat.")
	}
	return note(subject, unsent, `A group, a route and a hub get them only if their kinds name "turn". Whoever gets one can give that agent a prompt.`)
}
