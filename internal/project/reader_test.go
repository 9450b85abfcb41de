package project

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestABlockedReadHoldsUpOneCallerBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r reader
		mounted := make(chan struct{})
		blocked := func(string) string { <-mounted; return "main" }
		start := time.Now()
		for range 100 {
			if got := r.ask("/dead", blocked); got != "" {
				t.Fatalf("got %q", got)
			}
		}
		if got := r.ask("/other", func(string) string { return "other" }); got != "other" || time.Since(start) != readWait {
			t.Errorf("another directory gave %q after %v", got, time.Since(start))
		}
		close(mounted)
		synctest.Wait()
		if got := r.ask("/dead", blocked); got != "main" {
			t.Errorf("once the disk is back: %q", got)
		}
	})
}
