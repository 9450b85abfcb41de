// Package copilot holds Beckon's extension for GitHub Copilot CLI. It runs
// beside each session, and reaches the daemon through `beckon plugin`.
package copilot

import _ "embed"

// Extension is the extension's source, without the client that it imports.
//
//go:embed extension.mjs
var Extension string
