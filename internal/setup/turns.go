package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/question"
)

// TurnsOffer is the offer of finished and failed turns to a place that gets them only if its kinds name them.
type TurnsOffer struct {
	Target string // the NAME of `beckon setup NAME`
	Place  string // such as "this group"
	Wanted bool   // by the flag --turns
}

// OfferTurns asks whether the place is to get turns. If so it adds them to kinds, and
// returns the key to write. A turn lets its reader start work, so --yes is no answer to this.
func (s *Session) OfferTurns(ctx context.Context, offer TurnsOffer, kinds *config.Kinds) ([]Key, error) {
	if kinds.Names(question.KindTurn) {
		return nil, nil
	}
	if !offer.Wanted && s.Interactive() && !s.Yes {
		s.Say("Beckon can also tell %s when an agent has finished or failed. Whoever may answer there can then give that agent its next prompt.", offer.Place)
		reply, err := s.Ask(ctx, "Send finished and failed turns too? (yes, no)", "no")
		if err != nil {
			return nil, err
		}
		offer.Wanted = slices.Contains([]string{"y", "yes"}, strings.ToLower(reply))
	}
	if !offer.Wanted {
		s.Say("No finished or failed turns go to %s. To send them: `beckon setup %s --turns`.", offer.Place, offer.Target)
		return nil, nil
	}
	if *kinds == nil { // which lets the others through
		*kinds = config.Kinds{question.KindQuestion, question.KindApproval, question.KindPlan}
	}
	*kinds = append(*kinds, question.KindTurn)
	var names []string
	for _, kind := range *kinds {
		names = append(names, string(kind))
	}
	return []Key{{Name: "kinds", Value: names}}, nil
}
