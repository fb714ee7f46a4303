package tasks

import (
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// A scheduler may write its choices in any order, so they are judged at the next
// rest. A rival is another node that could have had the task all along, and that
// has the same values of the labels that the service is spread over.
var spreadRules = []Row[facts]{
	Rule(spec.RuleTasksSpread, chosenNodes, tasksSpread, Past),
	Rule(spec.RuleTasksFailingNode, chosenNodes, tasksFailingNode, Past),
}

// chosenNode is a node that has been given tasks of a service since the last rest.
type chosenNode struct {
	// choice is the last of them.
	*choice
	share
	// mixed says that they asked for different things.
	mixed bool
	// tied counts the tasks with volumes that came to the node after them.
	tied int
	why  *waits.Explainer
}

// chosenNodes leaves out tasks with volumes, whose nodes the volumes decide.
var chosenNodes = At(spec.OnSettled, func(f facts) (chosen []chosenNode) {
	if f.shares.choices == nil || !f.AtRest(&f.Shown) {
		return nil
	}
	type key struct {
		service spec.ServiceID
		node    spec.NodeID
	}
	why, seen := waits.New(&f.Evidence), map[key]int{}
	tied := map[key]int{}
	for c := f.shares.choices; c != nil; c = c.earlier {
		t := c.task
		if i, again := seen[key{t.Service, t.Node}]; again {
			last := chosen[i].task
			chosen[i].mixed = chosen[i].mixed || !SameDemand(last, t)
		} else if len(t.Spec.Mounts) > 0 {
			tied[key{t.Service, t.Node}]++
		} else if f.Services.Has(t.Service) && f.Nodes.Has(t.Node) {
			seen[key{t.Service, t.Node}] = len(chosen)
			chosen = append(chosen, chosenNode{c, f.shares.of(t.Service, t.Node), false, tied[key{t.Service, t.Node}], why})
		}
	}
	return chosen
})

// againstRivals is the worst result for any rival whose share passes a test.
func (f facts) againstRivals(c chosenNode, passes func(share) bool, judge func(*spec.Node, share) Result) Result {
	t, own := c.task, f.Node(c.task.Node)
	sameValue := func(n *spec.Node) func(string) bool {
		return func(key string) bool {
			a, _ := Label(own, key)
			b, _ := Label(n, key)
			return a == b
		}
	}
	needsRoom := Reserves(t.Spec) || len(NamedHostPorts(t)) > 0 || OrEmpty(t.Spec.Placement).MaxPerNode > 0
	results := []Result{Held}
	for n := range f.Nodes.Values {
		s := f.shares.of(t.Service, n.ID)
		switch {
		case n == own || !passes(s) || c.why.MisfitOf(n, t) != (waits.Misfit{}):
		case !lists.Every(OrEmpty(t.Spec.Placement).Spread, sameValue(n)):
		case f.FitChanged(n.ID) || f.FitChanged(own.ID) || needsRoom && f.shares.vacated.Has(n.ID):
			results = append(results, Excused("older-state"))
		default:
			results = append(results, judge(n, s))
		}
	}
	return ForAll(results, func(r Result) Result { return r })
}

// A node that gets a task ends with at most one more of its service than any rival.
func tasksSpread(f facts, c chosenNode) Result {
	t := c.task
	hasFewer := func(rival share) bool { return rival.staying+1 < c.staying }
	return f.againstRivals(c, hasFewer, func(n *spec.Node, rival share) Result {
		switch most := rival.holding + rival.leftAfter(f.Rest.Tick) + f.shares.dropped.Get(t.Service); {
		case most+1 >= c.staying || c.mixed:
			return Excused("older-state")
		case most+1 >= c.staying-c.tied:
			return Excused("tied-to-volume")
		case rival.failedSince(f.Rest.Began - failureWindow - Slack):
			return Excused("rival-fails")
		}
		return Broken("uneven",
			"task %s went to node %s, which now has %d of its service, while node %s has %d and could take it",
			f.TaskName(t), f.Name(NodeRef(t.Node)), c.staying, f.Name(NodeRef(n.ID)), rival.staying).
			About(TaskRef(t.ID), NodeRef(t.Node))
	})
}

// A node on which a service keeps failing gets no task of it while a rival has had no failure.
func tasksFailingNode(f facts, c chosenNode) Result {
	t, known := c.task, max(f.PastOf(c.task.Service).Written, f.Interrupted)
	all := OrEmpty(f.shares.byService.Get(t.Service))
	if !all.failed {
		return None
	}
	counts := func(x failure) bool {
		return x.sure && known < x.tick && x.tick < f.Rest.Tick && c.time-x.time < failureWindow-Slack
	}
	if len(c.failures) < failuresToAvoid || c.time-c.failures[0].time > failureWindow+Slack {
		return Held
	}
	isSound := func(rival share) bool { return !rival.failedSince(f.Rest.Began - failureWindow - Slack) }
	return f.againstRivals(c, isSound, func(n *spec.Node, _ share) Result {
		if !lists.Every(c.failures, counts) || all.isOlder(t) {
			return Excused("count-unsure")
		}
		return Broken("chosen",
			"task %s went to node %s, where its service has failed %d times within %s, while node %s could take it",
			f.TaskName(t), f.Name(NodeRef(t.Node)), failuresToAvoid, failureWindow, f.Name(NodeRef(n.ID))).
			About(TaskRef(t.ID), NodeRef(t.Node))
	})
}
