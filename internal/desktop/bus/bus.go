// Package bus connects to the D-Bus buses of a Linux desktop.
package bus
