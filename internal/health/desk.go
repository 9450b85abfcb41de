package health

// Desk says what the daemon can see and do on its own machine's screen. Nothing
// in it is a fault: a machine need not have a desktop.
type Desk struct {
	Sensors       []Link `json:"sensors"`                 // of the person's presence
	Notifications *Link  `json:"notifications,omitempty"` // nil if they are switched off
}
