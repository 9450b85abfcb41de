package bot

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"

	"github.com/beckon/beckon/internal/chat"
	"github.com/beckon/beckon/internal/chat/card"
	"github.com/beckon/beckon/question"
)

// command is a message read as "/deny too risky".
type command struct {
	given      bool // it has the form of one
	named      bool // it was given to Beckon by name, so it is no answer even if it is unknown
	name, rest string
}

// readCommand takes any first word with a slash at its start, and no other, for
// a command. A path such as /usr/bin is none.
func readCommand(m chat.Message) command {
	word, rest := firstWord(m.Text)
	name, slashed := strings.CutPrefix(word, "/")
	c := command{given: m.Command || slashed && !strings.Contains(name, "/"), named: m.Command, name: name, rest: rest}
	if slashed && name == "beckon" { // as Slack has it, where it came as plain text
		word, c.rest = firstWord(rest)
		c.named, c.name = true, strings.TrimPrefix(word, "/")
	}
	if c.named {
		c.name = cmp.Or(strings.TrimLeft(c.name, "-—"), "help")
	}
	return c
}

// firstWord returns it in lower case and in plain width, and the rest as it is.
func firstWord(text string) (word, rest string) {
	word = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	if i := strings.IndexFunc(word, unicode.IsSpace); i >= 0 {
		word, rest = word[:i], strings.TrimSpace(word[i:])
	}
	return strings.ToLower(width.Fold.String(word)), rest
}

// needsNoMention reports whether a command counts in a group though it does not mention the bot.
func (c command) needsNoMention() bool {
	return c.given && (c.named || slices.Contains([]string{"list", "agents", "status", "help", "away", "back", "mute"}, c.name))
}

func (c command) isOurs() bool { return c.needsNoMention() || c.name == "deny" || c.name == "start" }

func (b *Bot) obey(ctx context.Context, m chat.Message, c command, quoted *chat.Card) error {
	to, usage := b.chatOf(m), help.Fill(b.traits.CommandPrefix)
	switch c.name {
	case "help", "start":
		b.say(m, usage)
	case "list":
		b.respond(m, func(ctx context.Context) (chat.View, error) {
			items, others := b.schedule.Waiting(to)
			return b.list(ctx, to, card.Waiting(items, others), items, others)
		})
	case "agents":
		b.respond(m, func(context.Context) (chat.View, error) { return b.painter().Agents(b.gate.Agents(to)), nil })
	case "status":
		b.respond(m, func(ctx context.Context) (chat.View, error) { return card.Sentence(b.status(ctx, to)), nil })
	case "away", "back", "mute":
		return b.setPresence(ctx, m, c)
	case "deny":
		if quoted != nil {
			return b.answerTyped(ctx, m, *quoted, question.Reply{Options: []int{question.Deny}, Text: c.rest})
		}
		b.say(m, whyNoDeny)
	default:
		b.say(m, chat.Join("\n\n", whyNoCommand, usage))
	}
	return nil
}

func (b *Bot) status(ctx context.Context, to string) chat.Text {
	text := chat.Join("\n", sayRunning.Fill(chat.Line(b.gate.Settings().Machine, 60)), b.waiting(to), b.presence(ctx))
	if !b.getsQuestions(to) {
		text = chat.Join("\n", text, sayNoQuestionsHere.Fill(chat.Line(to, 60)))
	}
	if link := b.Health().Links[0]; !link.OK {
		text = chat.Join("\n", text, chat.Line(link.Detail, 300))
	}
	return text
}

func (b *Bot) waiting(to string) chat.Text {
	items, others := b.schedule.Waiting(to)
	return chat.Join("\n", chat.Both("%s.", "%s。").Fill(card.Waiting(items, others)), card.NotShown(others))
}

func (b *Bot) presence(ctx context.Context) chat.Text {
	p := b.gate.Presence(ctx)
	text := sayPresent.Fill(duration(b.gate.Settings().Grace))
	switch {
	case !p.AwayUntil.IsZero():
		text = sayAwayFor.Fill(duration(time.Until(p.AwayUntil)))
	case p.Away:
		text = sayAway
	case p.State != "here":
		text = sayIdle
	}
	switch {
	case p.QuietUntil.IsZero():
		return text
	case b.traits.Silent:
		return chat.Join("\n", text, saySilent.Fill(duration(time.Until(p.QuietUntil))))
	}
	return chat.Join("\n", text, sayHeld.Fill(duration(time.Until(p.QuietUntil))))
}

// setPresence is for the table's own people: a route's are trusted with its questions only.
func (b *Bot) setPresence(ctx context.Context, m chat.Message, c command) error {
	if !slices.Contains(b.gate.Settings().Owners, m.User) {
		b.say(m, whyNotOwner)
		return nil
	}
	var lasts question.Duration
	timed := lasts.UnmarshalText([]byte(c.rest)) == nil
	if !timed && (c.name == "mute" || c.name == "away" && c.rest != "") {
		b.say(m, whyNoDuration.Fill(b.traits.CommandPrefix+c.name))
		return nil
	}
	var err error
	if c.name == "mute" {
		err = b.gate.Mute(ctx, time.Duration(lasts))
	} else {
		err = b.gate.SetAway(ctx, c.name == "away" && (c.rest == "" || lasts > 0), time.Duration(lasts))
	}
	if err != nil {
		return err
	}
	text := b.presence(ctx)
	switch {
	case c.name == "back":
		text = chat.Join("\n", text, b.waiting(b.chatOf(m)))
	case c.name == "mute" && !b.gate.Quiet():
		text = sayUnmuted
	}
	b.say(m, text)
	return nil
}

// duration words a span as people write it: "1h 30m", not "1h30m0s".
func duration(d time.Duration) string {
	if d >= 10*time.Minute {
		d = d.Round(time.Minute)
	}
	text := strings.NewReplacer("h0m0s", "h", "m0s", "m", "h", "h ").Replace(d.Round(time.Second).String())
	return strings.TrimSpace(text)
}
