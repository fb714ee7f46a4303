package generate

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// move is one thing that a run can do next.
type move struct {
	name   string
	traits anyOf
	sort   sort
	weight int
	draw   func(*Generator)
}

// sort is a set of moves that a plan may call for.
type sort uint32

const (
	// These are writes. An edit changes a service's spec, and a release frees
	// what an object holds.
	creation sort = 1 << iota
	edit
	nodeChange
	release
	// rollout replaces a service's tasks, loss takes something from its spec, undo
	// goes back to an earlier spec, and again repeats a step.
	rollout
	loss
	undo
	again
	// instruction changes how agents behave, and report is what one says of a task.
	// A failure is the end of the task that was made last.
	instruction
	report
	failure
	leadership
	// A moment ends before any timer does, a pause near one, and a rest after all.
	moment
	pause
	rest
	// sequence is a move made of others.
	sequence
	other

	write   = creation | edit | nodeChange | release
	anySort = ^sort(0)
)

// moves is filled in by init, since a sequence draws from it.
var moves []move

func init() {
	moves = []move{
		{"create a service", always, creation, 14, (*Generator).createService},
		{"update a service", always, edit, 22, (*Generator).updateService},
		{"scale a service", anyOf{scaling}, edit | release, 12, (*Generator).scaleService},
		{"replace a service's tasks", anyOf{rollouts, jobs}, edit | rollout, 6, (*Generator).replaceTasks},
		{"change how a service updates", anyOf{rolloutSettings}, edit, 3, (*Generator).changeRollout},
		{"change a service's ports", ports, edit, 8, (*Generator).changePorts},
		{"change a service's placement", anyOf{placed}, edit | rollout, 8, (*Generator).changePlacement},
		{"have a service give something up", anyOf{dynamicPorts, namedPorts, hostPorts, networks, secrets, configs, mounts}, edit | release | loss, 5, (*Generator).giveUp},
		{"roll a service back", anyOf{rollbacks}, edit | undo, 5, (*Generator).rollBackService},
		{"remove a service", anyOf{removals}, release, 4, (*Generator).removeService},
		{"tear a stack down", anyOf{removals}, release, 4, (*Generator).tearDown},

		{"create a network", anyOf{networks}, creation, 6, (*Generator).createNetwork},
		{"remove a network", anyOf{networks}, release, 2, (*Generator).removeNetwork},
		{"replace the ingress network", anyOf{ingressChurn}, release, 4, (*Generator).replaceIngress},
		{"run a container", anyOf{containers}, creation, 9, (*Generator).runContainer},
		{"remove a container", anyOf{containers}, release, 4, (*Generator).removeContainer},
		{"change the cluster's settings", anyOf{settingChanges}, other, 6, (*Generator).changeSettings},

		{"join a node", anyOf{nodeLoss, fewNodes, manySlots, placed, globals}, nodeChange, 3, (*Generator).joinNode},
		{"lose a node", anyOf{nodeLoss}, nodeChange, 6, (*Generator).loseNode},
		{"drain or pause a node", anyOf{drains}, nodeChange, 6, (*Generator).updateNode},
		{"relabel a node", anyOf{constraints, preferences}, nodeChange, 9, (*Generator).relabelNode},
		{"rebuild a node", anyOf{placed}, nodeChange, 3, (*Generator).rebuildNode},
		{"change who manages", anyOf{managers}, nodeChange, 4, (*Generator).changeManagers},
		{"slow agents down", anyOf{slowAgents}, instruction, 6, (*Generator).slowAgents},
		{"make agents fail", anyOf{badImages}, instruction, 1, (*Generator).failingAgents},
		{"report on a task", anyOf{reports}, report, 10, (*Generator).reportTask},
		{"end the newest task", anyOf{reports}, report | failure, 3, (*Generator).endNewestTask},

		{"create a secret", anyOf{secrets}, creation, 4, (*Generator).createSecret},
		{"remove a secret", anyOf{secrets}, release, 2, removal(scenario.SecretRemove)},
		{"create a config", anyOf{configs}, creation, 3, (*Generator).createConfig},
		{"remove a config", anyOf{configs}, release, 2, removal(scenario.ConfigRemove)},
		{"change a secret driver", anyOf{drivers}, other, 3, (*Generator).changeDriver},
		{"create a volume", anyOf{volumes, mounts}, creation, 3, (*Generator).createVolume},
		{"move a volume", anyOf{volumes}, other, 18, (*Generator).moveVolume},
		{"update a volume", anyOf{mounts}, nodeChange, 6, (*Generator).updateVolume},
		{"remove a volume", anyOf{volumes, mounts}, release, 2, (*Generator).removeVolume},
		{"drop a stream", anyOf{streamLoss}, other, 5, (*Generator).dropStream},

		{"repeat a step", anyOf{repeats, restartPolicies}, again, 6, (*Generator).repeat},
		{"read", anyOf{reads}, other, 5, (*Generator).read},
		{"list with a filter", anyOf{filters}, other, 8, (*Generator).listFiltered},
		{"change the leader", anyOf{leaderChanges}, leadership, 6, (*Generator).changeLeader},
		{"fail commits", anyOf{failedCommits}, other, 6, (*Generator).failCommits},
		{"wait", anyOf{waits}, pause, 6, (*Generator).wait},
		{"wait a moment", anyOf{waits}, moment | pause, 1, (*Generator).waitAMoment},
		{"converge", always, rest, 2, (*Generator).converge},

		{"change one thing", anyOf{loneChanges}, sequence, 12, (*Generator).planLoneChange},
		{"disturb a rollout", anyOf{rollouts}, sequence, 40, (*Generator).planRollout},
		{"disturb a move or a rerun", anyOf{placed, jobs}, sequence, 12, (*Generator).planRollout},
		{"end tasks one by one", anyOf{reports}, sequence, 6, (*Generator).planEndings},
		{"end a wait", always, sequence, 12, (*Generator).planRelief},
		{"go back to what is gone", anyOf{rollbacks}, sequence, 10, (*Generator).planReturn},
		{"take an edit back", anyOf{slowAgents, races}, sequence, 10, (*Generator).takeBack},
		{"interrupt a write", anyOf{races, leaderChanges}, sequence, 14, (*Generator).interrupt},
		{"try an endless timer", anyOf{extremes}, sequence, 6, (*Generator).endlessTimer},
	}
}

