package telegram

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/beckon/beckon/internal/chat"
)

// Telegram's limits.
const (
	maxText     = 4096 // UTF-16 units
	maxEntities = 100
	maxButtons  = 100
)

const (
	// Up to fewChoices get a row each; more share rows, two by two.
	fewChoices = 8
	// rowWidth is how many columns a phone shows of a row of buttons.
	rowWidth = 32
	// maxDefused is how many words of a paragraph are set as code before all of it is.
	maxDefused = 8
)

var tooManyChoices = chat.Text{
	En: "There is no room for more buttons. To choose a later option, reply with its label.",
	Zh: "按钮数量已达上限。如需选择后面的选项，请回复其名称。",
}

// message is a view as Telegram takes it. It has no markup to escape: styles lie beside the text.
type message struct {
	Text     string
	Entities []models.MessageEntity
	Keyboard [][]models.InlineKeyboardButton
}

func (m message) fits() bool { return units(m.Text) <= maxText && len(m.Entities) <= maxEntities }

func units(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

func render(v chat.View, language string) message {
	m := message{Keyboard: [][]models.InlineKeyboardButton{}} // empty, it takes the old buttons away
	if title := v.Title.In(language); title != "" {
		m.write(v.Tone.Icon()+title, models.MessageEntityTypeBold)
	}
	styles := [...]models.MessageEntityType{
		chat.Strong: models.MessageEntityTypeBold, chat.Quiet: models.MessageEntityTypeItalic, chat.Code: models.MessageEntityTypePre,
	}
	for _, b := range v.Blocks {
		m.write(b.Text.In(language), styles[b.Style])
	}
	buttons := v.Buttons
	if v.Submit != nil {
		buttons = append([]chat.Button{*v.Submit}, buttons...)
	}
	m.addChoices(v, language, maxButtons-len(buttons))
	for row := range slices.Chunk(buttons, 2) {
		var keys []models.InlineKeyboardButton
		for _, b := range row {
			keys = append(keys, key(b.Label.In(language), b))
		}
		m.Keyboard = append(m.Keyboard, keys)
	}
	if v.Link != nil { // as text, since Telegram refuses a button that leads to a private host
		m.write(v.Link.Label.In(language)+": "+v.Link.URL, "")
	}
	m.write(v.Footer.In(language), models.MessageEntityTypeItalic)
	if m.Text == "" {
		m.write(v.Summary.In(language), "")
	}
	return m
}

// columns returns how many choices share a row.
func columns(v chat.View) int {
	if len(v.Choices) > fewChoices {
		return 2
	}
	return 1
}

func (m *message) addChoices(v chat.View, language string, room int) {
	list, labels := v.Listing(language, rowWidth/columns(v))
	m.write(list, "")
	if len(labels) > room {
		m.write(tooManyChoices.In(language), models.MessageEntityTypeItalic)
		if list == "" {
			m.write(strings.Join(labels[room:], "\n"), "")
		}
		labels = labels[:room]
	}
	keys := make([]models.InlineKeyboardButton, len(labels))
	for i, label := range labels {
		switch {
		case v.Choices[i].Ticked:
			label = "☑ " + label
		case v.Multi:
			label = "☐ " + label
		}
		keys[i] = key(label, v.Choices[i].Button)
	}
	m.Keyboard = slices.AppendSeq(m.Keyboard, slices.Chunk(keys, columns(v)))
}

func key(label string, b chat.Button) models.InlineKeyboardButton {
	style := [...]string{chat.Primary: "primary", chat.Danger: "danger"}[b.Emphasis]
	return models.InlineKeyboardButton{Text: label, CallbackData: b.Action.String(), Style: style}
}

// linkable finds what Telegram would turn into a mention, or a command to tap, even in plain text.
// A slash before it stops a command, as in a URL, but not a mention.
var linkable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\B(@\w[\w@/.-]*)|(?:^|[^\w/])(/\w[\w@/.-]*)`)
})

// write adds a paragraph. Telegram links nothing inside code, so whatever it would
// link is set as code, in place of the style: the two cannot be nested.
func (m *message) write(text string, style models.MessageEntityType) {
	if text == "" {
		return
	}
	if m.Text != "" {
		m.Text += "\n\n"
	}
	start := units(m.Text)
	if m.Text += text; start+units(text) > maxText {
		return // it does not fit, however it is styled
	}
	mark := func(style models.MessageEntityType, from, to int) {
		m.Entities = append(m.Entities, models.MessageEntity{Type: style, Offset: start + units(text[:from]), Length: units(text[from:to])})
	}
	switch words := linkable().FindAllStringSubmatchIndex(text, maxDefused+1); {
	case style == models.MessageEntityTypePre, style != "" && len(words) == 0:
		mark(style, 0, len(text))
	case len(words) > maxDefused:
		mark(models.MessageEntityTypeCode, 0, len(text))
	default:
		for _, at := range words {
			mark(models.MessageEntityTypeCode, max(at[2], at[4]), at[1]) // the group that did not match starts at -1
		}
	}
}
