package narrate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// fact is one thing worth saying of an object. An empty value is not said.
type fact struct {
	label, value string
	// fields are the paths that it sums up, each with a dot at its end.
	fields string
}

// facts gives the same labels, in the same order, for all objects of a kind.
func (n *Narrator) facts(o spec.Object) []fact {
	switch {
	case o.Service != nil:
		return n.serviceFacts(o.Service)
	case o.Task != nil:
		return n.taskFacts(o.Task)
	case o.Network != nil:
		return []fact{
			{"subnets", list(o.Network.Subnets, subnet), "subnets."},
			{"vxlans", list(o.Network.VXLANs, func(id uint32) string { return fmt.Sprint(id) }), "vxlans."},
		}
	case o.Node != nil:
		return n.nodeFacts(o.Node)
	case o.Secret != nil:
		return []fact{{"driver", word(o.Secret.Spec.Driver), "spec.driver."}}
	case o.Volume != nil:
		v := o.Volume
		return []fact{
			{"group", word(v.Spec.Group), "spec.group."},
			{"availability", availability(v), "spec.availability. removing."},
			{"plugin's ID", word(orZero(v.Info).PluginID), "info.plugin_id. info.context."},
			{"publications", publications(v), "publications."},
		}
	}
	return nil
}

func (n *Narrator) serviceFacts(s *spec.Service) []fact {
	wanted, task, placement := orZero(s.Spec.Endpoint), s.Spec.Task, orZero(s.Spec.Task.Placement)
	networks := task.Networks
	if len(networks) == 0 {
		networks = s.Spec.LegacyNetworks
	}
	return []fact{
		{"replicas", replicas(s), "spec.mode. spec.replicas. spec.completions. spec.max_concurrent."},
		{"run", unlessZero(s.Iteration), "iteration."},
		{"image", word(task.Image), "spec.task.image."},
		{"force", unlessZero(task.ForceUpdate), "spec.task.force_update."},
		{"networks", list(networks, func(r spec.NetworkRef) string { return n.network(r.Network) }), "spec.task.networks. spec.legacy_networks."},
		{"endpoint-mode", unlessZero(wanted.Mode), "spec.endpoint.mode."},
		{"publish", ports(wanted.Ports), "spec.endpoint."},
		{"secrets", list(task.Secrets, func(r spec.SecretRef) string { return word(r.Name) }), "spec.task.secrets."},
		{"configs", list(task.Configs, func(r spec.ConfigRef) string { return word(r.Name) }), "spec.task.configs."},
		{"constraints", list(placement.Constraints, word), "spec.task.placement.constraints."},
		{"spread", list(placement.Spread, word), "spec.task.placement.spread."},
		{"max-per-node", unlessZero(placement.MaxPerNode), "spec.task.placement.max_per_node."},
		{"reserves", resources(task.Reservations), "spec.task.reservations."},
		{"mounts", list(task.Mounts, mount), "spec.task.mounts."},
		{"ports", ports(orZero(s.Endpoint).Ports), "endpoint.ports. endpoint.spec."},
		{"vips", n.vips(s), "endpoint.vips."},
		{"update", unlessZero(s.Update), "update."},
	}
}

func (n *Narrator) taskFacts(t *spec.Task) []fact {
	return []fact{
		{"desired", t.Desired.String(), "desired."},
		{"state", t.State.String(), "state."},
		{"node", n.node(t.Node), "node."},
		{"run", unlessZero(t.Iteration), "iteration."},
		{"image", word(orZero(t.Spec).Image), "spec.image."},
		{"addresses", n.attachments(t.Attachments), "attachments. endpoint.vips."},
		{"ports", ports(orZero(t.Endpoint).Ports), "endpoint."},
		{"volumes", n.volumes(t), "volumes."},
	}
}

