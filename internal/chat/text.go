package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/plain"
)

// Text is a string in both languages. Zh is empty where they read the same, as
// an agent's or a person's words do. It holds no control or invisible
// characters, but may hold anything that looks like markup or a mention.
type Text struct{ En, Zh string }

// In returns the text in a language, "en" or "zh".
func (t Text) In(language string) string {
	if language == "zh" {
		return cmp.Or(t.Zh, t.En)
	}
	return t.En
}

// Fill uses the text as a format, in both languages. An argument that is a Text gives each its own.
func (t Text) Fill(args ...any) Text {
	fill := func(language string) string {
		own := slices.Clone(args)
		for i, arg := range own {
			if text, ok := arg.(Text); ok {
				own[i] = text.In(language)
			}
		}
		return fmt.Sprintf(t.In(language), own...)
	}
	return Both(fill("en"), fill("zh"))
}

// Shorten cuts both languages to at most limit characters.
func (t Text) Shorten(limit int) Text { return Both(Shorten(t.En, limit), Shorten(t.Zh, limit)) }

// Both returns a text from its English and its Chinese.
func Both(en, zh string) Text {
	if zh == en {
		zh = ""
	}
	return Text{en, zh}
}

// Join strings together the texts that are not empty.
func Join(separator string, texts ...Text) Text {
	var en, zh []string
	for _, t := range texts {
		if t.En != "" {
			en, zh = append(en, t.En), append(zh, t.In("zh"))
		}
	}
	return Both(strings.Join(en, separator), strings.Join(zh, separator))
}

// Line makes one line, of at most limit characters, of words that are not Beckon's.
func Line(s string, limit int) Text {
	return Text{En: Shorten(plain.Line(Shorten(s, 4*limit)), limit)} // the inner cut spares plain a long text
}
