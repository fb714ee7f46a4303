package control

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

func updateService(tx *store.Tx, s *store.Service, req *spec.Request) (*store.Service, error) {
	if req.Service == nil {
		return nil, refusal.Invalid("there is no spec to update the service with")
	}
	if err := admitService(tx, req.Service, s); err != nil {
		return nil, err
	}
	// A copy, or each version of the service would keep all earlier ones alive.
	replaced := s.Spec
	if !req.Rollback {
		next := cloneService(*req.Service)
		return s.WithSpec(&next, &replaced, spec.NoUpdate), nil
	}
	if s.Previous == nil {
		return nil, refusal.New(spec.FailedPrecondition, "service %q has no previous spec", s.Spec.Name)
	}
	return s.WithSpec(s.Previous, &replaced, spec.RollbackStarted), admitService(tx, s.Previous, s)
}

// admitService checks a spec for a service, which is nil if it is yet to be made.
func admitService(tx *store.Tx, next *spec.ServiceSpec, current *store.Service) error {
	return cmp.Or(
		validService(next),
		changeable(next, current),
		referencesExist(tx, &next.Task),
		networksUsable(tx, next),
		portsFree(tx, next, current),
	)
}

func changeable(next *spec.ServiceSpec, current *store.Service) error {
	same := func(a, b []spec.NetworkRef) bool { return slices.EqualFunc(a, b, spec.NetworkRef.Equal) }
	switch {
	case current == nil:
		return nil
	case next.Name != current.Spec.Name:
		return refusal.New(spec.Unimplemented, "a service cannot be renamed")
	case next.Mode != current.Spec.Mode:
		return refusal.New(spec.Unimplemented, "a service cannot change its mode")
	case !same(next.LegacyNetworks, current.Spec.LegacyNetworks) && same(next.Task.Networks, current.Spec.Task.Networks):
		return refusal.New(spec.Unimplemented, "networks can be changed only in the task spec")
	}
	return nil
}

func referencesExist(tx *store.Tx, t *spec.TaskSpec) (err error) {
	for _, ref := range t.Secrets {
		err = cmp.Or(err, exists(tx, store.RefTo(spec.KindSecret, ref.Secret)))
	}
	for _, ref := range t.Configs {
		err = cmp.Or(err, exists(tx, store.RefTo(spec.KindConfig, ref.Config)))
	}
	for _, ref := range t.Resources {
		known := ref.Kind == spec.KindSecret || ref.Kind == spec.KindConfig
		err = cmp.Or(err, require(known, "a resource must be a secret or a config"), exists(tx, ref))
	}
	return err
}

func networksUsable(tx *store.Tx, s *spec.ServiceSpec) (err error) {
	for _, ref := range store.NetworksOf(&s.Task, s) {
		err = cmp.Or(err, exists(tx, store.RefTo(spec.KindNetwork, ref.Network)))
	}
	for _, ref := range s.Task.Networks {
		err = cmp.Or(err, require(ref.Network != tx.Ingress(), "a service cannot join the ingress network"))
	}
	if err == nil && store.NeedsIngress(s) && tx.Ingress() == "" {
		return refusal.New(spec.FailedPrecondition, "there is no ingress network to publish a port on")
	}
	return err
}

// portsFree runs in the transaction that writes the spec, so two calls cannot
// both get one port.
func portsFree(tx *store.Tx, next *spec.ServiceSpec, current *store.Service) error {
	var own store.Counts[store.PortUse]
	if current != nil {
		if next.Endpoint.Equal(current.Spec.Endpoint) {
			return nil
		}
		current.CountPorts(&own, +1)
	}
	for _, p := range store.PortsOf(next) {
		elsewhere := func(mode spec.PublishMode) bool {
			use := store.PortUse{PortNumber: store.NumberOf(p), Mode: mode}
			return tx.PortUses(use) > own[use]
		}
		if elsewhere(spec.PublishIngress) || p.Mode == spec.PublishIngress && elsewhere(spec.PublishHost) {
			return refusal.Invalid("port %d/%s belongs to another service", p.Published, p.Protocol)
		}
	}
	return nil
}
