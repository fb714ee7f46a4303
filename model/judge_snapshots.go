package model

import "github.com/swarmspec/swarmspec/spec"

// A system without a log is judged on its replies, and on snapshots that the
// model reads as one merged commit each.

// sight is how much the model knows of a system without a log.
type sight struct {
	// behind: loops may have worked since the last snapshot.
	behind bool
	// blind: writes overlapped or were never answered, so even the specs are
	// unknown until the next snapshot.
	blind bool
}

var kinds = []spec.Kind{
	spec.KindNetwork, spec.KindNode, spec.KindSecret, spec.KindConfig, spec.KindVolume, spec.KindService, spec.KindTask,
}

// assume applies an accepted write. What the reply shows of allocations is
// left to the next snapshot, which also shows what was freed for them.
func (j *judge) assume(c *call, reply *spec.Reply) {
	j.accepted(c)
	old, _ := j.cluster.Get(spec.Ref{Kind: c.Kind, ID: c.Object})
	change := spec.Change{Object: old, Deleted: true}
	if c.Op != spec.OpRemove {
		if len(reply.Objects) != 1 || reply.Objects[0].Ref().Kind != c.Kind {
			j.violate(spec.RuleAPILog, "%s did not return the object that it wrote", j.title(c))
			j.sight.blind = true
			return
		}
		change = spec.Change{Object: reply.Objects[0]}
	}
	switch o := &change.Object; {
	case change.Deleted:
	case o.Service != nil:
		s := *o.Service
		s.Endpoint, o.Service = orEmpty(old.Service).Endpoint, &s
	case o.Network != nil:
		o.Network = &spec.Network{ID: o.Network.ID, Version: o.Network.Version, Spec: o.Network.Spec}
	case o.Node != nil:
		n := *o.Node
		n.Attachments, o.Node = orEmpty(old.Node).Attachments, &n
	}
	if change.Object != (spec.Object{}) {
		j.commit(c, []spec.Change{change})
	}
}

func (j *judge) snapshot(snapshot *spec.Snapshot) {
	if j.calls.writing() {
		j.sight.blind = true
	}
	var changes []spec.Change
	listed := make(map[spec.Ref]bool, len(snapshot.Objects))
	for _, o := range snapshot.Objects {
		listed[o.Ref()] = true
		if !j.cluster.shows(o) || j.sight.blind && o.Service != nil {
			changes = append(changes, spec.Change{Object: o})
		}
	}
	for _, kind := range kinds {
		for _, o := range j.cluster.List(kind) {
			if !listed[o.Ref()] {
				changes = append(changes, spec.Change{Object: o, Deleted: true})
			}
		}
	}
	j.exercise(spec.RuleAPILog)
	j.commit(nil, changes)
	j.sight = sight{}
}
