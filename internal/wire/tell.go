package wire

import (
	"context"
	"net/http"
	"time"
)

// tellWait is how long a daemon that hangs can hold up an agent's hook.
const tellWait = 2 * time.Second

// Tell gives the daemon at socket one event of the named hook, for a hook that needs no reply.
func Tell(ctx context.Context, socket, hook string, event any) error {
	conn, err := Connect(Address{Socket: socket})
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, tellWait)
	defer cancel()
	return conn.Call(ctx, http.MethodPost, "/v1/hooks/"+hook, event, nil)
}
