package cli

import "github.com/spf13/cobra"

func pluginCommand() *cobra.Command { return &cobra.Command{Use: "plugin", Hidden: true} }
