package cli

import "github.com/spf13/cobra"

func hookCommand() *cobra.Command {
	return group("hook", "What agents run to reach Beckon; \"beckon setup\" wires them",
		hookClaudeCommand(),
		hookCodexCommand(),
		hookDSHCommand(),
		hookGeminiCommand(),
	)
}
