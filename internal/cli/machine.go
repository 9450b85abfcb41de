package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/wire"
)

func machineCommand() *cobra.Command {
	return group("machine", "Enrol the machines that report to this daemon, their hub",
		machineAddCommand(), machineListCommand(), machineRemoveCommand())
}

func machineAddCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "add NAME",
		Short: "Enrol a machine and print its token, once",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var m wire.Machine
			if err := callDaemon(cmd.Context(), http.MethodPost, "/v1/machines", wire.Machine{Name: args[0]}, &m); err != nil {
				return err
			}
			if _, err := fmt.Fprintln(cmd.OutOrStdout(), plain.Line(m.Token)); err != nil {
				return fmt.Errorf("%s is enrolled, but its token is lost (%w): remove it and add it again", m.Name, err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Enrolled %s. Give this token to `beckon setup hub` there; it is not shown again.\n", plain.Line(m.Name))
			return nil
		},
	}
}

func machineListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Say which machines are enrolled and connected",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var list wire.Machines
			if err := callDaemon(cmd.Context(), http.MethodGet, "/v1/machines", nil, &list); err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), list.Machines)
			}
			outputOf(cmd).machines(list.Machines)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func (o output) machines(machines []wire.Machine) {
	if len(machines) == 0 {
		o.linef("No machine is enrolled. Enrol one with `beckon machine add NAME`.")
		return
	}
	rows := [][]string{o.header("NAME", "STATE", "SINCE", "RELEASE", "PERSON")}
	for _, m := range machines {
		state, since := o.paint(yellow, "away"), ""
		if m.Connected {
			state = o.paint(green, "connected")
		}
		if !m.Since.IsZero() {
			since = m.Since.Local().Format(time.DateTime)
		}
		person := strings.Replace(m.Presence, "away", "elsewhere", 1) // scripts look for "away" to find a machine that is down
		rows = append(rows, []string{plain.Line(m.Name), state, since, plain.Line(m.Version), plain.Line(person)})
	}
	o.table(rows)
}

func machineRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Revoke a machine's token and settle its cards",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := callDaemon(cmd.Context(), http.MethodDelete, "/v1/machines/"+url.PathEscape(args[0]), nil, nil); err != nil {
				return err
			}
			outputOf(cmd).linef("Removed %s.", plain.Line(args[0]))
			return nil
		},
	}
}
