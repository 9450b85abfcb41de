package source

// Signal wakes one goroutine.
type Signal chan struct{}

// NewSignal returns a Signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks, and raising twice is raising once.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
