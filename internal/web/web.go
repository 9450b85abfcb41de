// Package web serves the web inbox.
package web

import "net/http"

// Handler serves the page.
func Handler() http.Handler { return http.NotFoundHandler() }
