package audit

import (
	"cmp"
	"math"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Room is what becomes of the addresses that a network can give out.
type Room struct {
	Network Object         `json:"network"`
	Subnets []netip.Prefix `json:"subnets"`
	// All is the sum of the five counts that follow.
	All   int64 `json:"all"`
	VIPs  int64 `json:"vips"`
	Tasks int64 `json:"tasks"`
	Nodes int64 `json:"nodes"`
	// Unowned addresses are in use by the engine's count, with no known owner.
	Unowned int64 `json:"unowned"`
	Free    int64 `json:"free"`
	// Surge is what the start-first updates of all services take, if they come
	// at once, as in a stack deploy.
	Surge int64 `json:"surge"`
	// Counted says that the engine counted the addresses in use. If it did not,
	// and if Partial says that some owners are unknown, fewer may be free.
	Counted bool `json:"counted"`
	Partial bool `json:"partial"`
}

func (c *cluster) room() []Room {
	surges, counts := c.surges(), model.Rooms(c.state)
	rooms, ownersMissing := []Room{}, !c.knows(spec.KindService, spec.KindTask, spec.KindNode) || c.dump.Picked()
	for _, o := range c.List(spec.KindNetwork) {
		n := o.Network
		held := counts[n.ID]
		if held.All == 0 {
			continue
		}
		r := Room{
			Network: c.object(o.Ref()), All: held.All, VIPs: held.VIPs, Tasks: held.Tasks, Nodes: held.Nodes, Free: held.Free,
			Partial: ownersMissing || c.networks[n.ID].Attachable && !c.dump.Standalone,
		}
		for _, subnet := range n.Subnets {
			r.Subnets = append(r.Subnets, subnet.Prefix)
		}
		// A count that leaves out known owners is one node's, and not the swarm's.
		if free, counted := c.freeByEngine(n); counted && free <= r.All-r.VIPs-r.Tasks {
			r.Counted, r.Unowned, r.Free = true, max(r.Free-free, 0), min(r.Free, free)
		}
		// A new task may bring a further node onto the network.
		r.Surge = surges[n.ID] + min(surges[n.ID], max(int64(len(c.dump.Nodes))-r.Nodes, 0))
		c.tight[r.Network.ID] = r.Tight()
		rooms = append(rooms, r)
	}
	slices.SortFunc(rooms, func(a, b Room) int {
		return cmp.Or(cmp.Compare(a.spare(), b.spare()), cmp.Compare(a.Network.Name, b.Network.Name))
	})
	return rooms
}

// Tight reports whether under a tenth is free, or too little for start-first updates.
func (r Room) Tight() bool { return r.Free*10 < r.All || r.Surge > r.Free }

// spare is the share of the addresses that is free even during a surge.
func (r Room) spare() float64 { return float64(r.Free-r.Surge) / float64(r.All) }

// freeByEngine is the count that Docker 29 gives of each subnet. Those of IPv6
// are too large to compare.
func (c *cluster) freeByEngine(n *spec.Network) (free int64, counted bool) {
	status := c.networks[n.ID].Status
	if status == nil {
		return 0, false
	}
	for _, subnet := range n.Subnets {
		count, ok := status.IPAM.Subnets[subnet.Prefix]
		if !ok || !subnet.Prefix.Addr().Is4() {
			return 0, false
		}
		free += int64(min(count.DynamicIPsAvailable, math.MaxUint32))
	}
	return free, true
}

// surges counts the tasks that start-first updates would add to each network.
func (c *cluster) surges() map[spec.NetworkID]int64 {
	surges := map[spec.NetworkID]int64{}
	for s := range c.Services() {
		update := s.Spec.Update
		if update.Order != spec.StartFirst || s.Spec.Mode.IsJob() {
			continue
		}
		tasks := min(s.Spec.Replicas, math.MaxUint32)
		if s.Spec.Mode == spec.Global {
			tasks = uint64(count(slices.Collect(c.TasksOf(s.ID)), wanted))
		}
		for _, id := range c.taskNetworks(s) {
			surges[id] += int64(min(tasks, cmp.Or(update.Parallelism, tasks)))
		}
	}
	return surges
}

// taskNetworks are those on which each task of a service gets an address. They
// are the ones on which it would have a VIP.
func (c *cluster) taskNetworks(s *spec.Service) []spec.NetworkID {
	withVIPs := s.Spec
	if e := s.Spec.Endpoint; e != nil {
		withVIPs.Endpoint = &spec.EndpointSpec{Ports: e.Ports}
	}
	return model.PlanAddresses(&withVIPs, c.ingress(), nil).Need
}

func (c *cluster) ingress() spec.NetworkID {
	if n := c.Ingress(); n != nil {
		return n.ID
	}
	return ""
}
