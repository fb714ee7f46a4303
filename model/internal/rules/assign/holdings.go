package assign

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Once the cluster has settled, a connected node holds its [plans.Assignments].
var holdingRules = []Row[facts]{
	Rule(spec.RuleAssignTasks, dueTasks, nodeHoldsItsTask, Past),
	Rule(spec.RuleAssignTasks, heldOthers, nodeHoldsNoOtherTask, Past),
	Rule(spec.RuleAssignNeeded, dueNeeds, nodeHoldsWhatIsNeeded, Past),
	Rule(spec.RuleAssignReleased, heldOthers, assignReleased, Past),
	Rule(spec.RuleAssignPerTask, dueNeeds, assignPerTask, Past),
	Rule(spec.RuleAssignVolumes, allVolumes, nodeHoldsPublishedVolume, Past),
	Rule(spec.RuleAssignVolumes, heldOthers, nodeHoldsNoRemovedVolume, Past),
	Rule(spec.RuleAssignVolumes, volumeChanges, publicationMovesOnAgentsWord, Past),
}

// Each of these is listed for a node if something about it has changed there.
var (
	dueTasks = onEachNode(func(_ facts, h *holding) []dueTask { return h.tasks })
	// dueNeeds are the uses of a secret or config by those tasks, and by volumes.
	dueNeeds = onEachNode(func(_ facts, h *holding) []plans.Need { return h.needs })
	// heldOthers is all that the node holds besides the tasks that are due.
	heldOthers = onEachNode(func(_ facts, h *holding) []spec.Assignment { return h.others })
	allVolumes = onEachNode(func(f facts, _ *holding) []*spec.Volume { return slices.Collect(f.Volumes.Values) })
)

// onNode is one such thing, with the node's holding.
type onNode[T any] struct {
	*holding
	it T
}

// dueTask has the node's copy, if it holds one.
type dueTask struct{ stored, copied *spec.Task }

func nodeHoldsItsTask(f facts, c onNode[dueTask]) Result {
	switch t := c.it.stored; {
	case c.it.copied == nil:
		return Broken("missing", "node %s does not hold its task %s", c.node, f.TaskName(t)).About(TaskRef(t.ID), NodeRef(c.node))
	case !store.SameTask(c.it.copied, t):
		return Broken("outdated", "node %s holds an outdated copy of task %s", c.node, f.TaskName(t)).
			About(TaskRef(t.ID), NodeRef(c.node))
	}
	return Held
}

// Another node's task is left to assign.private.
func nodeHoldsNoOtherTask(f facts, c onNode[spec.Assignment]) Result {
	t := c.it.Task
	if t == nil {
		return None
	}
	if stored := f.Task(t.ID); stored != nil && Assigned(stored) {
		return None
	}
	return Broken("surplus", "node %s holds task %s, which is deleted or not assigned", c.node, f.TaskName(t)).
		About(c.it.Ref(), NodeRef(c.node))
}

func nodeHoldsWhatIsNeeded(f facts, c onNode[plans.Need]) Result {
	n := c.it
	if r, decided := f.needIsMet(c.stream, n); decided {
		return r
	}
	return Broken("not-held", "node %s does not hold %s, which %s needs", c.node, f.Describe(n.Ref), f.Describe(n.User)).
		About(n.Ref, n.User)
}

// A node holds no secret or config that nothing there needs.
func assignReleased(f facts, c onNode[spec.Assignment]) Result {
	switch ref := c.it.Ref(); {
	case c.it.Task != nil || c.it.Volume != nil:
		return None
	case c.needed[ref]:
		return Held
	default:
		return Broken("not-released", "node %s holds %s, which nothing there needs", c.node, f.describeHeld(c.node, ref)).
			About(ref, NodeRef(c.node))
	}
}

