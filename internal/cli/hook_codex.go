package cli

import "github.com/spf13/cobra"

func hookCodexCommand() *cobra.Command { return &cobra.Command{Use: "codex", Hidden: true} }
