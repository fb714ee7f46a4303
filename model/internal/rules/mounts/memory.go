package mounts

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Memory tells the publications that are the system's business from those
// that the volume controller made or ended by itself.
type Memory struct {
	// used has the nodes where a task has had a volume since it was published.
	used tree.Map[spec.VolumeID, tree.Set[spec.NodeID]]
	// overruled has the volumes of which the controller has withdrawn a
	// publication unasked.
	overruled tree.Set[spec.VolumeID]
}

func (m *Memory) noteAnswer(f *lifecycle.Facts) {
	c := f.Answer.Call
	if c == nil || c.Op != spec.OpPublish || !f.Answer.Accepted() {
		return
	}
	id, written := spec.VolumeID(c.Object), &spec.Volume{Publications: c.Publications}
	for _, state := range f.StatesDuring(c) {
		for _, p := range OrEmpty(state.Volume(id)).Publications {
			if p.State <= spec.Published && !StandsOn(written, p.Node) {
				m.overruled = m.overruled.Including(id)
			}
		}
	}
}

func (m *Memory) noteCommit(f *lifecycle.Facts) {
	for _, t := range f.Commit.Tasks {
		if t.New != nil && TakesRoom(t.New) {
			for _, use := range t.New.Volumes {
				m.used = m.used.With(use.Volume, m.used.Get(use.Volume).Including(t.New.Node))
			}
		}
	}
	for _, v := range f.Commit.Volumes {
		id := v.Latest().ID
		nodes := m.used.Get(id)
		for _, p := range OrEmpty(v.Old).Publications {
			if !ListedOn(v.New, p.Node) {
				nodes = nodes.Without(p.Node)
			}
		}
		m.used = m.used.WithIf(v.New != nil && nodes.Len() > 0, id, nodes)
		if v.New == nil {
			m.overruled = m.overruled.Without(id)
		}
	}
}
