package main

import (
	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "serve",
		Short:   "Run the reference implementation on stdin and stdout",
		Example: `  echo '{"id":1,"op":"hello"}' | swarmspec serve`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return stdio.Serve(cmd.Context(), impl.New(), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
}
