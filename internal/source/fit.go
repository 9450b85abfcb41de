package source

import (
	"strings"

	"github.com/beckon/beckon/question"
)

// MaxDetail leaves room in an ask for all that stands beside a command, a diff or a plan.
const MaxDetail = question.MaxAskBytes - 64<<10

// Fit cuts a detail that is too long for an ask. Its stop is then still told, and can be denied but not allowed.
func Fit(p question.Prompt) question.Prompt {
	if len(p.Detail) > MaxDetail {
		p.Detail, p.Incomplete = strings.ToValidUTF8(p.Detail[:MaxDetail], ""), true
	}
	return p
}
