package model

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/refusals"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// What background work may have done that a View has not been shown.

// noteTraces records what a spec may leave behind once it has been replaced.
func (v *View) noteTraces(service *knownObject, s *spec.ServiceSpec) {
	for _, p := range PortsOf(s) {
		p.Name, p.Target = "", 0
		if i, found := slices.BinarySearchFunc(service.ports, p, compareClaims); !found {
			service.ports = slices.Insert(slices.Clip(service.ports), i, p)
		}
	}
	if v.hello.Covers(spec.AreaUpdate) && UpdateConfig(s.Update).FailureAction == spec.FailureRollback {
		service.rollsBack = true
	}
	// A system that does not declare slots is not judged on its tasks, and may yet have some.
	for _, ref := range NetworksOf(s) {
		v.join(ref.Network)
	}
	if NeedsIngress(s) {
		v.join(v.cluster.Ingress)
	}
}

func compareClaims(a, b spec.Port) int {
	return cmp.Or(cmp.Compare(NumberOf(a), NumberOf(b)), cmp.Compare(a.Mode, b.Mode))
}

func (v *View) join(id spec.NetworkID) {
	key := NetworkRef(id)
	if network, exists := v.known.Lookup(key); exists && !network.joined {
		network.joined = true
		v.known = v.known.With(key, network)
	}
}

// refused objects to a refusal unless the specs call for it, or something that
// may lie unseen behind them.
func (v *View) refused(req *spec.Request, code spec.Code) string {
	objection := unfounded(refusals.Of(v.hello, &v.cluster, req), code)
	if objection != "" && req.Op != spec.OpGet {
		objection = unfounded(refusals.Of(v.hello, v.worstCase(req), req), code)
	}
	return objection
}

// worstCase is the cluster with all that may stand in a request's way unseen:
// endpoints that lag behind their specs or drew the very number that it names,
// tasks of earlier specs, subnets from the pool, and publications of a volume.
func (v *View) worstCase(req *spec.Request) *store.Store {
	c := new(v.cluster)
	put := func(o spec.Object) { c.Write(c.Edit(spec.Change{Object: o})) }
	switch {
	case req.Service != nil:
		wanted := PortsOf(req.Service)
		if old := c.Service(spec.ServiceID(req.Object)); old != nil && old.Previous != nil {
			wanted = slices.Concat(wanted, PortsOf(old.Previous))
		}
		for s := range v.cluster.Services.Values {
			if held := mayHold(v.known.Get(ServiceRef(s.ID)).ports, wanted); len(held) > 0 {
				lagging := *s
				lagging.Endpoint = &spec.Endpoint{Ports: held}
				put(spec.Object{Service: &lagging})
			}
		}
	case req.Network != nil:
		everything := []spec.Subnet{{Prefix: netip.PrefixFrom(netip.IPv4Unspecified(), 0)}}
		if n := c.Networks.First(func(n *spec.Network) bool { return len(n.Spec.Subnets) == 0 }); n != nil {
			put(spec.Object{Network: &spec.Network{ID: n.ID, Spec: n.Spec, Subnets: everything}})
		}
	case req.Kind == spec.KindNetwork && v.mayHaveTasks(spec.NetworkID(req.Object)):
		on := []spec.NetworkRef{{Network: spec.NetworkID(req.Object)}}
		put(spec.Object{Task: &spec.Task{ID: "unseen", Spec: &spec.TaskSpec{Networks: on}}})
	case req.Kind == spec.KindVolume:
		if volume := c.Volume(spec.VolumeID(req.Object)); volume != nil {
			published := *volume
			published.Publications = []spec.Publication{{Node: "unseen"}}
			put(spec.Object{Volume: &published})
		}
	}
	return c
}

// mayHaveTasks counts plain containers too, which join without a control call.
func (v *View) mayHaveTasks(id spec.NetworkID) bool {
	open := v.hello.Can(spec.Containers) && OrEmpty(v.cluster.Network(id)).Spec.Attachable
	return open || v.known.Get(NetworkRef(id)).joined
}

// mayHold lists the claims that an endpoint may have on the wanted numbers,
// given every port that its service has ever asked for.
func mayHold(asked, wanted []spec.Port) (held []spec.Port) {
	for _, w := range wanted {
		for _, p := range asked {
			if Dynamic(p) && InDynamicRange(w.Published) {
				p.Published = w.Published
			}
			if NumberOf(p) == NumberOf(w) {
				held = append(held, p)
			}
		}
	}
	return held
}

// unseenRollbacks lists the views in which some of the services that matter to
// a request have rolled back by themselves.
func (v View) unseenRollbacks(req *spec.Request) []View {
	views := []View{v}
	for s := range v.cluster.Services.Values {
		if s.Previous == nil || !v.known.Get(ServiceRef(s.ID)).rollsBack || !v.matters(s, req) {
			continue
		}
		for _, other := range views {
			other.store(spec.Object{Service: &spec.Service{ID: s.ID, Version: s.Version + 1, Spec: *s.Previous}}, spec.Object{})
			views = append(views, other)
		}
	}
	return views[1:]
}

// matters says whether a service's rollback could change a request's fate.
func (v *View) matters(s *spec.Service, req *spec.Request) bool {
	switch {
	case req.Op == spec.OpRemove:
		uses := func(s *spec.ServiceSpec) bool {
			return Names(NetworksOf(s), spec.NetworkID(req.Object)) || Names(s.LegacyNetworks, spec.NetworkID(req.Object)) ||
				NeedsIngress(s) && spec.ID(v.cluster.Ingress) == req.Object ||
				slices.Contains(ContainerRefs(&s.Task), SubjectOf(req)) || slices.Contains(s.Task.Resources, SubjectOf(req))
		}
		return uses(&s.Spec) || uses(s.Previous)
	case req.Service == nil:
		return false
	}
	// A port that it would take back is already among those that it may hold.
	return spec.ID(s.ID) == req.Object || slices.ContainsFunc(mayHold(PortsOf(&s.Spec), PortsOf(req.Service)),
		func(p spec.Port) bool { return p.Published != 0 })
}
