package terms

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Paused says that an update or a rollback has paused.
func Paused(s *spec.Service) bool {
	return s.Update == spec.UpdatePaused || s.Update == spec.RollbackPaused
}

// InProgress says that an update or a rollback is under way.
func InProgress(s *spec.Service) bool {
	return s.Update == spec.Updating || s.Update == spec.RollbackStarted
}

// UpdateConfig fills in the settings of an absent block.
func UpdateConfig(c *spec.UpdateConfig) spec.UpdateConfig {
	if c == nil {
		return spec.UpdateConfig{Parallelism: 1}
	}
	return *c
}

// RolloutConfig is the settings that a service's present update or rollback goes
// by. A rollback is never rolled back.
func RolloutConfig(s *spec.Service) spec.UpdateConfig {
	if s.Update < spec.RollbackStarted {
		return UpdateConfig(s.Spec.Update)
	}
	c := UpdateConfig(s.Spec.Rollback)
	if c.FailureAction == spec.FailureRollback {
		c.FailureAction = spec.FailurePause
	}
	return c
}

// NetworksOf lists the task spec's networks or, if it names none, the legacy ones.
func NetworksOf(s *spec.ServiceSpec) []spec.NetworkRef {
	if len(s.Task.Networks) > 0 {
		return s.Task.Networks
	}
	return s.LegacyNetworks
}

// Names says that a list has a network.
func Names(refs []spec.NetworkRef, id spec.NetworkID) bool {
	return slices.ContainsFunc(refs, func(r spec.NetworkRef) bool { return r.Network == id })
}

// Allocated says that a network has its subnets.
func Allocated(n *spec.Network) bool { return len(n.Subnets) > 0 }

// Requested is the spec that a create or update sends, as an object.
func Requested(req *spec.Request) (o spec.Object) {
	switch {
	case req.Kind == spec.KindService && req.Service != nil:
		o.Service = &spec.Service{Spec: *req.Service}
	case req.Kind == spec.KindNetwork && req.Network != nil:
		o.Network = &spec.Network{Spec: *req.Network}
	case req.Kind == spec.KindSecret && req.Secret != nil:
		o.Secret = &spec.Secret{Spec: *req.Secret}
	case req.Kind == spec.KindConfig && req.Config != nil:
		o.Config = &spec.Config{Spec: *req.Config}
	case req.Kind == spec.KindVolume && req.Volume != nil:
		o.Volume = &spec.Volume{Spec: *req.Volume}
	case req.Kind == spec.KindNode && req.NodeSpec != nil && req.Op == spec.OpUpdate:
		o.Node = &spec.Node{Spec: *req.NodeSpec}
	}
	return o
}

// SubjectOf is the object that a call is about.
func SubjectOf(req *spec.Request) spec.Ref { return spec.Ref{Kind: req.Kind, ID: req.Object} }

// SizeOf counts the bytes of a payload, whether or not they were kept.
func SizeOf(p spec.Payload) int { return max(p.Size, len(p.Bytes)) }
