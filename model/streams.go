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
func (j *judge) publicationsMoved(old, next *spec.Volume) {
	controller := first(j.calls.pending, func(c *call) bool { return c.Op == spec.OpPublish && c.Object == spec.ID(next.ID) })
	if old == nil || controller != nil {
		return
	}
	for _, p := range old.Publications {
		q, ok := publicationOn(next, p.Node)
		confirmed := p.State == spec.PendingNodeUnpublish && q.State == spec.PendingUnpublish && j.streams.letGo.has(letGoKey(p.Node, next.ID))
		if j.broken(spec.RuleAssignVolumes, ok && (q.State == p.State || confirmed)) {
			j.violate(spec.RuleAssignVolumes, "volume %s went from %s to %s on node %s", next.Spec.Name, p.State, q.State, p.Node).about(volumeRef(next.ID))
		}
	}
}
