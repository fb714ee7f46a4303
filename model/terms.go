package model

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// The terms in which the rules are written.

const (
	defaultRestartDelay = 5 * time.Second
	defaultMonitor      = 5 * time.Second
	// stopTimeout is how long a stop-first update waits for the old task.
	stopTimeout = time.Minute
	highestPort = 65535
)

func live(t *spec.Task) bool  { return t.Desired <= spec.TaskRunning }
func ended(t *spec.Task) bool { return t.State > spec.TaskRunning }

// assigned says whether the task's node is to know of it.
func assigned(t *spec.Task) bool { return t.Node != "" && t.State >= spec.TaskAssigned }

// eligible nodes take new tasks; unfit ones keep none. A paused node, or one
// that a new leader has not heard from, is neither.
func eligible(n *spec.Node) bool {
	return n != nil && n.State == spec.NodeReady && n.Spec.Availability == spec.Active
}

func unfit(n *spec.Node) bool {
	return n == nil || n.State == spec.NodeDown || n.Spec.Availability == spec.Drain
}

func isIngress(n *spec.NetworkSpec) bool {
	_, labelled := n.Labels[spec.LegacyIngressLabel]
	return n.Ingress || labelled && n.Name == spec.LegacyIngressName
}

func allocated(n *spec.Network) bool { return len(n.Subnets) > 0 }

func networksOf(s *spec.ServiceSpec) []spec.NetworkRef {
	if len(s.Task.Networks) > 0 {
		return s.Task.Networks
	}
	return s.LegacyNetworks
}

func names(refs []spec.NetworkRef, id spec.NetworkID) bool {
	return slices.ContainsFunc(refs, func(r spec.NetworkRef) bool { return r.Network == id })
}

func attached(t *spec.Task, id spec.NetworkID) bool {
	return slices.ContainsFunc(t.Attachments, func(a spec.Attachment) bool { return a.Network == id && a.Address.IsValid() })
}

// orEmpty reads an absent block as an empty one.
func orEmpty[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func portsOf(s *spec.ServiceSpec) []spec.Port { return orEmpty(s.Endpoint).Ports }

func ingressPort(p spec.Port) bool { return p.Mode == spec.PublishIngress }
func dynamic(p spec.Port) bool     { return ingressPort(p) && p.Published == 0 }
func validPort(p spec.Port) bool {
	return p.Protocol <= spec.SCTP && p.Published <= highestPort && p.Target <= highestPort
}

func needsIngress(s *spec.ServiceSpec) bool { return slices.ContainsFunc(portsOf(s), ingressPort) }

func sameEndpointSpec(a, b *spec.EndpointSpec) bool {
	x, y := orEmpty(a), orEmpty(b)
	return x.Equal(&y)
}

// A task is outdated if any system must replace it, and current if none may.
// Between the two lies a difference of absent against empty.
func outdated(t *spec.Task, s *spec.ServiceSpec) bool {
	return !t.Spec.Equal(&s.Task) || !sameEndpointSpec(orEmpty(t.Endpoint).Spec, s.Endpoint)
}

func current(t *spec.Task, s *spec.ServiceSpec) bool {
	return t.Spec.Equal(&s.Task) && orEmpty(t.Endpoint).Spec.Equal(s.Endpoint)
}

func paused(s *spec.Service) bool {
	return s.Update == spec.UpdatePaused || s.Update == spec.RollbackPaused
}

func inProgress(s *spec.Service) bool {
	return s.Update == spec.Updating || s.Update == spec.RollbackStarted
}

func updateConfig(c *spec.UpdateConfig) spec.UpdateConfig {
	if c == nil {
		return spec.UpdateConfig{Parallelism: 1}
	}
	return *c
}

func restartPolicy(t *spec.Task) spec.RestartPolicy {
	if t.Spec.Restart == nil {
		return spec.RestartPolicy{Condition: spec.RestartAny}
	}
	return *t.Spec.Restart
}

func durationOr(d *time.Duration, absent time.Duration) time.Duration {
	if d == nil {
		return absent
	}
	return *d
}

func serviceRef(id spec.ServiceID) spec.Ref { return spec.Ref{Kind: spec.KindService, ID: spec.ID(id)} }
func networkRef(id spec.NetworkID) spec.Ref { return spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(id)} }
func taskRef(id spec.TaskID) spec.Ref       { return spec.Ref{Kind: spec.KindTask, ID: spec.ID(id)} }
func nodeRef(id spec.NodeID) spec.Ref       { return spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)} }
func secretRef(id spec.SecretID) spec.Ref   { return spec.Ref{Kind: spec.KindSecret, ID: spec.ID(id)} }
func configRef(id spec.ConfigID) spec.Ref   { return spec.Ref{Kind: spec.KindConfig, ID: spec.ID(id)} }
func volumeRef(id spec.VolumeID) spec.Ref   { return spec.Ref{Kind: spec.KindVolume, ID: spec.ID(id)} }
