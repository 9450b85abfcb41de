package chat

import (
	"errors"
	"net"
)

// NetworkClass classes an error that is not the platform's own verdict. Only a
// call that never got a connection is known to have had no effect.
func NetworkClass(err error) Class {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return TryAgain
	}
	return MaybeSent
}
