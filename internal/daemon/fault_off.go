//go:build !faults

package daemon

import "github.com/beckon/beckon/internal/inbox"

func withFault(store inbox.Store) inbox.Store { return store }
