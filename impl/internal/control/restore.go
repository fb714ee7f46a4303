package control

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// maxSlot bounds the slot of a restored task, since slots index a slice.
const maxSlot = 4 * MaxReplicas

// Restore turns the objects of another cluster into stored ones. That cluster
// may be broken, so it refuses only what the loops could not work with.
func Restore(objects []spec.Object) ([]store.Object, error) {
	// Tasks come after their services, and the oldest first.
	objects = slices.Clone(objects)
	age := func(o spec.Object) spec.Version {
		if o.Task == nil {
			return 0
		}
		return max(o.Task.Version, 1)
	}
	slices.SortStableFunc(objects, func(a, b spec.Object) int { return cmp.Compare(age(a), age(b)) })

	restored := make([]store.Object, len(objects))
	byRef := make(map[spec.Ref]store.Object, len(objects))
	for i, o := range objects {
		ref := o.Ref()
		err := cmp.Or(
			require(ref.ID != "", "it has no ID"),
			require(byRef[ref] == nil, "it is there twice"),
			atMost("version", uint64(o.Version()), math.MaxInt64),
		)
		if err == nil {
			restored[i], err = restore(o, byRef)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %q cannot be restored: %w", cmp.Or(ref.Kind, "object"), ref.ID, err)
		}
		byRef[ref] = restored[i]
	}
	return restored, nil
}

// restore gives an object with no version the first, since an update must quote one.
func restore(o spec.Object, earlier map[spec.Ref]store.Object) (store.Object, error) {
	version := max(o.Version(), 1)
	switch o.Ref().Kind {
	case spec.KindService:
		return restoreService(*o.Service, version)
	case spec.KindTask:
		service, _ := earlier[store.RefTo(spec.KindService, o.Task.Service)].(*store.Service)
		task, err := restoreTask(*o.Task, version, service)
		if err == nil {
			task.NetworkDrivers = store.DriversOf(task.Attachments, func(id spec.NetworkID) *store.Network {
				network, _ := earlier[store.RefTo(spec.KindNetwork, id)].(*store.Network)
				return network
			})
		}
		return task, err
	case spec.KindNetwork:
		return restoreNetwork(*o.Network, version)
	case spec.KindNode:
		n := *o.Node
		n.Version, n.Attachments, n.Description = version, cloneAttachments(n.Attachments), CloneDescription(n.Description)
		n.Spec.Labels = maps.Clone(n.Spec.Labels)
		return &store.Node{Node: n, DescribedAt: 1}, nil
	case spec.KindSecret:
		s := *o.Secret
		s.Version, s.Spec.Data = version, ClonePayload(s.Spec.Data)
		return &store.Secret{Secret: s}, nil
	case spec.KindConfig:
		c := *o.Config
		c.Version, c.Spec.Data = version, ClonePayload(c.Spec.Data)
		return &store.Config{Config: c}, nil
	default:
		v := &store.Volume{Volume: *o.Volume, ForTasks: map[spec.NodeID]bool{}}
		v.Version, v.Spec, v.Info, v.Publications = version, cloneVolume(v.Spec), cloneInfo(v.Info), clonePublications(v.Publications)
		for _, p := range v.Publications {
			v.ForTasks[p.Node] = true
		}
		return v, nil
	}
}

func restoreService(s spec.Service, version spec.Version) (*store.Service, error) {
	s.Version, s.Spec, s.Endpoint = version, cloneService(s.Spec), cloneEndpoint(s.Endpoint)
	err := cmp.Or(workable(&s.Spec), knownProtocols(store.EndpointOf(s.Endpoint).Ports))
	if s.Previous != nil {
		s.Previous = new(cloneService(*s.Previous))
		err = cmp.Or(err, workable(s.Previous), require(s.Previous.Mode == s.Spec.Mode, "its previous spec has another mode"))
	}
	return &store.Service{Service: s, Generation: 1, PlacedAt: 1}, err
}

func workable(s *spec.ServiceSpec) error {
	return cmp.Or(validMode(s), knownProtocols(store.PortsOf(s)))
}

func knownProtocols(ports []spec.Port) error {
	return require(!slices.ContainsFunc(ports, func(p spec.Port) bool { return p.Protocol > spec.SCTP }), "a port's protocol is unknown")
}

func restoreNetwork(n spec.Network, version spec.Version) (*store.Network, error) {
	n.Version, n.Spec, n.Subnets, n.VXLANs = version, cloneNetwork(n.Spec), slices.Clone(n.Subnets), slices.Clone(n.VXLANs)
	for i, s := range n.Subnets {
		if !s.Prefix.IsValid() || s.Range.IsValid() && !s.Prefix.Contains(s.Range.Addr()) {
			return nil, refusal.Invalid("a subnet is missing, or its range lies outside it")
		}
		n.Subnets[i].Prefix, n.Subnets[i].Range = s.Prefix.Masked(), s.Range.Masked()
	}
	return &store.Network{Network: n}, nil
}

// restoreTask is given the task's service, if there is one.
func restoreTask(t spec.Task, version spec.Version, s *store.Service) (*store.Task, error) {
	switch {
	case t.Spec == nil:
		return nil, refusal.Invalid("it has no spec")
	case s != nil && t.Spec.Equal(&s.Spec.Task):
		t.Spec = &s.Spec.Task
	default:
		t.Spec = new(cloneTaskSpec(*t.Spec))
	}
	switch {
	case s != nil && t.Endpoint.Equal(s.Endpoint):
		t.Endpoint = s.Endpoint
	case s != nil && t.Endpoint == nil && s.Spec.Endpoint != nil:
		// Docker's API does not show it, and the task would seem outdated.
		endpoint := store.EndpointOf(s.Endpoint)
		endpoint.Spec = s.Spec.Endpoint
		t.Endpoint = &endpoint
	default:
		t.Endpoint = cloneEndpoint(t.Endpoint)
	}
	t.Version, t.Attachments, t.Volumes = version, cloneAttachments(t.Attachments), slices.Clone(t.Volumes)
	t.Generic = slices.Clone(t.Generic)
	return &store.Task{Task: t, Global: s.Global()}, cmp.Or(
		require(t.Desired <= spec.TaskRemove, "its desired state is unknown"),
		atMost("slot", t.Slot, maxSlot),
		require(t.Node != "" || !s.Global(), "it has no node, and its service is global"),
	)
}