func (n *Narrator) nodeFacts(node *spec.Node) []fact {
	return []fact{
		{"state", node.State.String(), "state."},
		{"availability", node.Spec.Availability.String(), "spec.availability."},
		{"role", unlessZero(node.Spec.Role), "spec.role."},
		{"labels", pairs(node.Spec.Labels), "spec.labels."},
		{"capacity", resources(orZero(node.Description).Capacity), "description.capacity."},
		{"topology", pairs(orZero(node.Description).Topology), "description.topology."},
		{"addresses", n.attachments(node.Attachments), "attachments."},
	}
}

func replicas(s *spec.Service) string {
	switch s.Spec.Mode {
	case spec.Global, spec.GlobalJob:
		return s.Spec.Mode.String()
	case spec.ReplicatedJob:
		return fmt.Sprintf("job of %d, %d at once", s.Spec.Completions, s.Spec.MaxConcurrent)
	}
	return strconv.FormatUint(s.Spec.Replicas, 10)
}

func (n *Narrator) network(id spec.NetworkID) string {
	return n.name(spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(id)})
}

func (n *Narrator) vips(s *spec.Service) string {
	return list(orZero(s.Endpoint).VIPs, func(v spec.VIP) string { return n.network(v.Network) + "=" + v.Address.String() })
}

func (n *Narrator) attachments(all []spec.Attachment) string {
	return list(all, func(a spec.Attachment) string {
		if !a.Address.IsValid() {
			return n.network(a.Network) + "=?"
		}
		return n.network(a.Network) + "=" + a.Address.String()
	})
}

func (n *Narrator) volumes(t *spec.Task) string {
	return list(t.Volumes, func(use spec.VolumeUse) string {
		return n.name(spec.Ref{Kind: spec.KindVolume, ID: spec.ID(use.Volume)})
	})
}

func mount(m spec.Mount) string {
	text := word(m.Source) + ":" + word(m.Target)
	if m.ReadOnly {
		text += ":ro"
	}
	return text
}

func availability(v *spec.Volume) string {
	if v.Removing {
		return "being removed"
	}
	return v.Spec.Availability.String()
}

func publications(v *spec.Volume) string {
	return list(v.Publications, func(p spec.Publication) string { return word(string(p.Node)) + "=" + p.State.String() })
}

func resources(r spec.Resources) string {
	if r == (spec.Resources{}) {
		return ""
	}
	return fmt.Sprintf("%g CPUs and %s MiB", float64(r.NanoCPUs)/1e9, strconv.FormatFloat(float64(r.Memory)/(1<<20), 'f', -1, 64))
}

func pairs(m map[string]string) string {
	return list(slices.Sorted(maps.Keys(m)), func(key string) string { return word(key + "=" + m[key]) })
}

func subnet(s spec.Subnet) string {
	text := s.Prefix.String()
	if s.Range.IsValid() {
		text += " range " + s.Range.String()
	}
	if s.Gateway.IsValid() {
		text += " gateway " + s.Gateway.String()
	}
	return text
}

func ports(all []spec.Port) string {
	return list(all, func(p spec.Port) string { return word(p.String()) })
}

const itemsPerList = 12

func list[T any](items []T, show func(T) string) string {
	var words []string
	for _, item := range items[:min(len(items), itemsPerList)] {
		words = append(words, show(item))
	}
	if len(items) > itemsPerList {
		words = append(words, fmt.Sprintf("and %d more", len(items)-itemsPerList))
	}
	return strings.Join(words, ", ")
}

// word quotes a name that could be taken for anything but a name.
func word(name string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }
	if strings.ContainsFunc(name, odd) || len(name) > 80 {
		return fmt.Sprintf("%.80q", name)
	}
	return name
}

func unlessZero[T comparable](v T) string {
	var zero T
	if v == zero {
		return ""
	}
	return fmt.Sprint(v)
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		return *p
	}
	return v
}

// summary says all the facts that have a value.
func summary(facts []fact) string {
	var parts []string
	for _, f := range facts {
		if f.value != "" {
			parts = append(parts, f.label+" "+f.value)
		}
	}
	return strings.Join(parts, "; ")
}
