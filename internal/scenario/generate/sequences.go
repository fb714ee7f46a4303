package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// A sequence fixes only the sorts of a few moves, and their timing. Each move is
// drawn as any other is.

// These are the sequels of the parts of a service.
var (
	holdings        = []sort{creation | release, leadership, creation}
	endings         = []sort{rest, report, again, rest | leadership | nodeChange, rest, report, rest}
	attemptsCounted = []sort{rest, failure, rest, rollout | leadership | nodeChange, rest, failure, rest}
	rolloutWatched  = []sort{rest, rollout, moment, failure, rest}
	slowRollout     = []sort{rest, instruction, rollout, pause, pause, rest}
	rollbackWatched = []sort{rest, rollout, rest, undo, pause | report, rest}
	nodeTrouble     = []sort{rest, nodeChange, rest, nodeChange | release}
)

// planLoneChange makes one change to a converged cluster and watches what comes
// of it, since some rules are judged only then.
func (g *Generator) planLoneChange() {
	if len(g.present(spec.KindService)) == 0 {
		return
	}
	g.plan = []sort{rest}
	if g.oneIn(3) {
		g.plan = append(g.plan, instruction)
	}
	g.plan = append(g.plan, pick(g, edit, edit, edit, report, nodeChange, edit|release, creation))
	for range pick(g, 0, 0, 1, 2, 4) {
		g.plan = append(g.plan, instruction|report|pause)
	}
	g.plan = append(g.plan, rest)
}

// planEndings ends a few tasks, each in a converged cluster, so that what follows
// is the restart policy's doing. It may first put a node in an unusual state, and
// change the leader or the tasks in between.
func (g *Generator) planEndings() {
	if len(g.present(spec.KindService)) == 0 {
		return
	}
	if g.oneIn(2) {
		g.plan = []sort{nodeChange}
	}
	for i := range g.between(1, 3) {
		if i > 0 && g.oneIn(2) {
			g.plan = append(g.plan, rest, rollout|leadership)
		}
		g.plan = append(g.plan, rest, report)
	}
	g.plan = append(g.plan, rest)
}

// planRollout replaces the tasks of a converged service, and has things happen
// while that is under way or still watched.
func (g *Generator) planRollout() {
	if len(g.present(spec.KindService)) == 0 {
		return
	}
	g.plan = []sort{rest}
	if g.oneIn(4) {
		g.plan = append(g.plan, instruction)
	}
	g.plan = append(g.plan, pick(g, rollout, rollout, rollout|undo))
	// What a rollout is there to notice is a task that fails after a while.
	if g.has(reports) && g.oneIn(2) {
		g.plan = append(g.plan, pick(g, moment, moment, pause), pick(g, failure, failure, report), rest)
		return
	}
	for range pick(g, 1, 1, 1, 2, 0, 0, 3) {
		if g.oneIn(2) {
			g.plan = append(g.plan, pause)
		}
		g.plan = append(g.plan, pick(g, report, edit, report, report, edit|undo, nodeChange|leadership|instruction, release))
	}
	g.plan = append(g.plan, pick(g, rest, rest, pause))
}

// planRelief frees or changes something while an object waits, which may end the wait.
func (g *Generator) planRelief() {
	if len(model.Waiting(g.view.State())) == 0 {
		return
	}
	// What is in the way mostly belongs to another service than the last one written.
	if names := g.present(spec.KindService); len(names) > 0 {
		g.focus = pick(g, names...)
	}
	g.plan = []sort{pick(g, release, release|edit, release|nodeChange|report)}
	if g.oneIn(4) {
		g.plan = append([]sort{leadership | rest}, g.plan...)
	}
}

// planReturn has a service give something up, and want it back once it may have
// been removed or taken.
func (g *Generator) planReturn() {
	if len(g.present(spec.KindService)) > 0 && g.has(dynamicPorts, namedPorts, hostPorts, networks, secrets, configs, mounts) {
		g.plan = []sort{loss, creation | release, undo}
	}
}

// takeBack edits a service and, once the loops have acted but before any agent
// has, takes the edit back or makes another.
func (g *Generator) takeBack() {
	if !g.hello.Can(spec.Log) {
		return
	}
	from := len(g.steps)
	if g.sometimes(scaling, 2) {
		g.scaleService()
	} else {
		g.updateService()
	}
	if len(g.steps) != from+1 {
		return
	}
	g.steps[from].Race = true
	g.add(scenario.Settle, "", scenario.Rounds.Is(0))
	switch old := g.view.Object(spec.KindService, g.focus).Service; {
	case old == nil || g.oneIn(4):
		g.followWith(edit)
	case g.steps[from].Verb == scenario.ServiceScale:
		g.add(scenario.ServiceScale, g.focus, scenario.Replicas.Is(scenario.Count(max(old.Spec.Replicas, old.Spec.Completions))))
	default:
		g.followWith(undo | edit)
	}
}

