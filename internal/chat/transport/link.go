package transport

import (
	"slices"
	"strings"
)

// SelfLink reports whether a link's label is its own address, as when an app
// makes a link of "main.py". Such a link stays the word that was typed.
func SelfLink(label, address string) bool {
	if number, ok := strings.CutPrefix(address, "tel:"); ok {
		return strings.NewReplacer(" ", "", "-", "", ".", "", "(", "", ")", "").Replace(label) == number || label == number
	}
	return slices.ContainsFunc([]string{"", "http://", "https://", "mailto:"}, func(scheme string) bool {
		return address == scheme+label || address == scheme+label+"/"
	})
}

// Link returns a link as text that keeps its address.
func Link(label, address string) string {
	switch {
	case label == "":
		return address
	case address == "" || SelfLink(label, address):
		return label
	}
	return label + " (" + address + ")"
}
