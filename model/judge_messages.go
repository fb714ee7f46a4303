package model

import "github.com/swarmspec/swarmspec/spec"

// streams is what the model knows of the nodes' assignment streams.
type streams struct {
	// byNode has each node's latest stream, even if it has ended.
	byNode table[spec.NodeID, *stream]
	// touched has the nodes for which anything changed since settled.
	touched set[spec.NodeID]
	settled tick
	// entitled has, for each node, whatever something there has ever needed.
	entitled table[spec.NodeID, byRef[struct{}]]
	// values has the data that each secret was created with.
	values  table[spec.SecretID, spec.Payload]
	drivers table[string, driver]
	// letGo has the volumes that agents have said they unpublished.
	letGo set[string]
}

type stream struct {
	id           spec.RequestID
	opened       tick
	begun, ended bool
	resultsIn    string
	held         Holding
	// removed has the volumes whose last mention was a removal.
	removed set[spec.VolumeID]
	// neededSince has, for each driver secret in use at the last settle, a
	// time before which the driver cannot have been asked for it.
	neededSince byRef[tick]
	// verified says that held was up to date at the last settle. A new stream
	// inherits it, with the old one's holding, until its complete message.
	verified bool
}

func letGoKey(node spec.NodeID, volume spec.VolumeID) string {
	return string(node) + "/" + string(volume)
}

// stream returns a node's stream for writing, or nil.
func (j *judge) stream(node spec.NodeID) *stream {
	old := j.streams.byNode.get(node)
	if old == nil {
		return nil
	}
	s := *old
	j.streams.byNode = j.streams.byNode.with(node, &s)
	return &s
}

func (j *judge) touch(node spec.NodeID) {
	if j.streams.byNode.has(node) {
		j.streams.touched = j.streams.touched.including(node)
	}
}

func (j *judge) openStream(req *spec.Request) {
	old := orEmpty(j.streams.byNode.get(req.Node))
	s := stream{id: req.ID, opened: j.tick, held: old.held, verified: old.verified && !j.streams.touched.has(req.Node)}
	j.streams.byNode = j.streams.byNode.with(req.Node, &s)
}

func (j *judge) refuseStream(req *spec.Request) {
	if s := j.streams.byNode.get(req.Node); s != nil && s.id == req.ID {
		j.endStream(req.Node)
	}
}

func (j *judge) endStream(node spec.NodeID) {
	if s := j.stream(node); s != nil {
		s.ended = true
	}
}

func (j *judge) endStreams() {
	for node := range j.streams.byNode.all {
		j.endStream(node)
	}
}

// assignmentsTouched notes which nodes an edit concerns.
func (j *judge) assignmentsTouched(e edit) {
	switch e.ref.Kind {
	case spec.KindTask:
		t := either(e.new.Task, e.old.Task)
		if !assigned(t) {
			return
		}
		j.touch(t.Node)
		if e.created() || !assigned(e.old.Task) {
			j.entitle(t.Node, taskNeeds(t))
		}
	case spec.KindSecret, spec.KindConfig, spec.KindVolume:
		for node := range j.streams.byNode.all {
			j.touch(node)
		}
		if e.deleted() && e.old.Secret != nil {
			j.streams.values = j.streams.values.without(e.old.Secret.ID)
		}
		if v := e.new.Volume; v != nil {
			for _, p := range v.Publications {
				j.entitle(p.Node, j.cluster.volumeNeeds(v, p.Node))
			}
			j.publicationsMoved(e.old.Volume, v)
		}
	default:
	}
}

func (j *judge) entitle(node spec.NodeID, needs []need) {
	if len(needs) == 0 {
		return
	}
	entitled := j.streams.entitled.get(node)
	for _, n := range needs {
		entitled = entitled.including(n.ref)
	}
	j.streams.entitled = j.streams.entitled.with(node, entitled)
}

// original finds the secret or config that a node is entitled to under an ID,
// which may be that of a task's own copy.
func (j *judge) original(node spec.NodeID, ref spec.Ref) (spec.Ref, bool) {
	entitled := j.streams.entitled.get(node)
	if entitled.has(ref) {
		return ref, true
	}
	for i := range len(ref.ID) {
		if ref.Kind != spec.KindSecret || ref.ID[i] != '.' {
			continue
		}
		secret, user := secretRef(spec.SecretID(ref.ID[:i])), j.cluster.Task(spec.TaskID(ref.ID[i+1:]))
		if entitled.has(secret) && (user == nil || user.Node == node) {
			return secret, true
		}
	}
	return spec.Ref{}, false
}

// publicationsMoved allows the system one step of its own: to take an agent's
// word that it has unpublished a volume that it was asked to.
func (j *judge) publicationsMoved(old, new *spec.Volume) {
	controller := first(j.calls.pending.values, func(c *call) bool { return c.Op == spec.OpPublish && c.Object == spec.ID(new.ID) })
	if old == nil || controller != nil {
		return
	}
	for _, p := range old.Publications {
		q, ok := publicationOn(new, p.Node)
		confirmed := p.State == spec.PendingNodeUnpublish && q.State == spec.PendingUnpublish && j.streams.letGo.has(letGoKey(p.Node, new.ID))
		if j.broken(spec.RuleAssignVolumes, ok && (q.State == p.State || confirmed)) {
			j.violate(spec.RuleAssignVolumes, "volume %s went from %s to %s on node %s", new.Spec.Name, p.State, q.State, p.Node).about(volumeRef(new.ID))
		}
	}
}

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
	rule, right := spec.RuleAssignNeeded, true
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