// prepareRaces gives a short run a service's whole life to race with.
func (g *Generator) prepareRaces() {
	g.racing = true
	g.traits.add(races, removals)
	g.traits.remove(manySlots, crowdedRange, invalid, unservable, clashes, extremes, reads)
	if g.hello.Covers(slots) && !g.oneIn(4) {
		g.traits.add(replicas, scaling, rollouts)
	}
	if g.has(replicas) && g.hello.Covers(tasks) && g.oneIn(2) {
		g.traits.add(reports, shortHistory)
	}
	if g.hello.Covers(update) && g.oneIn(2) {
		g.traits.add(rolloutSettings)
	}
}

// interrupt lets the loops get to any point of what a write sets off. Then the
// leader changes, or another write lands on the same service.
func (g *Generator) interrupt() {
	if !g.hello.Can(spec.Log) || !g.view.Leading() {
		return
	}
	newLeader := g.has(leaderChanges) && (!g.has(races) || g.oneIn(3))
	if newLeader && g.hello.Can(spec.CommitFailure) && (!g.hello.Can(spec.Stepping) || g.oneIn(4)) && g.oneIn(2) {
		g.deposeAfterCommits()
		return
	}
	if !g.drawWrite() {
		return
	}
	g.steps[len(g.steps)-1].Race = true
	g.letLoopsRun()
	switch {
	case newLeader:
		g.add(scenario.LeaderChange, "")
		g.followWith(creation | edit)
	case g.focus != "" && g.oneIn(3):
		g.add(scenario.ServiceRemove, g.focus)
	default:
		g.followWith(pick(g, edit, edit|release|nodeChange|report))
	}
}

// deposeAfterCommits has a leader lose its quorum: after some commits of a
// write's work the rest fail, and another leader takes over.
func (g *Generator) deposeAfterCommits() {
	if !g.drawWrite() {
		return
	}
	last := len(g.steps) - 1
	write := g.steps[last]
	g.steps = g.steps[:last]
	g.add(scenario.CommitFail, "", scenario.Skip.Is(g.count(1, 6)), scenario.Times.Is(20))
	g.steps = append(g.steps, write)
	g.add(scenario.LeaderStop, "")
	g.add(scenario.Converge, "")
}

// drawWrite reports whether it added steps that end in a write, or in a report.
func (g *Generator) drawWrite() bool {
	from := len(g.steps)
	if len(g.present(spec.KindService)) == 0 {
		g.createService()
	} else {
		g.drawAmong(pick(g, edit, rollout, creation, release|report, write|report))
	}
	return len(g.steps) > from && !g.steps[len(g.steps)-1].Verb.Alone()
}

// race sends the next step before the last has settled.
func (g *Generator) race() {
	last := &g.steps[len(g.steps)-1]
	if op := last.Verb.Op(); !last.Verb.Alone() && op != spec.OpGet && op != spec.OpList && g.sometimes(races, 3) {
		last.Race = true
		g.letLoopsRun()
	}
}

// punctuate follows a move with what a run's traits put between any two.
func (g *Generator) punctuate() {
	if g.racing || g.clients > 1 || !g.view.Leading() || len(g.present(spec.KindService)) == 0 {
		return
	}
	if g.sometimes(elections, 3) {
		if g.hello.Live == nil && !slices.ContainsFunc(g.steps, needsLeader) && g.oneIn(2) {
			// The new leader finds the move's work still to do.
			g.steps = slices.Insert(g.steps, 0, scenario.Step{Verb: scenario.LeaderStop})
			g.add(scenario.LeaderStart, "")
		} else {
			g.add(scenario.LeaderChange, "")
		}
	}
	if last := g.steps[len(g.steps)-1]; g.narrow && g.has(loneChanges) && len(g.plan) == 0 && !last.Race && last.Verb != scenario.Converge {
		g.add(scenario.Converge, "")
	}
}

func needsLeader(step scenario.Step) bool {
	op := step.Verb.Op()
	return op != spec.OpCreate && op != spec.OpUpdate && op != spec.OpRemove
}

// letLoopsRun takes the loops, or the loops and the agents, part of the way.
func (g *Generator) letLoopsRun() {
	switch {
	case g.hello.Can(spec.Stepping) && !g.oneIn(3):
		g.add(scenario.LoopStep, "", scenario.Times.Is(g.count(1, pick(g, 4, 4, 8, 16))), scenario.Choice.Is(g.count(0, 255)))
	case g.oneIn(2):
		g.add(scenario.Settle, "", scenario.Rounds.Is(g.count(0, 2)))
	}
}
