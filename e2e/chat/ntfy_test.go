//go:build agents

package chat_test

import (
	"testing"

	"github.com/beckon/beckon/e2e/internal/standin"
	"github.com/beckon/beckon/e2e/internal/standin/ntfy"
)

// The real ntfy server takes part in each scenario that needs no typing, no ticks, no
// second person, and no repaint before the question ends. What is its own is in e2e/ntfy.
func init() {
	for _, scenario := range []string{
		"TestAClickAnswersOnceAndTheCardBecomesTheRecord",
		"TestTheKeyboardCanWin",
		"TestAnExpiredApprovalCannotBeAllowed",
		"TestADeadlineEndsInNoChoice",
		"TestEachCardAnswersItsOwnAgent",
		"TestKindsHoldForACardThatWasAlreadySent",
		"TestNoRenderingHidesWhatACommandHolds",
		"TestARefusedSendIsTriedAgainWhenThePlatformSays",
		"TestAPermanentFailureShowsInStatusAndTheQuestionWaits",
		"TestEveryCopyOfACardWorksAndSettles",
		"TestAReplyThatGivesNoVerdictIsNoSuccess",
		"TestASilentBreakIsMendedWithinAMinute",
		"TestACardFollowsSoonAfterAGatewayFailure",
	} {
		alsoIn[scenario] = append(alsoIn[scenario], platform{"ntfy", func(t testing.TB) standin.Chat { return ntfy.New(t) }})
	}
}
