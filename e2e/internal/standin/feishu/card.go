package feishu

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/beckon/beckon/e2e/internal/standin"
)

// properties lists what each part of a card may have. In JSON 2.0 any other is an
// error. The tags that read markup are left out, since Beckon must never use them.
var properties = map[string]string{
	"card":                  "schema config header body",
	"config":                "update_multi enable_forward summary",
	"summary":               "content i18n_content",
	"header":                "template title subtitle",
	"body":                  "elements",
	"option":                "value text",
	"callback":              "type value",
	"open_url":              "type default_url",
	"plain_text":            "tag content i18n_content text_size text_color",
	"div":                   "tag text",
	"hr":                    "tag",
	"button":                "tag name type width text behaviors form_action_type",
	"interactive_container": "tag width has_border corner_radius behaviors elements",
	"form":                  "tag name elements",
	"checker":               "tag name checked text",
	"input":                 "tag name width required placeholder input_type rows max_length",
	"select_static":         "tag name width required placeholder options",
	"multi_select_static":   "tag name width required placeholder options",
}

// enums lists the documented names that a property may have as its value.
var enums = map[string]string{
	"header.template":             "default blue wathet turquoise green yellow orange red carmine violet purple indigo grey",
	"plain_text.text_size":        "heading-0 heading-1 heading-2 heading-3 heading-4 normal notation",
	"plain_text.text_color":       "default grey",
	"button.type":                 "default primary danger text primary_text danger_text primary_filled danger_filled laser",
	"button.width":                "default fill",
	"button.form_action_type":     "submit reset",
	"interactive_container.width": "fill auto",
	"input.width":                 "default fill",
	"input.input_type":            "text multiline_text password",
	"select_static.width":         "default fill",
	"multi_select_static.width":   "default fill",
}

var (
	validName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	markup    = regexp.MustCompile(`<at\b[^>]*>|\]\(`)
)

// control is something on a card that a person can work.
type control struct {
	standin.Control
	tag, name string
	value     any // a button's callback value, or a menu item's
	submits   bool
}

// reader checks a card, and notes what a person sees of it. It keeps the first error.
type reader struct {
	message  standin.Message
	controls []control
	names    []string
	tags     int
	err      error
}

// Native is the stand-in's own record of a message.
type Native struct {
	JSON     string
	controls []control
}

func readCard(content string) (standin.Message, error) {
	var root any
	if err := json.Unmarshal([]byte(content), &root); err != nil {
		return standin.Message{}, err
	}
	r := &reader{}
	card := r.part("card", root)
	config := r.part("config", card["config"])
	r.require(card["schema"] == "2.0" && config["update_multi"] == true, "the card must be of schema 2.0 with update_multi")
	r.require(config["enable_forward"] == false, "the card can be forwarded")
	r.message.Active = markup.FindAllString(fmt.Sprint(r.part("summary", config["summary"])), -1)
	r.message.Text = r.text(r.part("header", card["header"])["title"], 0)
	r.elements(r.part("body", card["body"])["elements"], 0, false)
	r.require(r.tags < 200, "%d elements exceed the limit", r.tags)
	r.message.Native = Native{content, r.controls}
	return r.message, r.err
}

func (r *reader) require(ok bool, format string, args ...any) {
	if !ok {
		r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
	}
}

func (r *reader) part(kind string, value any) object {
	part, ok := value.(object)
	r.require(ok && properties[kind] != "", "a %q is missing or not allowed", kind)
	for name, value := range part {
		names := strings.Fields(enums[kind+"."+name])
		r.require(len(names) == 0 || slices.Contains(names, str(value)), "%s has the unknown %s %v", kind, name, value)
		r.require(slices.Contains(strings.Fields(properties[kind]), name), "%s has the unknown property %q", kind, name)
	}
	return part
}

func str(value any) string {
	s, _ := value.(string)
	return s
}

func list(value any) []any {
	l, _ := value.([]any)
	return l
}

func (r *reader) text(value any, limit int) string {
	r.tags++
	node := r.part("plain_text", value)
	content := str(node["content"])
	r.require(node["tag"] == "plain_text" && content != "", "a text must be plain_text with content")
	r.require(limit == 0 || utf8.RuneCountInString(content) <= limit, "%q is over %d characters", content, limit)
	if translations, ok := node["i18n_content"].(object); ok {
		r.require(translations["en_us"] == content && str(translations["zh_cn"]) != "", "%q lacks a translation", content)
	}
	return content
}

func (r *reader) add(c control) {
	r.controls = append(r.controls, c)
	r.message.AddControl(c.Control)
}

func (r *reader) elements(value any, depth int, inForm bool) {
	r.require(depth <= 5, "containers nest too deep")
	for _, value := range list(value) {
		r.tags++
		untyped, _ := value.(object)
		tag := str(untyped["tag"])
		e := r.part(tag, value)
		c := control{tag: tag, name: str(e["name"]), submits: e["form_action_type"] == "submit"}
		if tag == "form" || inForm && tag != "div" && tag != "hr" {
			r.require(validName.MatchString(c.name) && !slices.Contains(r.names, c.name), "a %s has the bad or repeated name %q", tag, c.name)
			r.names = append(r.names, c.name)
		}
		switch tag {
		case "div":
			r.message.Text += "\n" + r.text(e["text"], 0)
		case "form":
			before := len(r.controls)
			r.elements(e["elements"], depth+1, true)
			r.require(depth == 0 && slices.ContainsFunc(r.controls[before:], func(c control) bool { return c.submits }), "a form must be at the root, with a submit button")
		case "button":
			r.require(c.submits == inForm, "the buttons of a form, and no others, submit")
			c.Label = r.text(e["text"], 100)
			r.behave(c, e["behaviors"])
		case "interactive_container":
			before := len(r.message.Text)
			r.elements(e["elements"], depth+1, inForm)
			c.Label, _, _ = strings.Cut(strings.TrimPrefix(r.message.Text[before:], "\n"), "\n")
			r.behave(c, e["behaviors"])
		case "checker", "input", "select_static", "multi_select_static":
			r.require(inForm, "a %s outside a form reports every change", tag)
			r.field(c, e)
		}
	}
}

func (r *reader) field(c control, e object) {
	if c.tag == "checker" {
		text := r.text(e["text"], 0)
		c.Label, _, _ = strings.Cut(text, "\n")
		r.add(c)
		r.message.Text += text[len(c.Label):]
		return
	}
	r.require(e["required"] == false, "a %s that is required blocks the submit", c.tag)
	r.message.Text += "\n" + r.text(e["placeholder"], 100)
	if c.tag == "input" {
		length, _ := e["max_length"].(float64)
		r.require(length <= 1000, "an input takes 1000 characters at most")
		r.controls = append(r.controls, c)
	}
	for _, value := range list(e["options"]) {
		option := r.part("option", value)
		r.require(str(option["value"]) != "", "an option's value must be a string")
		c.Label, c.value = r.text(option["text"], 0), option["value"]
		r.add(c)
	}
}

func (r *reader) behave(c control, behaviors any) {
	r.require(len(list(behaviors)) > 0, "%q does nothing", c.Label)
	for _, value := range list(behaviors) {
		untyped, _ := value.(object)
		behavior := r.part(str(untyped["type"]), value)
		if address := str(behavior["default_url"]); address != "" {
			r.message.Text += "\n" + c.Label + ": " + address
			continue
		}
		callback, ok := behavior["value"].(object)
		r.require(ok, "the value of %q must be an object", c.Label)
		c.value, c.Data = callback, str(callback["action"])
		r.add(c)
	}
}
