package uplink

import (
	"context"
	"time"
)

// proposalsWait is how long a hub that has just said hello takes to hand over the answers that it holds.
const proposalsWait = time.Second

// CatchUp returns once the answers that were given at the hub so far have been judged.
func (u *Uplink) CatchUp(ctx context.Context) {
	greeted := u.greeted.Next()
	u.Woke()
	select {
	case <-greeted:
	case <-ctx.Done():
	}
	select {
	case <-time.After(proposalsWait):
	case <-ctx.Done():
	}
}
