package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/docker/audit"
	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/report"
)

type auditing struct {
	host, html, save string
	ignore           []string
	strict, json     bool
}

func auditCommand() *cobra.Command {
	var a auditing
	cmd := &cobra.Command{
		Use:   "audit [flags] [--docker HOST | PATH...]",
		Short: "Say whether a running swarm is all right",
		Long: `Say whether a swarm is all right. FAIL is an outage or a broken rule, WARN is a
risk, and a note does no harm.

It reads a manager (by default DOCKER_HOST, or else the local socket) and writes
nothing to it. Or it reads files and folders with the output of docker inspect,
bodies from the API, or a state from --save; - is standard input.

Exit status: 0 PASS or WARN, 1 FAIL, 2 bad usage or input, 3 what is amiss may
yet pass, or the engine could not be read.`,
		Example: `  swarmspec audit --docker ssh://admin@manager1
  docker service inspect $(docker service ls -q) | swarmspec audit -`,
		RunE: a.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&a.host, "docker", "", "read the manager at `HOST`: unix://, tcp:// or ssh://")
	flags.BoolVar(&a.strict, "strict", false, "exit with 1 on WARN too")
	flags.StringArrayVar(&a.ignore, "ignore", nil, "leave out the service or node `NAME`; may be repeated")
	flags.BoolVar(&a.json, "json", false, "print one JSON object in place of text")
	flags.StringVar(&a.html, "html", "", "write a self-contained HTML report to `FILE`")
	flags.StringVar(&a.save, "save", "", "write the state to `FILE` for a bug report, without environment, commands or data")
	return cmd
}

func (a *auditing) run(cmd *cobra.Command, paths []string) error {
	if err := a.check(cmd, paths); err != nil {
		return err
	}
	if len(paths) == 0 && a.host == "" {
		a.host = dump.DefaultHost()
	}
	d, err := readSwarm(cmd, a.host, paths)
	if err != nil {
		return err
	}
	r := audit.Run(d, a.ignore...)
	write := r.WriteText
	if a.json {
		write = r.WriteJSON
	}
	lost := errors.Join(write(cmd.OutOrStdout()), writeFile(a.html, r.WriteHTML), writeFile(a.save, d.Save))
	switch {
	case a.strict && r.HasRisks():
		return unlessLost(cmd, violation, lost)
	case r.Verdict == report.Warn:
		return unlessLost(cmd, conforms, lost)
	}
	return unlessLost(cmd, statusOf(r.Verdict), lost)
}

func (a *auditing) check(cmd *cobra.Command, paths []string) error {
	switch given := cmd.Flags().Changed("docker"); {
	case given && len(paths) > 0:
		return errors.New("name either --docker or files, not both")
	case given && a.host == "":
		return errors.New("--docker is empty: name an engine, or leave the flag out for the default")
	}
	for _, path := range paths {
		if dump.IsHost(path) {
			return fmt.Errorf("%s is an engine: write --docker before it", path)
		}
	}
	return checkOutputs([]string{a.html, a.save}, paths)
}

// readSwarm reads an engine if there is a host, and otherwise files.
func readSwarm(cmd *cobra.Command, host string, paths []string) (*dump.Dump, error) {
	if host == "" {
		return dump.ReadFiles(paths, cmd.InOrStdin())
	}
	engine, err := dump.NewEngine(host)
	if err != nil {
		return nil, err
	}
	d, err := engine.Read(cmd.Context())
	if err != nil {
		complain(cmd, err)
		return nil, inconclusive
	}
	return d, nil
}

// readFrom reads the swarm that --from names.
func readFrom(cmd *cobra.Command, from []string) (*dump.Dump, error) {
	if len(from) == 1 && dump.IsHost(from[0]) {
		return readSwarm(cmd, from[0], nil)
	}
	return readSwarm(cmd, "", from)
}
