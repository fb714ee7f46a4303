package mounts

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// A task uses its volumes from being assigned until it has ended. The control
// plane asks for a publication, and begins its withdrawal; the volume controller
// and the agent do the rest.
var mountRules = []Row[facts]{
	Rule(spec.RuleMountsChosen, assignedTasks, mountsChosen, Past),
	Rule(spec.RuleMountsAccess, placedTasks, mountsAccess, tasksAndVolumes),
	Rule(spec.RuleMountsProgress, liveTasks, mountsProgress, tasksAndVolumes),
	Rule(spec.RuleMountsPublished, sentTasks, volumesArePublished, Past),
	Rule(spec.RuleMountsPublished, withdrawals, withdrawnVolumeIsUnused, Past),
	Rule(spec.RuleMountsPublished, liveTasks, volumesStayPublished, tasksAndVolumes),
	Rule(spec.RuleMountsWithdrawn, publications, mountsWithdrawn, Past),
	Rule(spec.RuleMountsDrained, liveTasks, mountsDrained, tasksAndVolumes),
}

const tasksAndVolumes = TasksAndNodes | evidence.Volumes

var (
	// sentTasks are those with volumes that a message brings, as the store has them.
	sentTasks = At(spec.OnMessage, func(f facts) (tasks []*spec.Task) {
		for _, a := range f.Message.Assignments {
			if a.Task != nil && !a.Removed && len(a.Task.Volumes) > 0 && f.Tasks.Has(a.Task.ID) {
				tasks = append(tasks, f.Task(a.Task.ID))
			}
		}
		return tasks
	})
	// withdrawals are the publications that a commit of the log begins to end.
	withdrawals = At(spec.OnCommit, func(f facts) (list []publication) {
		for _, v := range f.Commit.Volumes {
			for _, p := range OrEmpty(v.Old).Publications {
				if f.Commit.Source == evidence.Logged && v.New != nil && p.State <= spec.Published && !StandsOn(v.New, p.Node) {
					list = append(list, publication{v.New, p.Node})
				}
			}
		}
		return list
	})
	// publications are those that the controller has confirmed.
	publications = At(spec.OnConverged, func(f facts) (list []publication) {
		for v := range f.Volumes.Values {
			for _, p := range v.Publications {
				if p.State == spec.Published {
					list = append(list, publication{v, p.Node})
				}
			}
		}
		return list
	})
)

type publication struct {
	volume *spec.Volume
	node   spec.NodeID
}

func (f facts) userOn(p publication) *spec.Task {
	return lists.First(f.TasksUsing(p.volume.ID), func(t *spec.Task) bool { return t.Node == p.node })
}

func (f facts) misuses(t *spec.Task, v *spec.Volume, flaw string) Result {
	return Broken("misused", "task %s on node %s has volume %s, which %s",
		f.TaskName(t), f.Name(NodeRef(t.Node)), v.Spec.Name, flaw).
		About(TaskRef(t.ID), VolumeRef(v.ID))
}

// A task is assigned with a volume for each mount: one that the mount names, and
// that is on offer to the node.
func mountsChosen(f facts, t *spec.Task) Result {
	return ForAll(t.Spec.Mounts, func(m spec.Mount) Result {
		i := slices.IndexFunc(t.Volumes, func(use spec.VolumeUse) bool {
			return use.Source == m.Source && use.Target == m.Target
		})
		if i < 0 {
			return Broken("no-volume", "task %s was assigned with no volume for its mount of %s", f.TaskName(t), m.Source).
				About(TaskRef(t.ID))
		}
		v, n := f.Volume(t.Volumes[i].Volume), f.Node(t.Node)
		switch {
		case n == nil:
			return None
		case v != nil && !AnswersTo(v, m.Source):
			return f.misuses(t, v, "is not "+m.Source)
		case v != nil && OfferFlaw(v, n) == "":
			return Held
		case f.VolumeWas(t.Volumes[i].Volume, spec.Active):
			return Excused("volume-changed")
		case v == nil:
			return Broken("volume-gone", "task %s was assigned with a volume for %s that does not exist",
				f.TaskName(t), m.Source).About(TaskRef(t.ID))
		case f.NodeWas(n.ID, func(was *spec.Node) bool { return OfferFlaw(v, was) == "" }):
			return Excused("node-changed")
		}
		return f.misuses(t, v, OfferFlaw(v, n))
	})
}

