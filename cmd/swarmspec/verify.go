package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/search"
)

func verifyCommand() *cobra.Command {
	var j judging
	cmd := &cobra.Command{
		Use:     "verify [flags] HISTORY...",
		Short:   "Judge saved histories again, offline",
		Example: "  swarmspec verify swarmspec-out/*.jsonl",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name at least one history; see `swarmspec verify --help`")
			}
			if err := j.prepare(cmd, paths); err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			r, err := search.Verify(ctx, j.Options.Options, paths)
			if err != nil && len(r.Findings) == 0 {
				return err
			}
			return cmp.Or(err, j.finish(cmd, r))
		},
	}
	j.addFlags(cmd)
	return cmd
}
