package pairing

func (*waiter) CaughtUp() {}
