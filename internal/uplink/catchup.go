package uplink

import "context"

// CatchUp returns once the answers that were given at the hub so far have been judged.
func (u *Uplink) CatchUp(ctx context.Context) {
	caughtUp := u.caughtUp.Next()
	u.Woke()
	select {
	case <-caughtUp:
	case <-ctx.Done():
	}
}
