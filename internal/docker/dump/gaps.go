package dump

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// Gaps says, for each kind of which the swarm may have more than the dump, why
// that is so. People often save one service, or one stack.
func (d *Dump) Gaps() map[spec.Kind]string {
	gaps := map[spec.Kind]string{}
	if !d.Unfiltered {
		d.findStrayReferences(gaps)
		d.findStrayContainers(gaps)
	}
	for _, kind := range spec.Kinds() {
		if !slices.Contains(d.Kinds, kind) {
			gaps[kind] = "none were read"
		}
	}
	if !slices.ContainsFunc(d.Services, mountsVolume) {
		delete(gaps, spec.KindVolume) // Then no volume could matter.
	}
	return gaps
}

// Picked reports whether a person has picked the networks. Then the services on
// them may be a choice too, although nothing refers to one that is missing.
func (d *Dump) Picked() bool {
	local := func(n network.Inspect) bool { return n.Scope != translate.SwarmScope }
	ingress := func(n network.Inspect) bool { return n.Ingress }
	return !d.Unfiltered && !slices.ContainsFunc(d.Networks, local) && (len(d.Networks) == 1 || !slices.ContainsFunc(d.Networks, ingress))
}

func mountsVolume(s translate.Service) bool {
	return len(new(translate.Translator).ReadTaskSpec(s.Spec.TaskTemplate).Mounts) > 0
}

func (d *Dump) ids() map[string]bool {
	ids := map[string]bool{}
	for _, n := range d.Nodes {
		ids[n.ID] = true
	}
	for _, n := range d.Networks {
		ids[n.ID] = true
	}
	for _, s := range d.Secrets {
		ids[s.ID] = true
	}
	for _, c := range d.Configs {
		ids[c.ID] = true
	}
	for _, s := range d.Services {
		ids[s.ID] = true
	}
	return ids
}

// findStrayReferences looks for objects that are in use, and so cannot have
// been removed.
func (d *Dump) findStrayReferences(gaps map[spec.Kind]string) {
	ids := d.ids()
	need := func(kind spec.Kind, id, user string) {
		if id != "" && !ids[id] && gaps[kind] == "" {
			gaps[kind] = fmt.Sprintf("%s has %s %s, which is not among them", user, kind, id)
		}
	}
	for _, s := range d.Services {
		user, task := "service "+s.Spec.Name, new(translate.Translator).ReadTaskSpec(s.Spec.TaskTemplate)
		for _, vip := range s.Endpoint.VirtualIPs {
			if vip.Addr.IsValid() {
				need(spec.KindNetwork, vip.NetworkID, user)
			}
		}
		for _, ref := range task.Secrets {
			need(spec.KindSecret, string(ref.Secret), user)
		}
		for _, ref := range task.Configs {
			need(spec.KindConfig, string(ref.Config), user)
		}
	}
	for i := range d.Tasks {
		if t := &d.Tasks[i]; t.DesiredState == swarm.TaskStateRunning {
			need(spec.KindService, t.ServiceID, "a task")
			need(spec.KindNode, t.NodeID, "a task")
			for _, on := range t.NetworksAttachments {
				if on.Network.DriverState.Name == translate.Overlay {
					need(spec.KindNetwork, on.Network.ID, "a task")
				}
			}
		}
	}
}

// findStrayContainers looks at the containers of the node that was asked.
func (d *Dump) findStrayContainers(gaps map[spec.Kind]string) {
	addresses := map[netip.Prefix]bool{}
	for i := range d.Tasks {
		for _, on := range d.Tasks[i].NetworksAttachments {
			for _, address := range on.Addresses {
				addresses[address] = true
			}
		}
	}
	for _, n := range d.Networks {
		for id, container := range n.Containers {
			nodesOwn := id == n.Name+"-sbox" || id == "ingress-sbox" || strings.HasPrefix(id, "lb-")
			if translate.IsOverlay(n.Network) && !n.Attachable && !nodesOwn && !addresses[container.IPv4Address] {
				gaps[spec.KindTask] = fmt.Sprintf("network %s has a container whose task is not among them", n.Name)
			}
		}
	}
}

// Objects translates the swarm.
func (d *Dump) Objects(t *translate.Translator) []spec.Object {
	ids := d.ids()
	for _, s := range d.Services {
		for _, ref := range slices.Concat(s.Spec.TaskTemplate.Networks, s.Spec.Networks) {
			// A network in use cannot be removed, and no list shows the swarm's
			// own "host" and "bridge".
			hasAddress := func(vip swarm.EndpointVirtualIP) bool { return vip.NetworkID == ref.Target && vip.Addr.IsValid() }
			if !ids[ref.Target] && slices.Contains(d.Kinds, spec.KindNetwork) && !slices.ContainsFunc(s.Endpoint.VirtualIPs, hasAddress) {
				t.NodeLocal(ref.Target)
			}
		}
	}
	cluster := d.Cluster
	cluster.Networks = d.withoutLocalSubnets()
	return t.ReadCluster(cluster)
}

// withoutLocalSubnets undoes what `docker network inspect` adds. It shows a node's
// own copy of an overlay, which with --ipv6 has a subnet of the node's choosing.
// Such a one is told from the swarm's by having no VIP or task in it.
func (d *Dump) withoutLocalSubnets() []network.Inspect {
	used := map[netip.Prefix]bool{}
	for _, s := range d.Services {
		for _, vip := range s.Endpoint.VirtualIPs {
			used[vip.Addr.Masked()] = true
		}
	}
	for i := range d.Tasks {
		for _, on := range d.Tasks[i].NetworksAttachments {
			for _, address := range on.Addresses {
				used[address.Masked()] = true
			}
		}
	}
	local := func(c network.IPAMConfig) bool { return c.Subnet.Addr().Is6() && !used[c.Subnet] }
	networks := slices.Clone(d.Networks)
	for i, n := range networks {
		if own := slices.DeleteFunc(slices.Clone(n.IPAM.Config), local); len(own) > 0 {
			networks[i].IPAM.Config = own
		}
	}
	return networks
}
