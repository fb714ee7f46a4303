package generate

import (
	"math"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/record"
	"github.com/swarmspec/swarmspec/spec"
)

// Edges are drawn by kind: each number at its ends, each list with a duplicate,
// each optional block absent or empty.

// extremeField puts one number or duration at an edge.
func (g *Generator) extremeField(d *draft) {
	block := pick(g, scenario.Update, scenario.Update, scenario.Rollback)
	switch g.IntN(10) {
	case 0, 1:
		d.set(scenario.RestartAttempts.Is(g.extremeCount(0)))
	case 2, 3:
		d.set(block.Parallelism.Is(g.extremeCount(g.hello.Limits.Parallelism)))
	case 4:
		d.set(scenario.MaxPerNode.Is(g.extremeCount(0)))
	case 5:
		g.extremeSize(d)
	case 6:
		timer := pick(g, block.Delay, block.Monitor, scenario.RestartDelay, scenario.RestartWindow)
		d.set(pick(g, timer.Is(0), timer.Is(time.Nanosecond), scenario.RestartWindow.Is(math.MaxInt64)))
	case 7:
		d.set(block.FailureRatio.Is(pick[scenario.Ratio](g, 0, 1, math.SmallestNonzeroFloat32, 0.99999994)))
	case 8:
		d.set(pick(g,
			scenario.ReserveCPU.Is(pick[scenario.CPUs](g, spec.LeastNanoCPUs, math.MaxInt64, 0)),
			scenario.ReserveMemory.Is(pick[scenario.Bytes](g, spec.LeastMemory, math.MaxInt64, 0))))
	case 9:
		p := g.port()
		*pick(g, &p.Target, &p.Published) = pick[uint32](g, 1, math.MaxUint16, 0)
		d.set(scenario.Publish.Is(p))
	}
}

// extremeCount leaves out the ends of 32 bits: a target that does something that
// many times would take the machine's memory with it, and no finding would be saved.
func (g *Generator) extremeCount(limit uint64) scenario.Count {
	if limit > 0 && g.oneIn(3) {
		return scenario.Count(limit) + g.count(0, 1)
	}
	return pick[scenario.Count](g, 0, 1, math.MaxInt64-1, math.MaxInt64, math.MaxInt64+1, math.MaxUint64)
}

// extremeSize asks for many tasks only where that has to be refused.
func (g *Generator) extremeSize(d *draft) {
	switch limit := g.hello.Limits.Replicas; {
	case d.mode() == spec.ReplicatedJob && g.oneIn(2):
		d.set(scenario.Replicas.Is(g.count(0, 3)), scenario.MaxConcurrent.Is(g.extremeCount(limit)))
	case d.mode() == spec.ReplicatedJob:
		d.set(scenario.Replicas.Is(pick[scenario.Count](g, math.MaxInt64+1, math.MaxUint64)), scenario.MaxConcurrent.Is(1))
	case limit > 0:
		d.set(scenario.Replicas.Is(pick[scenario.Count](g, math.MaxInt64, math.MaxInt64+1, math.MaxUint64)))
	}
}

// endlessTimer gives a new service the longest timer there is, sets the timer off,
// and removes the service, since no run could converge with it.
func (g *Generator) endlessTimer() {
	if !g.hello.Can(spec.Clock) || !g.has(replicas) || g.has(failedCommits, lostReplies) {
		return
	}
	const name = "patient"
	block := pick(g, scenario.Update, scenario.Rollback)
	timer := pick(g, block.Delay, block.Monitor, scenario.RestartDelay)
	// A failure of an earlier sequence may still be armed.
	g.add(scenario.Converge, "")
	g.add(scenario.ServiceCreate, name, scenario.Replicas.Is(2), timer.Is(math.MaxInt64))
	g.add(scenario.ServiceUpdate, name, scenario.Image.Is(pick(g, "app:2", scenario.CrashingImage)))
	if block == scenario.Rollback {
		g.add(scenario.ServiceRollback, name)
	}
	if g.sometimes(leaderChanges, 2) {
		g.add(scenario.LeaderChange, "")
	}
	g.add(scenario.Advance, "", scenario.Time.Is(2*usualTimer))
	g.add(scenario.ServiceRemove, name)
}

// duplicate repeats an element of any of the service's lists.
func (g *Generator) duplicate(d *draft) {
	flags := d.args
	if d.old != nil {
		req := spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: d.spec()}
		create, _ := record.StepOf(&req, spec.Object{}, func(ref spec.Ref) string { return nameOf(g, ref.Kind, ref.ID) })
		flags = slices.Concat(create.Args, flags)
	}
	var repeats scenario.Args
	for _, flag := range flags {
		if again, ok := flag.Again(); ok {
			repeats = append(repeats, again)
		}
	}
	if len(repeats) > 0 {
		d.set(pick(g, repeats...))
	}
}

// blankBlock leaves a block out or empties it, most often one that has something to lose.
func (g *Generator) blankBlock(d *draft) {
	blocks := []scenario.Text{scenario.EndpointBlock}
	consider := func(block scenario.Text, matters, present bool) {
		if matters {
			blocks = append(blocks, block)
		}
		if matters && present {
			blocks = append(blocks, block, block)
		}
	}
	s, rolls := d.spec(), g.has(rollouts, rolloutSettings) && !d.mode().IsJob()
	consider(scenario.EndpointBlock, g.has(dynamicPorts, namedPorts, hostPorts, networks), len(d.ports()) > 0 || d.dnsrr())
	consider(scenario.RestartBlock, g.has(replicas), s.Task.Restart != nil)
	consider(scenario.UpdateBlock, rolls, s.Update != nil)
	consider(scenario.RollbackBlock, rolls, s.Rollback != nil)
	consider(scenario.PlacementBlock, g.has(placed), s.Task.Placement != nil)
	d.set(pick(g, scenario.Absent, scenario.Absent, scenario.Empty).Is(pick(g, blocks...)))
}