// A secret that its driver says not to reuse reaches each task as its own copy.
func assignPerTask(f facts, c onNode[plans.Need]) Result {
	n, name := c.it, plans.DriverOf(f.Store, c.it.Ref)
	d, since := f.drivers.byName.Get(name), f.streams.askedSince(c.stream, n.Ref)
	if n.Optional || !d.answered(copiesPerTask, since) {
		return None
	}
	switch own, hasOwn := c.stream.held.Lookup(n.OwnCopy()); {
	case hasOwn && !own.Secret.Internal:
	case !c.stream.held.Has(n.Ref):
		return Held
	case d.answered(shares, since):
		return Excused("driver-changed")
	case slices.ContainsFunc(c.needs, func(o plans.Need) bool { return o.Optional && o.Ref == n.Ref }):
		return Excused("volume-needs-it")
	}
	return Broken("no-own-copy", "%s is not to be reused, and %s has no internal copy of its own on node %s",
		f.Describe(n.Ref), f.Describe(n.User), c.node).
		About(n.Ref, n.User)
}

// A node holds a volume exactly while it is published there, and is told when
// it is to unpublish one.
func nodeHoldsPublishedVolume(_ facts, c onNode[*spec.Volume]) Result {
	var flaw string
	v := c.it
	p, there := PublicationOn(v, c.node)
	copied, has := c.stream.held.Lookup(VolumeRef(v.ID))
	switch want := plans.DueVolume(v, c.node); {
	case !there && !has:
		return None
	case want != nil && !has:
		flaw = "is published on node %s, which does not hold it"
	case want != nil && !plans.SameVolumeAssignment(copied.Volume, want):
		flaw = "differs from what node %s holds of it"
	case want == nil && has:
		flaw = "is not published on node %s, which holds it"
	case p.State == spec.PendingNodeUnpublish && !c.stream.removed.Has(v.ID):
		flaw = "waits for node %s to unpublish it, which was not asked to"
	default:
		return Held
	}
	return Broken("wrong-holding", "volume %s "+flaw, v.Spec.Name, c.node).About(VolumeRef(v.ID), NodeRef(c.node))
}

func nodeHoldsNoRemovedVolume(f facts, c onNode[spec.Assignment]) Result {
	if v := c.it.Volume; v == nil || f.Volume(v.ID) != nil {
		return None
	}
	return Broken("removed-volume", "node %s holds a volume that was removed", c.node).About(c.it.Ref(), NodeRef(c.node))
}

// Unless the volume controller is writing, a publication takes only one step:
// on an agent's word that it has unpublished a volume that it was asked to. A
// system whose tasks mount volumes also begins withdrawals: see mounts.published.
func publicationMovesOnAgentsWord(f facts, v evidence.VolumeChange) Result {
	if v.Old == nil || v.New == nil || f.InFlight(spec.OpPublish, spec.ID(v.New.ID)) {
		return None
	}
	return ForAll(v.Old.Publications, func(p spec.Publication) Result {
		q, stays := PublicationOn(v.New, p.Node)
		confirmed := p.State == spec.PendingNodeUnpublish && q.State == spec.PendingUnpublish &&
			f.streams.letGo.Get(p.Node).Has(v.New.ID)
		withdrawn := p.State <= spec.Published && q.State == spec.PendingNodeUnpublish && f.Hello.Covers(spec.AreaMounts)
		if stays && (q.State == p.State || confirmed || withdrawn) {
			return Held
		}
		return Broken("unasked-step", "volume %s went from %s to %s on node %s", v.New.Spec.Name, p.State, q.State, p.Node).
			About(VolumeRef(v.New.ID))
	})
}

// onEachNode makes a kind of case from what a function lists for one node.
func onEachNode[T any](list func(facts, *holding) []T) Cases[facts, onNode[T]] {
	return At(spec.OnSettled, func(f facts) (all []onNode[T]) {
		for _, h := range f.holdings {
			some := list(f, h)
			all = slices.Grow(all, len(some))
			for _, it := range some {
				all = append(all, onNode[T]{h, it})
			}
		}
		return all
	})
}
