package placement

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// Spreading over the values of a label is judged at the rest after a service was
// created or scaled up. Spreading over nodes is left to tasks.spread.
var spreadRules = []Row[facts]{
	Rule(spec.RulePlacementSpread, scaleUps, placementSpread, Past),
}

// scaleUps are the services with spread preferences that have been created, or
// written once with more replicas, since the last rest.
var scaleUps = At(spec.OnSettled, func(f facts) (services []*spec.Service) {
	if !f.AtRest(&f.Shown) {
		return nil
	}
	for id := range f.Rest.Written.All {
		s, then := f.Service(id), f.Rest.Service(id)
		if s == nil || len(OrEmpty(s.Spec.Task.Placement).Spread) == 0 || len(s.Spec.Task.Mounts) > 0 {
			continue
		}
		older := len(f.OlderSpecs(id))
		if s.Spec.Replicas > OrEmpty(then).Spec.Replicas && (older == 0 || older == 1 && then != nil) {
			services = append(services, s)
		}
	}
	return services
})

// A label's value that got a task ends at most one above another that had room.
func placementSpread(f facts, s *spec.Service) Result {
	tasks := lists.Without(f.TasksOf(s.ID), func(t *spec.Task) bool { return !TakesRoom(t) })
	if len(tasks) == 0 {
		return None
	}
	x := waits.New(&f.Evidence)
	var shares []share
	for n := range f.Nodes.Values {
		shares = append(shares, shareOf(x, f.Rest.Store, n, tasks[0]))
	}
	r := spreadOver(s.Spec.Task.Placement.Spread, shares, s)
	if r.IsBroken() && (f.AnyFitChanged() || !f.onlyGrew(s)) {
		return Excused("older-state")
	}
	return r
}

// onlyGrew says that all of a service's tasks that have taken room since the last
// rest are alike, and still stay.
func (f facts) onlyGrew(s *spec.Service) bool {
	return lists.Every(slices.Concat(f.Rest.TasksOf(s.ID), f.TasksOf(s.ID)), func(t *spec.Task) bool {
		now, then := f.Task(t.ID), f.Rest.Task(t.ID)
		return then != nil && Ended(then) ||
			Working(now) && f.AgeOf(now, &s.Spec) == evidence.Current && now.Spec.Equal(&s.Spec.Task)
	})
}

// share is the part that a node, or all nodes with one value, has of a service.
type share struct {
	node *spec.Node
	// A system may or may not count the tasks on nodes that take no more.
	least, most     int
	gained, hadRoom bool
}

func shareOf(x *waits.Explainer, before *store.Store, n *spec.Node, like *spec.Task) share {
	s := share{node: n, hadRoom: x.MisfitOf(n, like) == waits.Misfit{}}
	contended := Reserves(like.Spec) || len(NamedHostPorts(like)) > 0
	now := x.TasksOn(n.ID)
	for _, t := range now {
		was := before.Task(t.ID)
		switch {
		case t.Service != like.Service:
			s.hadRoom = s.hadRoom && (!contended || was == t)
		case TakesRoom(t):
			s.most++
			s.gained = s.gained || was == nil || !Assigned(was)
		}
	}
	if contended && slices.ContainsFunc(before.TasksOn(n.ID), func(t *spec.Task) bool { return x.Task(t.ID) == nil }) {
		s.hadRoom = false
	}
	if Takes(n, like.Spec) && SupportsPlatform(like.Spec, n) {
		s.least = s.most
	}
	return s
}

// spreadOver judges the first label, and then the rest within each of its values.
func spreadOver(labels []string, shares []share, service *spec.Service) Result {
	if len(labels) == 0 {
		return Held
	}
	groups, sums := map[string][]share{}, map[string]share{}
	for _, s := range shares {
		value, _ := Label(s.node, labels[0])
		sum := sums[value]
		groups[value] = append(groups[value], s)
		sums[value] = share{
			least: sum.least + s.least, most: sum.most + s.most,
			gained: sum.gained || s.gained, hadRoom: sum.hadRoom || s.hadRoom,
		}
	}
	values := slices.Sorted(maps.Keys(groups))
	gained := lists.Without(values, func(v string) bool { return !sums[v].gained })
	open := lists.Without(values, func(v string) bool { return !sums[v].hadRoom })
	if len(gained) > 0 && len(open) > 0 {
		fullest := slices.MaxFunc(gained, func(a, b string) int { return sums[a].least - sums[b].least })
		emptiest := slices.MinFunc(open, func(a, b string) int { return sums[a].most - sums[b].most })
		if sums[fullest].least > sums[emptiest].most+1 {
			return Broken("uneven-values", "service %s now has %d tasks where %s is %q, and %d where it is %q and there was room",
				service.Spec.Name, sums[fullest].least, labels[0], fullest, sums[emptiest].most, emptiest).
				About(ServiceRef(service.ID))
		}
	}
	return ForAll(gained, func(v string) Result { return spreadOver(labels[1:], groups[v], service) })
}