// A volume has no more users than its access mode allows.
func mountsAccess(f facts, t *spec.Task) Result {
	other := func(o *spec.Task) bool { return o.ID != t.ID }
	reachable := func(o *spec.Task) bool {
		n := f.Node(o.Node)
		return other(o) && n != nil && !Away(n) && !f.NodeWas(n.ID, Away)
	}
	return ForAll(t.Volumes, func(use spec.VolumeUse) Result {
		v := f.Volume(use.Volume)
		if v == nil {
			return None
		}
		flawAmong := func(counts func(*spec.Task) bool) string {
			return AccessFlaw(v.Spec.Access, UserOf(t, use), UsersOf(f.Store, v.ID, counts))
		}
		switch {
		case v.Spec.Access == spec.MultiNodeWriter, flawAmong(other) == "":
			return Held
		case flawAmong(reachable) == "":
			return Excused("node-away")
		}
		return f.misuses(t, v, flawAmong(reachable))
	})
}

// In the end a task with mounts is assigned, unless no node can serve them all.
func mountsProgress(f facts, t lifecycle.LiveTask) Result {
	if ProgressRule(f.Hello, t.Spec) != spec.RuleMountsProgress {
		return None
	}
	return IsPlacedIfItFits(f.Facts, t)
}

// When a node is sent a task, each of its volumes has a publication there. One
// that is being withdrawn must be made anew, which volumesStayPublished requires.
func volumesArePublished(f facts, t *spec.Task) Result {
	return ForAll(t.Volumes, func(use spec.VolumeUse) Result {
		switch v := f.Volume(use.Volume); {
		case v == nil || !Staying(t):
			return None
		case ListedOn(v, t.Node):
			return Held
		case f.overruled.Has(v.ID), f.InFlight(spec.OpPublish, spec.ID(v.ID)):
			return Excused("controller-overruled")
		default:
			return f.misuses(t, v, "is not published there")
		}
	})
}

// The control plane withdraws no volume from under a task.
func withdrawnVolumeIsUnused(f facts, p publication) Result {
	switch t := f.userOn(p); {
	case t == nil:
		return Held
	case f.Node(p.node) == nil, f.Stranded(t):
		return Excused("node-away")
	case f.InFlight(spec.OpPublish, spec.ID(p.volume.ID)):
		return Excused("controller-writes")
	default:
		return f.misuses(t, p.volume, "is being withdrawn from there")
	}
}

// In the end each volume of a task has a publication on its node.
func volumesStayPublished(f facts, t lifecycle.LiveTask) Result {
	return volumesArePublished(f, t.Task)
}

// In the end a volume is published only where a task uses it.
func mountsWithdrawn(f facts, p publication) Result {
	switch {
	case f.userOn(p) != nil:
		return Held
	case !f.used.Get(p.volume.ID).Has(p.node):
		return Excused("never-used")
	}
	return Broken("still-published", "volume %s is still published on node %s, where no task uses it any more",
		p.volume.Spec.Name, f.Name(NodeRef(p.node))).
		About(VolumeRef(p.volume.ID))
}

// In the end no live task uses a drained volume.
func mountsDrained(f facts, t lifecycle.LiveTask) Result {
	return ForAll(t.Volumes, func(use spec.VolumeUse) Result {
		switch v := f.Volume(use.Volume); {
		case v == nil:
			return None
		case v.Spec.Availability != spec.Drain:
			return Held
		default:
			return f.misuses(t.Task, v, "is drained")
		}
	})
}
