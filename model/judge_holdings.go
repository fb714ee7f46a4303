package model

import "github.com/swarmspec/swarmspec/spec"

// What each connected node holds once the cluster has settled.

func (j *judge) settleStreams() {
	for node, s := range j.streams.byNode.all {
		if !s.ended && !s.begun {
			j.violate(spec.RuleAssignSequence, "node %s opened a stream, and was sent no complete set", node).about(nodeRef(node))
			j.endStream(node)
		}
	}
	for node := range j.streams.touched.all {
		s := j.stream(node)
		faults := len(j.verdict.Violations)
		if !s.ended {
			j.holdingSettled(node, s)
		}
		s.verified = !s.ended && len(j.verdict.Violations) == faults
	}
	j.streams.touched, j.streams.settled = set[spec.NodeID]{}, j.tick
	if !j.rest.shaken {
		j.streams.letGo = set[string]{}
	}
}

func (j *judge) holdingSettled(node spec.NodeID, s *stream) {
	tasks, files := 0, j.cluster.volumes.len() > 0
	for _, t := range j.cluster.tasksOn(node) {
		if !assigned(t) {
			continue
		}
		ref := taskRef(t.ID)
		files = files || len(t.Spec.Secrets)+len(t.Spec.Configs)+len(t.Spec.Resources) > 0
		held, ok := s.held.lookup(ref)
		if j.broken(spec.RuleAssignTasks, ok) {
			j.violate(spec.RuleAssignTasks, "node %s does not hold its task %s", node, j.cluster.taskName(t)).about(ref, nodeRef(node))
			continue
		}
		if tasks++; !sameTask(held.Task, t) {
			j.violate(spec.RuleAssignTasks, "node %s holds an outdated copy of task %s", node, j.cluster.taskName(t)).about(ref, nodeRef(node))
		}
	}
	if !files && s.held.items.len() == tasks {
		s.neededSince = byRef[tick]{}
		return // It needs nothing but its tasks, and holds nothing else.
	}
	j.volumesHeld(node, s)
	needed := j.needsMet(node, s)
	for ref, a := range s.held.items.all {
		switch {
		case a.Task != nil:
			if t := j.cluster.Task(a.Task.ID); t == nil || !assigned(t) {
				j.violate(spec.RuleAssignTasks, "node %s holds task %s, which is deleted or not assigned",
					node, j.cluster.taskName(a.Task)).about(ref, nodeRef(node))
			}
		case a.Volume != nil:
			if j.cluster.Volume(a.Volume.ID) == nil {
				j.violate(spec.RuleAssignVolumes, "node %s holds a volume that was removed", node).about(ref, nodeRef(node))
			}
		case j.broken(spec.RuleAssignReleased, needed[ref]):
			j.violate(spec.RuleAssignReleased, "node %s holds %s, which nothing there needs",
				node, j.describeHeld(node, ref)).about(ref, nodeRef(node))
		}
	}
}

func (j *judge) volumesHeld(node spec.NodeID, s *stream) {
	for v := range j.cluster.volumes.values {
		ref := volumeRef(v.ID)
		p, there := publicationOn(v, node)
		held, has := s.held.lookup(ref)
		flaw := ""
		switch published := there && p.State == spec.Published; {
		case !there && !has:
			continue
		case published && !has:
			flaw = "is published on node %s, which does not hold it"
		case published && !sameVolumeAssignment(held.Volume, volumeAssignment(v, p)):
			flaw = "differs from what node %s holds of it"
		case !published && has:
			flaw = "is not published on node %s, which holds it"
		case p.State == spec.PendingNodeUnpublish && !s.removed.has(v.ID):
			flaw = "waits for node %s to unpublish it, which was not asked to"
		}
		if j.broken(spec.RuleAssignVolumes, flaw == "") {
			j.violate(spec.RuleAssignVolumes, "volume %s "+flaw, v.Spec.Name, node).about(ref, nodeRef(node))
		}
	}
}

// askedSince is a time before which the system cannot have asked a driver for
// a secret that the node now needs.
func (j *judge) askedSince(s *stream, ref spec.Ref) tick {
	if since, ok := s.neededSince.lookup(ref); ok {
		return since
	}
	return max(s.opened, j.streams.settled)
}

// owed says whether a need must be met. What was deleted, or what its driver
// would not give, may be held or absent.
func (j *judge) owed(s *stream, n need) bool {
	if n.optional || !j.cluster.exists(n.ref) {
		return false
	}
	name := j.cluster.driverOf(n.ref)
	return name == "" || !j.streams.drivers.get(name).was(withholds, j.askedSince(s, n.ref))
}

// needsMet judges what a node needs, and returns the IDs that it may hold it under.
func (j *judge) needsMet(node spec.NodeID, s *stream) map[spec.Ref]bool {
	needed := map[spec.Ref]bool{}
	var since byRef[tick]
	for _, n := range j.cluster.needs(node) {
		name := j.cluster.driverOf(n.ref)
		if needed[n.ref] && name == "" && j.cluster.exists(n.ref) {
			continue // One copy serves all.
		}
		needed[n.ref] = true
		own, hasOwn := spec.Assignment{}, false
		if n.ref.Kind == spec.KindSecret && (name != "" || !j.cluster.exists(n.ref)) {
			needed[n.ownCopy()] = true
			own, hasOwn = s.held.lookup(n.ownCopy())
		}
		if j.owed(s, n) && j.broken(spec.RuleAssignNeeded, hasOwn || s.held.has(n.ref)) {
			j.violate(spec.RuleAssignNeeded, "node %s does not hold %s, which %s needs",
				node, j.cluster.describe(n.ref), j.cluster.describe(n.user)).about(n.ref, n.user)
		}
		if name == "" {
			continue
		}
		asked := j.askedSince(s, n.ref)
		since = since.with(n.ref, asked)
		if d := j.streams.drivers.get(name); !n.optional && d.was(copiesPerTask, asked) {
			shared := s.held.has(n.ref) && !d.was(shares, asked) && !j.cluster.volumeNames(node, n.ref)
			if j.broken(spec.RuleAssignPerTask, !shared && (!hasOwn || own.Secret.Internal)) {
				j.violate(spec.RuleAssignPerTask, "%s is not to be reused, and %s has no internal copy of its own on node %s",
					j.cluster.describe(n.ref), j.cluster.describe(n.user), node).about(n.ref, n.user)
			}
		}
	}
	s.neededSince = since
	return needed
}
