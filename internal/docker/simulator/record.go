package simulator

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/record"
	"github.com/swarmspec/swarmspec/spec"
)

// recorder writes each step before it is taken, so that the recording has the
// one that the target did not survive.
type recorder struct {
	out io.Writer
	// init is the line of settings, until it is written.
	init string
	// passed is the time that no step has yet accounted for.
	passed       time.Duration
	steps, bytes int
	// err is why the recording has ended early.
	err error
}

func newRecorder(out io.Writer, settings scenario.Args) *recorder {
	r := &recorder{out: out}
	r.comment("Recorded by swarmspec simulate.")
	r.begin(settings)
	return r
}

// begin notes a new swarm. It takes the place of one in which nothing was done.
func (r *recorder) begin(settings scenario.Args) {
	r.init, r.passed = scenario.Scenario{Settings: settings}.Init().String(), 0
}

// open writes the swarm's settings, once there is a step to follow them.
func (r *recorder) open() {
	switch {
	case r.init == "":
	case r.steps == 0:
		r.write(r.init)
	case r.err == nil:
		r.err = errors.New("the recording ends where the swarm was left: a scenario holds one swarm")
	}
	r.init = ""
}

func (r *recorder) close() {
	if r.steps == 0 || r.init == "" {
		r.open()
		r.catchUp()
	}
}

func (r *recorder) request(req *spec.Request, view run.View) {
	if r.out == nil {
		return
	}
	old, _ := view.State().Cluster().Get(spec.Ref{Kind: req.Kind, ID: req.Object})
	if step, ok := record.StepOf(req, old, view.Name); ok {
		if req.Op == spec.OpUpdate && req.Version != old.Version() {
			step.Args = append(step.Args, scenario.Version.Is(scenario.FutureVersion))
		}
		r.step(step)
	}
}

func (r *recorder) step(step scenario.Step) {
	if r.out == nil {
		return
	}
	r.open()
	r.catchUp()
	r.steps++
	// A typed step may have an environment, which a client's request never brings here.
	step.Args = step.Args.Concealed(scenario.Text(fmt.Sprint("typed-", r.steps)))
	line := step.String()
	// One request that no scenario can make, such as a huge secret, must not spoil the rest.
	if _, err := scenario.ParseLine(line); err != nil {
		r.comment("left out, since a scenario cannot say it: " + string(step.Verb))
		return
	}
	r.write(line)
}

// catchUp writes the whole seconds that have passed.
func (r *recorder) catchUp() {
	for r.passed >= time.Second {
		seconds := min(r.passed.Truncate(time.Second), scenario.MaxAdvance)
		r.passed -= seconds
		r.steps++
		r.write(scenario.Step{Verb: scenario.Advance, Args: scenario.Args{scenario.Time.Is(seconds)}}.String())
	}
}

func (r *recorder) comment(text string) { r.write("# " + text) }

func (r *recorder) write(line string) {
	if r.out == nil || r.err != nil {
		return
	}
	r.bytes += len(line) + 1
	if r.steps > scenario.MaxSteps || r.bytes > scenario.MaxFileSize {
		r.err = fmt.Errorf("the recording ends early: a scenario holds at most %d steps and %d bytes", scenario.MaxSteps, scenario.MaxFileSize)
	} else if _, err := fmt.Fprintln(r.out, line); err != nil {
		r.err = fmt.Errorf("the recording ends early: %w", err)
	}
}
