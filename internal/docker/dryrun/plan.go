package dryrun

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// format is the version of a plan's JSON.
const format = 1

// Plan is what a command would do to a swarm. It has neither the command nor its
// output, since those may hold passwords.
type Plan struct {
	Format  int            `json:"format"`
	Verdict report.Verdict `json:"verdict"`
	Summary string         `json:"summary"`
	Source  string         `json:"source"`
	// CommandStatus is the command's exit status, or -1 if a signal ended it.
	CommandStatus int       `json:"command_status"`
	Troubles      []Trouble `json:"troubles"`
	Changes       []Change  `json:"changes"`
	// Unknown says what may make the real outcome differ.
	Unknown []string `json:"unknown"`
}

// Make runs a command of the sandbox against a copy of a swarm on a system.
func Make(ctx context.Context, system spec.System, d *dump.Dump, box Sandbox, command *exec.Cmd) (*Plan, error) {
	// Time passes fast, for a script that sleeps until an update is done.
	const speed = 20
	opts := simulator.Options{Nodes: 1, Speed: speed}
	shortfalls, err := Copy(d, &opts)
	if err != nil {
		return nil, err
	}
	sim, err := simulator.Start(ctx, system, opts)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be copied: %w", d.Source, err)
	}
	defer sim.Close()
	api := server.Handler(sim)
	before, err := bringToRest(sim, api)
	if err != nil {
		return nil, err
	}
	visits := newVisits(sim, api)
	if err := runServed(command, box, visits); err != nil {
		return nil, err
	}
	p := &Plan{
		Format: format, Source: d.Source, CommandStatus: command.ProcessState.ExitCode(),
		Changes: []Change{}, Unknown: []string{},
	}
	if why := sim.Snapshot().Unavailable(); why != nil {
		p.Troubles = []Trouble{{Kind: kindSwarm, Name: "manager", What: Unmanaged, Summary: "ANSWERS NO MORE: " + why.Error()}}
	} else {
		after, err := bringToRest(sim, api)
		if err != nil {
			return nil, err
		}
		p.Troubles, p.Changes = troubles(before, after), compare(before, after).changes()
	}
	visits.mu.Lock()
	defer visits.mu.Unlock()
	p.Unknown = slices.Concat(p.Unknown, visits.unknowns(before.Cluster), p.untried(), shortfalls)
	if p.CommandStatus != 0 && visits.unsupported {
		p.Unknown = append(p.Unknown, "whether the command would fail on the real swarm, since it asked for what a copy cannot do")
	}
	for _, c := range unasked(opts.Objects, before) {
		p.Unknown = append(p.Unknown, "the swarm is in motion or at fault, and the plan starts from where the copy came to rest: "+c.String())
	}
	p.conclude(visits)
	return p, nil
}

// runServed serves the copy for as long as the command runs.
func runServed(command *exec.Cmd, box Sandbox, api http.Handler) error {
	listener, err := net.Listen("unix", box.socket())
	if err != nil {
		return err
	}
	socket := http.Server{Handler: api, ReadHeaderTimeout: time.Minute}
	go socket.Serve(listener) //nolint:errcheck // It ends only with the listener.
	defer socket.Close()

	if err := command.Run(); command.ProcessState == nil {
		return err
	}
	return box.refusal()
}

func (p *Plan) untried() []string {
	starts := func(c Change) bool {
		return c.Tasks.Started+c.Tasks.Replaced+c.Tasks.Moved > 0 || c.Kind == spec.KindService && c.Action == Created
	}
	if slices.ContainsFunc(p.Changes, starts) {
		return []string{"whether the new tasks start and stay healthy, since the copy runs no containers"}
	}
	return nil
}

func (p *Plan) conclude(v *visits) {
	var amiss []string
	switch {
	case len(v.awaited) > 0:
		amiss = append(amiss, "the command would wait for ever for "+strings.Join(slices.Sorted(maps.Keys(v.awaited)), ", "))
	case p.CommandStatus != 0:
		amiss = append(amiss, fmt.Sprint("the command failed with status ", p.CommandStatus))
	}
	if len(p.Troubles) > 0 {
		amiss = append(amiss, report.Count(len(p.Troubles), "thing")+" would not go well")
	}
	var changes string
	switch {
	case len(p.Changes) > 0:
		changes = report.Count(len(p.Changes), "object") + " would change"
	case len(p.Troubles) == 0:
		changes = "nothing would change"
	}
	switch {
	case len(amiss) > 0:
		p.Verdict, p.Summary = report.Fail, sentence(append(amiss, changes)...)
	case v.count == 0:
		p.Verdict, p.Summary = report.Inconclusive, "the command never spoke to the copy; it must take its engine from DOCKER_HOST"
		p.Unknown = []string{}
	default:
		p.Verdict, p.Summary = report.Pass, changes
	}
}

// WriteJSON writes the plan as one object.
func (p *Plan) WriteJSON(w io.Writer) error { return report.WriteJSON(w, p) }

// WriteText writes the plan for a terminal.
func (p *Plan) WriteText(w io.Writer) error {
	_, err := fmt.Fprint(w,
		strings.ToUpper(string(p.Verdict))+": "+wire.OneLine(p.Summary)+"\n",
		section("\nWhat would not go well", lines(p.Troubles)),
		section("\nWhat would change", lines(p.Changes)),
		section("\nWhat a plan cannot know", p.Unknown),
	)
	return err
}
