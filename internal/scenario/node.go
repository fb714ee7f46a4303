package scenario

import (
	"errors"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Flags of a node's spec, which the operator writes.
var (
	Role          = oneOf("role", spec.Worker, spec.Manager).needing(needPlacement)
	NodeLabel     = valued("label", parseText).listed().needing(needPlacement)
	NodeLabelDrop = valued("label-rm", parseText).needing(needPlacement)
)

// Flags of a node's description, which the node gives as it joins.
var (
	NodeCPUs     = valued("cpus", parseCPUs).needing(needPlacement)
	NodeMemory   = valued("memory", parseBytes).needing(needPlacement)
	NodePlatform = valued("platform", parsePlatform).needing(needPlacement)
	Hostname     = valued("hostname", parseText).needing(needPlacement)
	NodeAddress  = valued("advertise-addr", parseAddress).needing(needPlacement)
	EngineLabel  = valued("engine-label", parseText).needing(needPlacement)
	NodeTopology = valued("topology", parseTopology).needing(needMounts)
)

var joinFlags = options(Availability, Role, NodeLabel,
	NodeCPUs, NodeMemory, NodePlatform, Hostname, NodeAddress, EngineLabel, NodeTopology,
	NodeGeneric, NodePlugin, NodePluginDrop)

// NodeSpec applies the flags of "node join" or "node update" to a node's spec.
func (a Args) NodeSpec(base spec.NodeSpec) *spec.NodeSpec {
	labels := maps.Clone(base.Labels)
	for _, arg := range a {
		if label, ok := NodeLabel.Of(arg); ok {
			labels = withLabel(labels, label)
		}
		if key, ok := NodeLabelDrop.Of(arg); ok {
			delete(labels, string(key))
		}
	}
	if a.asDocker() {
		// Docker's client removes a node's labels last.
		for _, key := range a.values(NodeLabelDrop.name) {
			delete(labels, key)
		}
	}
	if len(labels) == 0 {
		labels = nil
	}
	return &spec.NodeSpec{
		Availability: Availability.Or(a, base.Availability),
		Role:         Role.Or(a, base.Role),
		Labels:       labels,
	}
}

// Description applies the flags of "node join" to what a node says of itself.
func (a Args) Description(base spec.NodeDescription) *spec.NodeDescription {
	labels := maps.Clone(base.EngineLabels)
	for _, arg := range a {
		if label, ok := EngineLabel.Of(arg); ok {
			labels = withLabel(labels, label)
		}
	}
	return &spec.NodeDescription{
		Hostname: string(Hostname.Or(a, Text(base.Hostname))),
		Address:  NodeAddress.Or(a, base.Address),
		Platform: spec.Platform(NodePlatform.Or(a, Platform(base.Platform))),
		Capacity: spec.Resources{
			NanoCPUs: int64(NodeCPUs.Or(a, CPUs(base.Capacity.NanoCPUs))),
			Memory:   int64(NodeMemory.Or(a, Bytes(base.Capacity.Memory))),
		},
		EngineLabels: labels,
		Topology:     spec.Topology(NodeTopology.Or(a, Topology(base.Topology))),
		Generic:      a.offeredGeneric(base.Generic),
		Plugins:      a.offeredPlugins(base.Plugins),
	}
}

func parseAddress(s string) (netip.Addr, error) {
	address, err := netip.ParseAddr(s)
	if err != nil {
		return address, errors.New("want an IP address")
	}
	return address, nil
}

// Managers is how many of the first nodes join as managers, on a target that
// refuses to remove one. That is 1 unless the settings say otherwise. But a
// scenario that removes the first node as it would any other, with no word of
// roles and no refusal expected, means it to be a worker.
func (s Scenario) Managers() Count {
	removed := false
	for i, step := range s.Steps {
		if slices.ContainsFunc(step.Args, Arg.mentionsRole) {
			return Managers.Or(s.Settings, 1)
		}
		if step.Verb == NodeRemove && step.Name == FirstNode && !step.Args.asDocker() {
			next := s.Steps[min(i+1, len(s.Steps)-1)]
			removed = removed || next.Verb != ExpectReply || Outcome.Get(next.Args) == Accepted
		}
	}
	if removed {
		return Managers.Or(s.Settings, 0)
	}
	return Managers.Or(s.Settings, 1)
}

func (a Arg) mentionsRole() bool {
	constraint, _ := Constraint.Of(a)
	return a.option == Role.option || strings.Contains(strings.ToLower(string(constraint)), "node.role")
}
