package model

import "github.com/swarmspec/swarmspec/spec"

func (j *judge) message(m *spec.Message) {
	for _, a := range m.Assignments {
		if !a.Removed {
			j.private(m.Node, a)
		}
	}
	// The last words of a stream may come after the tester has dropped it.
	if s := j.streams.byNode.get(m.Node); s == nil || s.id != m.Stream || s.ended {
		return
	}
	s := j.stream(m.Node)
	if m.Type == spec.Closed {
		s.ended = true
		return
	}
	if flaw := sequenceFlaw(s, m); j.broken(spec.RuleAssignSequence, flaw == "") {
		j.violate(spec.RuleAssignSequence, "node %s was sent %s", m.Node, flaw).about(nodeRef(m.Node))
	}
	inherited, before := s.held, s.held
	if !s.begun || m.Type == spec.Complete {
		before = Holding{}
	}
	s.held = before.Apply(m.Assignments)
	if !s.begun && s.verified && !j.streams.touched.has(m.Node) {
		j.resynced(m.Node, inherited, s.held)
	}
	s.begun, s.resultsIn, s.verified = true, m.ResultsIn, false
	for _, a := range m.Assignments {
		j.assignment(m.Node, s, before, a)
	}
	j.touch(m.Node)
}

func sequenceFlaw(s *stream, m *spec.Message) string {
	_, twice := repeated(m.Assignments, spec.Assignment.Ref)
	switch {
	case !s.begun && m.Type != spec.Complete:
		return "changes before any complete set"
	case s.begun && m.Type != spec.Incremental:
		return "a second complete set on one stream"
	case s.begun && m.AppliesTo != s.resultsIn:
		return "changes that do not apply to the result of the message before"
	case twice:
		return "two changes to one object in one message"
	}
	return ""
}

func (j *judge) private(node spec.NodeID, a spec.Assignment) {
	ref := a.Ref()
	allowed := true
	switch {
	case a.Task != nil:
		allowed = a.Task.Node == node && either(j.cluster.Task(a.Task.ID), a.Task).Node == node
	case a.Volume == nil:
		_, allowed = j.original(node, ref)
	}
	if j.broken(spec.RuleAssignPrivate, allowed) {
		j.violate(spec.RuleAssignPrivate, "node %s was sent %s, which is none of its business", node, j.describeHeld(node, ref)).about(ref, nodeRef(node))
	}
}

// describeHeld also knows a task's own copy of a secret.
func (j *judge) describeHeld(node spec.NodeID, ref spec.Ref) string {
	if original, ok := j.original(node, ref); ok && original != ref {
		return "a task's copy of " + j.cluster.describe(original)
	}
	return j.cluster.describe(ref)
}

// assignment judges one change of a message that the stream has taken in.
func (j *judge) assignment(node spec.NodeID, s *stream, before Holding, a spec.Assignment) {
	ref := a.Ref()
	held, had := before.lookup(ref)
	switch {
	case a.Volume != nil:
		s.removed = s.removed.withIf(a.Removed, a.Volume.ID, struct{}{})
	case a.Removed:
		if j.broken(spec.RuleAssignMinimal, had) {
			j.violate(spec.RuleAssignMinimal, "node %s was told to remove %s, which it does not hold", node, j.describeHeld(node, ref)).about(ref, nodeRef(node))
		}
	case a.Task == nil:
		if j.broken(spec.RuleAssignMinimal, !had || !sameAssignment(held, a)) {
			j.violate(spec.RuleAssignMinimal, "node %s was sent %s again, unchanged", node, j.describeHeld(node, ref)).about(ref, nodeRef(node))
		}
		j.content(node, a)
	}
	if a.Removed || had {
		return
	}
	// If the store has moved on, the system may know that the need is over.
	var needs []need
	if stored, _ := j.cluster.Get(ref); stored.Task != nil {
		needs = taskNeeds(stored.Task)
	} else if stored.Volume != nil {
		needs = j.cluster.volumeNeeds(stored.Volume, node)
	}
	for _, n := range needs {
		if j.owed(s, n) && j.broken(spec.RuleAssignNeeded, s.held.has(n.ref) || s.held.has(n.ownCopy())) {
			j.violate(spec.RuleAssignNeeded, "node %s was sent %s without %s", node, j.cluster.describe(ref), j.cluster.describe(n.ref)).about(ref, n.ref)
		}
	}
}

// content judges the data of a secret or config that a node is sent.
func (j *judge) content(node spec.NodeID, a spec.Assignment) {
	ref, _ := j.original(node, a.Ref())
	stored, _ := j.cluster.Get(ref)
	var right bool
	rule := spec.RuleAssignNeeded
	switch {
	case stored.Config != nil:
		right = a.Config.Spec.Data.Equal(stored.Config.Spec.Data)
	case stored.Secret == nil:
		return
	case stored.Secret.Spec.Driver != "":
		rule, right = spec.RuleAssignDriver, j.streams.drivers.get(stored.Secret.Spec.Driver).given.has(a.Secret.Spec.Data.Digest)
	default:
		value, known := j.streams.values.lookup(stored.Secret.ID)
		right = !known || a.Secret.Spec.Data.Equal(value)
	}
	if j.broken(rule, right) {
		j.violate(rule, "node %s was sent %s with a value that it must not have", node, j.cluster.describe(ref)).about(ref, nodeRef(node))
	}
}

// resynced compares a fresh stream's complete set with what the old one added
// up to, when nothing has changed in between.
func (j *judge) resynced(node spec.NodeID, old, fresh Holding) {
	j.exercise(spec.RuleAssignResync)
	for _, a := range Diff(old, fresh) {
		ref := a.Ref()
		if a.Secret != nil || a.Config != nil {
			if !j.cluster.exists(ref) || j.cluster.driverOf(ref) != "" {
				continue // It may be held or absent.
			}
		}
		j.violate(spec.RuleAssignResync, "a fresh stream of node %s differs from the old one in %s", node, j.cluster.describe(ref)).about(ref, nodeRef(node))
	}
}
