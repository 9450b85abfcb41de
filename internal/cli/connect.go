package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/wire"
	"github.com/beckon/beckon/question"
)

// withClient gives a command a client of the daemon that the environment names.
func withClient(run func(*cobra.Command, *client.Client, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := client.New(client.Options{})
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd, c, args)
	}
}

// callDaemon makes one short call that the public client does not offer.
func callDaemon(ctx context.Context, method, path string, in, out any) error {
	conn, err := wire.ConnectFromEnv()
	if err != nil {
		return err
	}
	defer conn.Close()
	err = conn.Brief(ctx, method, path, in, out)
	if question.ReasonOf(err) == question.NotFound && strings.Contains(err.Error(), "has no route") { // an older daemon says it no other way
		return question.Refuse(question.NotFound, "the running daemon is older than this program: run `beckon setup`, or restart it")
	}
	return err
}
