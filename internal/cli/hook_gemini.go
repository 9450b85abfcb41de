package cli

import "github.com/spf13/cobra"

func hookGeminiCommand() *cobra.Command { return &cobra.Command{Use: "gemini", Hidden: true} }
