package probes

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Memory is where a leak may lie.
type Memory struct {
	// ports has each ingress port that was ever named or held.
	ports tree.NumberSet[store.PortNumber]
	// networks has those on which an address was ever freed.
	networks tree.Set[spec.NetworkID]
}

// After is the memory after an event.
func (m Memory) After(f *lifecycle.Facts) Memory {
	for _, s := range f.Commit.Services {
		if s.New != nil && f.SpecChanged(s.Old, s.New) {
			for _, p := range PortsOf(&s.New.Spec) {
				m.notePort(p)
			}
		}
	}
	for i := range f.Commit.Edits {
		for _, l := range f.Commit.Edits[i].Freed {
			m.networks = m.networks.Including(l.Network)
		}
	}
	for _, n := range f.Commit.Networks {
		if n.New == nil {
			m.networks = m.networks.Without(n.Old.ID)
		}
	}
	for _, s := range f.Commit.EndpointChanges() {
		for _, p := range EndpointOf(s.New).Ports {
			m.notePort(p)
		}
	}
	return m
}

func (m *Memory) notePort(p spec.Port) {
	if IngressPort(p) && ValidPort(p) && p.Published != 0 {
		m.ports = m.ports.Including(NumberOf(p))
	}
}
