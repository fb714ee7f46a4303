package addr

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// serviceMemory is what the rules on addresses need of a service's past.
type serviceMemory struct {
	// promised are the VIPs that it must keep. They are promised when the endpoint
	// matches the spec and no loop can be acting on an older one. Each later spec
	// takes away those that it does not need.
	promised []spec.VIP
	// Every spec since these ticks has had an ingress port, or the present networks.
	ingressSince, networksSince evidence.Tick
	// endpoints are the latest that a task may have copied. Complete says that
	// there were no others before.
	endpoints []spec.Endpoint
	complete  bool
}

// endpointChange is a commit's change to the endpoint of a service, with the VIPs
// that were promised before it.
type endpointChange struct {
	service  *spec.Service
	old, new spec.Endpoint
	promised []spec.VIP
}

func (m Memory) of(id spec.ServiceID) serviceMemory { return OrEmpty(m.byService.Get(id)) }

func (f *facts) noteService(s evidence.ServiceChange) {
	if s.New == nil {
		f.byService = f.byService.Without(s.Old.ID)
		return
	}
	newSpec, newEndpoint := f.SpecChanged(s.Old, s.New), evidence.ChangesEndpoint(s)
	if !newSpec && !newEndpoint {
		return
	}
	m := f.of(s.New.ID)
	if newSpec {
		m.noteSpec(f.Facts, s)
	}
	if newEndpoint {
		c := endpointChange{s.New, EndpointOf(s.Old), EndpointOf(s.New), m.promised}
		f.endpoints = append(f.endpoints, c)
		m.noteEndpoint(c.new)
		// What has been lost is not lost again at the next commit.
		if len(f.lostVIPs(m.promised, c.new)) > 0 {
			m.promised = nil
		}
		if len(f.OlderSpecs(s.New.ID)) == 0 && !f.Gap(s.New).Open() {
			m.promised = c.new.VIPs
		}
	}
	f.byService = f.byService.With(s.New.ID, &m)
}

// noteRest renews the promises that had to wait for the loops to catch up.
func (f *facts) noteRest() {
	for id := range f.Rest.Written.All {
		if s := f.Service(id); s != nil && len(f.OlderSpecs(id)) > 0 && !f.Gap(s).Open() {
			m := f.of(id)
			m.promised = EndpointOf(s).VIPs
			f.byService = f.byService.With(id, &m)
		}
	}
}

func (m *serviceMemory) noteSpec(f *lifecycle.Facts, s evidence.ServiceChange) {
	next := &s.New.Spec
	m.complete = m.complete || s.Old == nil
	m.promised = plans.PlanAddresses(next, f.Ingress, m.promised).Keep
	if f.SpecsUnknown {
		m.promised = nil
	}
	if s.Old == nil || !NeedsIngress(&s.Old.Spec) {
		m.ingressSince = f.Tick
	}
	if s.Old == nil || !slices.EqualFunc(NetworksOf(&s.Old.Spec), NetworksOf(next), spec.NetworkRef.Equal) {
		m.networksSince = f.Tick
	}
	if len(PortsOf(next)) == 0 && (len(plans.VIPNetworks(next, "")) == 0 || !f.Hello.Has(spec.FeatureVIPs)) {
		m.noteEndpoint(spec.Endpoint{}) // It needs none, and a task may copy that.
	}
}

func (m *serviceMemory) noteEndpoint(e spec.Endpoint) {
	const most = 32
	if m.hadEndpoint(e) {
		return
	}
	m.endpoints = lists.With(m.endpoints, e)
	if len(m.endpoints) > most {
		m.endpoints, m.complete = m.endpoints[1:], false
	}
}

func (m serviceMemory) hadEndpoint(e spec.Endpoint) bool {
	return slices.ContainsFunc(m.endpoints, func(o spec.Endpoint) bool { return SameAllocation(e, o) })
}

// noteTask follows a task while it is new.
func (f *facts) noteTask(t evidence.TaskChange) {
	wasNew, isNew := t.Old != nil && t.Old.State == spec.TaskNew, t.New != nil && t.New.State == spec.TaskNew
	if t.New != nil && !isNew && !Ended(t.New) && (wasNew || t.Old == nil) {
		made := f.Rest.Tick
		if wasNew {
			made = f.made.Get(t.New.ID)
		}
		f.allocated = append(f.allocated, allocatedTask{t.New, made})
	}
	switch {
	case isNew && t.Old == nil:
		f.made = f.made.With(t.New.ID, f.Tick)
	case wasNew && !isNew:
		f.made = f.made.Without(t.Old.ID)
	}
}

// noteCrowding follows the nodes that the ingress network has had no room for.
// Those that a reset restores without an address may be such nodes.
func (f *facts) noteCrowding() {
	for _, n := range f.Commit.Nodes {
		if n.New == nil || f.onIngress(n.New) {
			f.crowdedOut = f.crowdedOut.Without(n.Latest().ID)
		}
	}
	if !f.Resets() && (len(f.Commit.Edits) == 0 || !f.ingressIsFull()) {
		return
	}
	for n := range f.Nodes.Values {
		if !f.onIngress(n) {
			f.crowdedOut = f.crowdedOut.With(n.ID, f.Ingress)
		}
	}
}

func (f facts) ingressIsFull() bool {
	n := f.Network(f.Ingress)
	if n == nil || !Allocated(n) {
		return false
	}
	// Most commits are spared the exact count.
	return int64(f.Addresses.Get(n.ID).Len()) >= Capacity(n.Subnets[0]) && waits.New(&f.Evidence).RoomOn(n.ID).Free == 0
}

func (f facts) onIngress(n *spec.Node) bool {
	return slices.ContainsFunc(n.Attachments, func(a spec.Attachment) bool {
		return a.Network == f.Ingress && a.Address.IsValid()
	})
}
