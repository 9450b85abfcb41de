// Package codexui reads the asynchronous questions of the Codex CLI
// (request_user_input_async) from the two places where they exist when Codex
// runs alone: its rollout file and its terminal screen. It also writes and
// reads the messages that answer them.
//
// Every function is pure. None opens a file or sends a key, and none guesses:
// what a screen or a record does not prove is reported as ambiguous, with the
// reason. Screens are read only for the releases that have a [Profile].
package codexui
