// Package wake notices that the machine has slept, or that its clock was set.
// Go's timers stand still in sleep, so whatever waits for a time of day must
// look at the clock again.
package wake
