package lifecycle

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// recheck has the services to look at when the cluster next converges, so that
// a small change to a large cluster is cheap to judge.
type recheck struct {
	services tree.Set[spec.ServiceID]
	all      bool
}

// noteCommit drops a service of which nothing is left, once there are plenty to
// look at, so that a run that never converges does not grow.
func (r *recheck) noteCommit(c *evidence.Commit, after *store.Store) {
	const plenty = 1000
	note := func(id spec.ServiceID) {
		if after.Services.Has(id) || after.Slots.Has(id) || r.services.Len() < plenty {
			r.services = r.services.Including(id)
		} else {
			r.services = r.services.Without(id)
		}
	}
	for _, s := range c.Services {
		note(s.Latest().ID)
	}
	for _, t := range c.Tasks {
		note(t.Latest().Service)
	}
	r.all = r.all || c.ChangesAnyFit() || len(c.Volumes) > 0 ||
		slices.ContainsFunc(c.Networks, func(n evidence.NetworkChange) bool { return n.New == nil })
}

// noteConverged keeps the services that wait: what they wait for may be freed
// without any commit that names them.
func (r *recheck) noteConverged(services []*ConvergedService) {
	*r = recheck{}
	for _, s := range services {
		if s.Waits() {
			r.services = r.services.Including(s.ID)
		}
	}
}

// list includes removed services that left tasks.
func (r *recheck) list(c *store.Store) (ids []spec.ServiceID) {
	for id := range r.services.All {
		ids = append(ids, id)
	}
	if r.all {
		for id := range c.Services.All {
			ids = append(ids, id)
		}
		for id := range c.Slots.All {
			ids = append(ids, id)
		}
		slices.Sort(ids)
	}
	return slices.Compact(ids)
}
