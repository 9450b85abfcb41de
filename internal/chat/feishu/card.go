package feishu

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/beckon/beckon/internal/chat"
)

const (
	// maxCardBytes leaves room for the rest of a request within Feishu's 30 KB.
	maxCardBytes = 29_500
	// maxElements is documented as 200, where cards are known to fail; 180 is known to pass.
	maxElements = 180
	// maxRows is the most options that get a row each; more become a menu.
	maxRows = 20
	// buttonWidth is how many columns of a label a phone shows on a button.
	buttonWidth = 30
	// maxHeadingBytes is a few lines. More reads better in the ordinary size.
	maxHeadingBytes = 400
	// maxInput is the most that Feishu lets a field take. A typed reply can be longer.
	maxInput = 1000
)

// The names of a form's controls.
const (
	fieldName  = "words"
	menuName   = "menu"
	tickPrefix = "tick_"
)

// card is a card in JSON 2.0. Every text in it is plain_text, never markdown.
type card struct {
	Schema string  `json:"schema"`
	Config options `json:"config"`
	Header *header `json:"header,omitempty"`
	Body   struct {
		Elements []element `json:"elements"`
	} `json:"body"`
}

type options struct {
	UpdateMulti   bool `json:"update_multi"`
	EnableForward bool `json:"enable_forward"`
	Summary       text `json:"summary"`
}

type header struct {
	Template string `json:"template"`
	Title    *text  `json:"title"`
}

type text struct {
	Tag     string            `json:"tag,omitempty"`
	Content string            `json:"content"`
	I18n    map[string]string `json:"i18n_content,omitempty"`
	Size    string            `json:"text_size,omitempty"`
	Color   string            `json:"text_color,omitempty"`
}

// element has the properties of every tag in use; each tag sets its own.
type element struct {
	Tag          string     `json:"tag"`
	Name         string     `json:"name,omitempty"`
	Type         string     `json:"type,omitempty"`
	Width        string     `json:"width,omitempty"`
	Text         *text      `json:"text,omitempty"`
	Placeholder  *text      `json:"placeholder,omitempty"`
	Required     *bool      `json:"required,omitempty"`
	InputType    string     `json:"input_type,omitempty"`
	Rows         int        `json:"rows,omitempty"`
	MaxLength    int        `json:"max_length,omitempty"`
	FormAction   string     `json:"form_action_type,omitempty"`
	HasBorder    bool       `json:"has_border,omitempty"`
	CornerRadius string     `json:"corner_radius,omitempty"`
	Behaviors    []behavior `json:"behaviors,omitempty"`
	Options      []menuItem `json:"options,omitempty"`
	Elements     []element  `json:"elements,omitempty"`
}

type behavior struct {
	Type  string            `json:"type"`
	Value map[string]string `json:"value,omitempty"`
	URL   string            `json:"default_url,omitempty"`
}

type menuItem struct {
	Value string `json:"value"`
	Text  *text  `json:"text"`
}

// Fits implements [chat.Platform].
func (*Platform) Fits(v chat.View) bool {
	content := encode(render(v))
	// A quote within a string is escaped, so this finds only real tags.
	return strings.Count(content, `{"tag":`) <= maxElements && len(encode(content)) <= maxCardBytes
}

// PrintsNumbers implements [chat.Numberer].
func (*Platform) PrintsNumbers(v chat.View) bool {
	return v.Submit != nil && (!v.Multi || len(v.Choices) > maxRows) && v.Numbers("en", buttonWidth)
}

func render(v chat.View) card {
	c := card{Schema: "2.0", Config: options{UpdateMulti: true, Summary: summary(v.Summary)}}
	// A client too old for JSON 2.0 shows the header and nothing else.
	colour := [...]string{chat.Neutral: "grey", chat.Asking: "blue", chat.Caution: "orange", chat.Pending: "wathet", chat.Success: "green", chat.Alarm: "red"}
	c.Header = &header{colour[v.Tone], plainText(cmp.Or(v.Title, chat.Text{En: "Beckon"}))}

	body := []element{}
	for _, b := range v.Blocks {
		body = append(body, block(b)...)
	}
	above, form := choices(v)
	body = append(body, above...)
	if v.Field.En != "" {
		form = append(form, element{
			Tag: "input", Name: fieldName, Width: "fill", Placeholder: plainText(v.Field),
			Required: new(false), InputType: "multiline_text", Rows: 2, MaxLength: maxInput,
		})
	}
	if v.Submit != nil {
		form = append(form, submitButton(*v.Submit))
	}
	var below []element
	for _, b := range v.Buttons {
		if v.Submit != nil && b.Action.Verb == chat.Skip { // it is refused if it would drop what the field holds
			form = append(form, submitButton(b))
		} else {
			below = append(below, button(b))
		}
	}
	if v.Submit != nil {
		body = append(body, element{Tag: "form", Name: "answer", Elements: form})
	}
	body = append(body, below...)
	if v.Link != nil {
		body = append(body, element{Tag: "button", Type: "default", Text: plainText(v.Link.Label), Behaviors: []behavior{{Type: "open_url", URL: v.Link.URL}}})
	}
	if v.Footer.En != "" {
		body = append(body, smallPrint(v.Footer))
	}
	c.Body.Elements = body
	return c
}