// repeat takes the last step that did something once more, or a few times with
// pauses between, which is how limits are reached and histories fill up.
func (g *Generator) repeat() {
	if g.last.Verb == "" || g.last.Name == crowd || g.shared != nil {
		return
	}
	times := 1
	if g.last.Verb == scenario.TaskReport || scenario.Force.In(g.last.Args) {
		times = g.between(1, 3)
	}
	for range times {
		if times > 1 && !g.oneIn(4) {
			g.add(scenario.Converge, "")
		}
		g.steps = append(g.steps, g.last)
	}
}

// followWith has the next moves be of some sorts, unless there is a plan already.
func (g *Generator) followWith(next ...sort) {
	if len(g.plan) == 0 && g.shared == nil {
		g.plan = next
	}
}

func (g *Generator) changeLeader() {
	switch {
	case len(g.present(spec.KindService)) == 0 && !g.oneIn(4):
	case g.view.Leading() && g.oneIn(3):
		g.add(scenario.LeaderStop, "")
		g.followWith(write)
	default:
		// What a new leader has forgotten shows when it next has to choose.
		g.add(scenario.LeaderChange, "")
		g.followWith(creation | edit | report)
	}
}

// failCommits arms failures, mostly for the loops that the next write sets off.
func (g *Generator) failCommits() {
	var args scenario.Args
	if skip := pick[scenario.Count](g, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7); skip > 0 {
		args = append(args, scenario.Skip.Is(skip))
	}
	if g.oneIn(4) {
		args = append(args, scenario.Times.Is(g.count(2, 4)))
	}
	g.add(scenario.CommitFail, "", args...)
	g.followWith(write | report)
}

func (g *Generator) converge() {
	switch {
	case g.view.Converged():
	case g.has(dynamicPorts, namedPorts, hostPorts, networks) && g.oneIn(6):
		g.add(scenario.Probe, "")
	default:
		g.add(scenario.Converge, "")
	}
}
