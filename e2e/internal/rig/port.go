package rig

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// FreePort returns a loopback port for a program that cannot pick its own. It is below
// those that the system hands out, so that no other test is given it before the program listens.
func FreePort(t testing.TB) (port string) {
	t.Helper()
	Eventually(t, func() error {
		port = strconv.Itoa(10000 + rand.IntN(20000))
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return listener.Close()
	})
	return port
}