func plainText(t chat.Text) *text {
	return &text{Tag: "plain_text", Content: t.En, I18n: translations(t)}
}

func translations(t chat.Text) map[string]string {
	if t.Zh == "" {
		return nil
	}
	return map[string]string{"en_us": t.En, "zh_cn": t.Zh}
}

// summary is the one text that cannot be marked as plain, so it loses what could open a tag or a link.
func summary(t chat.Text) text {
	defuse := strings.NewReplacer("<", "‹", "](", "] (")
	t = chat.Text{En: defuse.Replace(t.En), Zh: defuse.Replace(t.Zh)}
	return text{Content: t.En, I18n: translations(t)}
}

func div(t chat.Text) element { return element{Tag: "div", Text: plainText(t)} }

func smallPrint(t chat.Text) element {
	e := div(t)
	e.Text.Size, e.Text.Color = "notation", "grey"
	return e
}

func block(b chat.Block) []element {
	e := div(b.Text)
	switch b.Style {
	case chat.Quiet:
		e = smallPrint(b.Text)
	case chat.Strong:
		if len(b.Text.En) <= maxHeadingBytes {
			e.Text.Size = "heading-4"
		}
	case chat.Code: // the rules show where the agent's text ends and ours resumes
		return []element{{Tag: "hr"}, e, {Tag: "hr"}}
	}
	return []element{e}
}

func callbackOf(a chat.Action) []behavior {
	return []behavior{{Type: "callback", Value: map[string]string{"action": a.String()}}}
}

func button(b chat.Button) element {
	look := [...]string{chat.Ordinary: "default", chat.Primary: "primary_filled", chat.Danger: "danger"}
	return element{Tag: "button", Type: look[b.Emphasis], Text: plainText(b.Label), Behaviors: callbackOf(b.Action)}
}

// submitButton is a button that sends its form along.
func submitButton(b chat.Button) element {
	e := button(b)
	e.Name, e.FormAction = b.Action.String(), "submit" // some submits arrive with only their name
	return e
}

// choices returns the elements that go above the form, and those that go in it.
// Where there is a form every option is in it, or choosing one would drop what its field holds.
func choices(v chat.View) (above, form []element) {
	list, labels := v.Listing("en", buttonWidth)
	chineseList, chinese := v.Listing("zh", buttonWidth)
	if v.Multi && len(v.Choices) <= maxRows {
		for _, c := range v.Choices {
			label := chat.Text{En: strings.TrimSpace(c.Label.En + "\n" + c.Description.En)}
			form = append(form, element{Tag: "checker", Name: tickPrefix + strconv.Itoa(c.Position), Text: plainText(label)})
		}
		return nil, form
	}
	if list != "" && v.Submit != nil {
		above = append(above, div(chat.Both(list, chineseList)))
	}
	if len(v.Choices) > maxRows && v.Submit != nil {
		return above, []element{menu(v, labels)}
	}
	for i, c := range v.Choices {
		switch {
		case v.Submit != nil:
			c.Label = chat.Both(labels[i], chinese[i])
			form = append(form, wide(submitButton(c.Button)))
		case list == "" || c.Emphasis != chat.Ordinary:
			above = append(above, wide(button(c.Button)))
		default:
			above = append(above, row(c))
		}
	}
	return above, form
}

func wide(e element) element {
	e.Width = "fill"
	return e
}

// row is a button with room for a long label and a description.
func row(c chat.Choice) element {
	e := element{Tag: "interactive_container", Width: "fill", HasBorder: true, CornerRadius: "8px", Behaviors: callbackOf(c.Action)}
	if e.Elements = []element{div(c.Label)}; c.Description.En != "" {
		e.Elements = append(e.Elements, smallPrint(c.Description))
	}
	return e
}

func menu(v chat.View, labels []string) element {
	e := element{Tag: "select_static", Name: menuName, Width: "fill", Required: new(false), Placeholder: plainText(chat.Text{En: "Choose", Zh: "请选择"})}
	if v.Multi {
		e.Tag = "multi_select_static"
	}
	for i, c := range v.Choices {
		e.Options = append(e.Options, menuItem{strconv.Itoa(c.Position), plainText(chat.Text{En: labels[i]})})
	}
	return e
}
