package codexui

// Reason says why a result is absent or ambiguous.
type Reason string
