// Package cli is the beckon command, with one file for each of its commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/beckon/beckon/client"
	"github.com/beckon/beckon/internal/plain"
	"github.com/beckon/beckon/internal/version"
	"github.com/beckon/beckon/question"
)

func rootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "beckon",
		Short: "Answer your coding agents' questions from chat, a web page or the command line",
		Long: `Beckon notices when a coding agent that is already running stops, to ask or
because it is done. It shows that in chat, on a web page and here, and carries
your answer back.

Start with "beckon setup".

Exit status: 0 done; 1 failed or refused; 2 wrong usage; 3 a question got no
answer, or was no longer open.`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if len(args) > 0 && args[0] == "hook" { // it runs at every tool call, and needs no other command
		root.AddCommand(hookCommand())
		return root
	}
	cobra.EnableCommandSorting = false
	addGroup(root, "Answer your agents:", answerCommand(), listCommand(), showCommand(), agentsCommand(), tellCommand(), jumpCommand(), openCommand(), forgetCommand())
	addGroup(root, "Come and go:", awayCommand(), backCommand(), muteCommand())
	addGroup(root, "Set up and check:", setupCommand(), serveCommand(), statusCommand(), doctorCommand(), machineCommand())
	addGroup(root, "For scripts and agents:", askCommand(), watchCommand(), mcpCommand(), hookCommand(), pluginCommand(), codexCommand())
	refuseUnknownTopics(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// refuseUnknownTopics mends cobra's own commands, which succeed for a shell or a command that does not exist.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.RunE = showHelp
		case "help":
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		}
	}
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// The exit statuses.
const (
	exitFailed     = 1
	exitUsage      = 2
	exitUnanswered = 3
)

// exitError is an error with its exit status. With no message, the command has said all there is to say.
type exitError struct {
	status  int
	message string
}

func (e exitError) Error() string { return e.message }

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Sprintf(format, args...)}
}

// Main runs the command that the process was started with, and returns its exit status.
func Main() int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // listening would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := rootCommand(os.Args[1:])
	began := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		began = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	status := exitStatus(err, began)
	if err.Error() != "" {
		fmt.Fprintln(os.Stderr, "beckon:", errorText(err))
	}
	if status == exitUsage {
		fmt.Fprintf(os.Stderr, "See \"%s --help\".\n", cmd.CommandPath())
	}
	return status
}

// errorText puts a refusal on one line: it may quote an agent, whose lines must not pass for ours.
func errorText(err error) string {
	if question.ReasonOf(err) != "" {
		return plain.Line(err.Error())
	}
	return plain.Text(err.Error())
}

func exitStatus(err error, began bool) int {
	exit, explicit := errors.AsType[exitError](err)
	switch {
	case explicit:
		return exit.status
	case !began: // cobra refused the command line
		return exitUsage
	case question.ReasonOf(err) == question.Closed, errors.Is(err, client.ErrExpiredUnseen):
		return exitUnanswered
	}
	return exitFailed
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(commands...)
	return cmd
}
