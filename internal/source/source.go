// Package source holds what all agents share.
package source
