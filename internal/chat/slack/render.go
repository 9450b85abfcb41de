package slack

import (
	"encoding/json"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"github.com/beckon/beckon/internal/chat"
)

// Slack's limits, in characters where they are lengths.
const (
	maxBlocks     = 50
	maxSize       = 12500 // it refuses a message near 13,000, without saying what it counts: we count all the JSON
	maxHeader     = 150
	maxText       = 3000
	maxElements   = 25
	maxCheckboxes = 10
)

const (
	// labelWidth is what Slack shows of a button's label.
	labelWidth = 30
	// maxButtons is how many options are buttons before they become a menu.
	maxButtons = 10
	// maxSummary is more than a notification shows.
	maxSummary = 300
)

var menuPrompt = chat.Text{En: "Choose, then submit", Zh: "选择后提交"}

// message is a view as Slack takes it. Its blocks hold only literal text, in which
// Slack finds no markup and no mention; the notification's text is escaped.
type message struct {
	Text   string        `json:"text"`
	Blocks []slack.Block `json:"blocks"`
}

func (m message) fits() bool {
	data, err := json.Marshal(m.Blocks)
	return err == nil && len(m.Blocks) <= maxBlocks && utf8.RuneCount(data) <= maxSize
}

func (m message) options() []slack.MsgOption {
	return []slack.MsgOption{
		slack.MsgOptionText(m.Text, false), slack.MsgOptionBlocks(m.Blocks...),
		slack.MsgOptionDisableMarkdown(), slack.MsgOptionParse(false),
	}
}

func plain(text string) *slack.TextBlockObject {
	return &slack.TextBlockObject{Type: slack.PlainTextType, Text: text, Emoji: new(false)}
}

func (m *message) add(block slack.Block) { m.Blocks = append(m.Blocks, block) }

func render(v chat.View, language string) message {
	summary := chat.Shorten(v.Summary.In(language), maxSummary)
	m := message{Text: slackutilsx.EscapeMessage(summary)}
	if title := v.Title.In(language); title != "" {
		m.add(slack.NewHeaderBlock(plain(chat.Shorten(v.Tone.Icon()+title, maxHeader))))
	}
	for _, b := range v.Blocks {
		m.write(b.Text.In(language), b.Style)
	}
	m.addChoices(v, language)
	if prompt := v.Field.In(language); prompt != "" {
		field := slack.NewPlainTextInputBlockElement(nil, "text").WithMultiline(true)
		m.add(slack.NewInputBlock("", plain(prompt), nil, field).WithOptional(true))
	}
	var buttons []slack.BlockElement
	if v.Submit != nil {
		buttons = append(buttons, button(v.Submit.Label.In(language), *v.Submit))
	}
	for _, b := range v.Buttons {
		buttons = append(buttons, button(b.Label.In(language), b))
	}
	m.addActions(buttons...)
	if v.Link != nil {
		link := slack.NewRichTextSectionLinkElement(v.Link.URL, v.Link.Label.In(language), nil)
		m.add(slack.NewRichTextBlock("", slack.NewRichTextSection(link)))
	}
	m.write(v.Footer.In(language), chat.Quiet)
	if len(m.Blocks) == 0 { // a repaint with no blocks would leave the old ones
		m.write(summary, chat.Prose)
	}
	return m
}

func (m *message) write(text string, style chat.Style) {
	words := slack.NewRichTextSectionTextElement(text, nil)
	switch {
	case text == "":
	case style == chat.Quiet && utf8.RuneCountInString(text) <= maxText:
		m.add(slack.NewContextBlock("", plain(text)))
	case style == chat.Code:
		m.add(slack.NewRichTextBlock("", &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: []slack.RichTextSectionElement{words}}))
	default:
		if style == chat.Strong {
			words.Style = &slack.RichTextSectionTextStyle{Bold: true}
		}
		m.add(slack.NewRichTextBlock("", slack.NewRichTextSection(words)))
	}
}

func (m *message) addChoices(v chat.View, language string) {
	list, labels := v.Listing(language, labelWidth)
	m.write(list, chat.Prose)
	var buttons []slack.BlockElement
	var options []*slack.OptionBlockObject
	for i, c := range v.Choices {
		buttons = append(buttons, button(labels[i], c.Button))
		options = append(options, slack.NewOptionBlockObject(strconv.Itoa(c.Position), plain(labels[i]), nil))
	}
	prompt := plain(menuPrompt.In(language))
	switch {
	case len(options) == 0:
	case v.Multi && len(options) <= maxCheckboxes:
		m.addActions(slack.NewCheckboxGroupsBlockElement("options", options...))
	case v.Multi:
		menu := slack.NewOptionsMultiSelectBlockElement(slack.MultiOptTypeStatic, nil, "options", options...)
		m.add(slack.NewInputBlock("", prompt, nil, menu).WithOptional(true))
	case len(options) > maxButtons && v.Submit != nil:
		m.addActions(slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, prompt, "options", options...))
	default:
		m.addActions(buttons...)
	}
}

func (m *message) addActions(elements ...slack.BlockElement) {
	for row := range slices.Chunk(elements, maxElements) {
		m.add(slack.NewActionBlock("", row...))
	}
}

func button(label string, b chat.Button) *slack.ButtonBlockElement {
	style := [...]slack.Style{chat.Primary: slack.StylePrimary, chat.Danger: slack.StyleDanger}[b.Emphasis]
	return slack.NewButtonBlockElement(b.Action.String(), "", plain(label)).WithStyle(style)
}
