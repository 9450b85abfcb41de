package cli

import (
	"testing"
	"time"

	"github.com/beckon/beckon/question"
)

func TestAReceiptIsAwaitedOnlyWhileItMayBeNear(t *testing.T) {
	for _, c := range []struct {
		state  question.State
		note   string
		sentAt time.Time
		want   bool
	}{
		{question.Answered, "on_its_way", time.Time{}, true},
		{question.Answered, "sent", time.Now(), true},
		{question.Open, "proposed", time.Time{}, true},
		{question.Answered, "rest_of_ask", time.Time{}, false},
		{question.Delivered, "", time.Now(), false},
	} {
		q := question.Question{State: c.state, Note: question.Note{Code: c.note}, SentAt: c.sentAt}
		if got := inTransit(q); got != c.want {
			t.Errorf("%s, %q: in transit is %t", c.state, c.note, got)
		}
	}
}
