package notify

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/internal/notify/mask"
	"github.com/beckon/beckon/question"
)

// fill sets every plain string that can be reached from v, whatever fields its type gains.
func fill(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() {
			v.SetString(text)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case reflect.Struct:
		for i := range v.NumField() {
			if name := v.Type().Field(i).Name; v.Field(i).CanSet() && name != "ID" && name != "Session" && name != "Code" { // no view shows these as text
				fill(v.Field(i), text)
			}
		}
	default:
	}
}

func TestNoFieldCarriesASecretThroughTheGate(t *testing.T) {
	body := strings.Repeat("A1b2C3", 6)
	for _, kind := range allKinds() {
		for sight, wantText := range map[Sight]int{Withheld: 0, Announced: 4, Shown: 18} {
			var r inbox.Record
			fill(reflect.ValueOf(&r.Question).Elem(), "words gh"+"p_"+body)
			r.Kind, r.State = kind, question.Open
			encoded, err := json.Marshal(pass(r, sight, mask.New()).Masked())
			if got := string(encoded); err != nil || strings.Contains(got, body) || strings.Count(got, "words") != wantText {
				t.Errorf("with sight %d, %d texts of a %s pass (%v):\n%s", sight, strings.Count(got, "words"), kind, err, got)
			}
		}
	}
}

func TestMaskingLeavesTheRecordAlone(t *testing.T) {
	label := "gh" + "p_" + strings.Repeat("A1b2C3", 6)
	q := question.Question{Options: []question.Option{{Label: label}}, Answer: &question.Answer{Selected: []string{label}}}
	if masked := Mask(q); masked.Hidden != 1 || q.Options[0].Label != label || q.Answer.Selected[0] != label {
		t.Errorf("%d are hidden, and the question is now %+v", masked.Hidden, q)
	}
}
