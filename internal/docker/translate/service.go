package translate

import (
	"net/netip"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// ServiceSpec is Docker's, with the list of networks that old engines and
// clients have and that today's type drops.
type ServiceSpec struct {
	swarm.ServiceSpec
	Networks []swarm.NetworkAttachmentConfig `json:",omitempty"`
}

// Service is Docker's, with specs of type [ServiceSpec] in place of its own.
type Service struct {
	swarm.Service
	Spec         ServiceSpec
	PreviousSpec *ServiceSpec `json:",omitempty"`
}

// Networks finds a network, or returns nil. Docker writes each address with the
// length of its subnet.
type Networks func(spec.NetworkID) *spec.Network

// ReadService reads a service.
func (t *Translator) ReadService(d Service) *spec.Service {
	s := &spec.Service{
		ID:            spec.ServiceID(t.ReadID(d.ID)),
		Version:       spec.Version(d.Version.Index),
		Spec:          t.ReadServiceSpec(d.Spec),
		Endpoint:      t.readEndpoint(d.Endpoint),
		Update:        updateStates.read(orZero(d.UpdateStatus).State),
		UpdateMessage: orZero(d.UpdateStatus).Message,
		Iteration:     orZero(d.JobStatus).JobIteration.Index,
	}
	if d.PreviousSpec != nil {
		s.Previous = new(t.ReadServiceSpec(*d.PreviousSpec))
	}
	return s
}

// WriteService writes a service, without its times and its count of tasks.
func (t *Translator) WriteService(s *spec.Service, networks Networks) Service {
	d := Service{Spec: t.WriteServiceSpec(s.Spec)}
	d.ID, d.Meta = writeID(t, spec.KindService, s.ID), meta(s.Version)
	d.Endpoint = t.writeEndpoint(orZero(s.Endpoint), networks)
	if s.Previous != nil {
		d.PreviousSpec = new(t.WriteServiceSpec(*s.Previous))
	}
	if s.Update != spec.NoUpdate {
		d.UpdateStatus = &swarm.UpdateStatus{State: updateStates.write(s.Update), Message: s.UpdateMessage}
	}
	if s.Spec.Mode.IsJob() {
		d.JobStatus = &swarm.JobStatus{JobIteration: swarm.Version{Index: s.Iteration}}
	}
	return d
}

// ReadServiceSpec reads a spec whose networks are named by their IDs. One from
// a client should first pass [CheckServiceSpec].
func (t *Translator) ReadServiceSpec(d ServiceSpec) spec.ServiceSpec {
	s := spec.ServiceSpec{
		Name:           d.Name,
		Labels:         nilIfEmpty(d.Labels),
		Task:           *t.ReadTaskSpec(d.TaskTemplate),
		LegacyNetworks: t.readNetworkRefs(d.Networks),
		Endpoint:       readEndpointSpec(d.EndpointSpec),
		Update:         readUpdateConfig(d.UpdateConfig),
		Rollback:       readUpdateConfig(d.RollbackConfig),
	}
	switch mode := d.Mode; {
	case mode.Global != nil:
		s.Mode = spec.Global
	case mode.GlobalJob != nil:
		s.Mode = spec.GlobalJob
	case mode.ReplicatedJob != nil:
		s.Mode = spec.ReplicatedJob
		s.MaxConcurrent = valueOr(mode.ReplicatedJob.MaxConcurrent, 1)
		s.Completions = valueOr(mode.ReplicatedJob.TotalCompletions, s.MaxConcurrent)
	default:
		s.Mode = spec.Replicated
		s.Replicas = valueOr(orZero(mode.Replicated).Replicas, 1)
	}
	return s
}

// WriteServiceSpec writes a spec. The API cannot say all that a spec can: no
// mode, a monitor of zero, an unknown protocol, a requested address or a
// resource reference. Such a spec reads back as another.
func (t *Translator) WriteServiceSpec(s spec.ServiceSpec) ServiceSpec {
	d := ServiceSpec{Networks: each(s.LegacyNetworks, t.writeNetworkRef)}
	d.Annotations = annotations(s.Name, s.Labels)
	d.TaskTemplate = t.WriteTaskSpec(&s.Task)
	d.TaskTemplate.Runtime = swarm.RuntimeContainer
	d.EndpointSpec = writeEndpointSpec(s.Endpoint)
	d.UpdateConfig, d.RollbackConfig = writeUpdateConfig(s.Update), writeUpdateConfig(s.Rollback)
	switch s.Mode {
	case spec.Replicated:
		d.Mode.Replicated = &swarm.ReplicatedService{Replicas: &s.Replicas}
	case spec.Global:
		d.Mode.Global = &swarm.GlobalService{}
	case spec.ReplicatedJob:
		d.Mode.ReplicatedJob = &swarm.ReplicatedJob{MaxConcurrent: &s.MaxConcurrent, TotalCompletions: &s.Completions}
	case spec.GlobalJob:
		d.Mode.GlobalJob = &swarm.GlobalJob{}
	}
	return d
}

func readUpdateConfig(d *swarm.UpdateConfig) *spec.UpdateConfig {
	if d == nil {
		return nil
	}
	c := &spec.UpdateConfig{
		Parallelism: d.Parallelism, Delay: d.Delay, MaxFailureRatio: d.MaxFailureRatio,
		FailureAction: failureActions.read(d.FailureAction), Order: updateOrders.read(d.Order),
	}
	if d.Monitor != 0 {
		c.Monitor = new(d.Monitor)
	}
	return c
}

func writeUpdateConfig(c *spec.UpdateConfig) *swarm.UpdateConfig {
	if c == nil {
		return nil
	}
	return &swarm.UpdateConfig{
		Parallelism: c.Parallelism, Delay: c.Delay, MaxFailureRatio: c.MaxFailureRatio, Monitor: orZero(c.Monitor),
		FailureAction: failureActions.write(c.FailureAction), Order: updateOrders.write(c.Order),
	}
}

func (t *Translator) readEndpoint(d swarm.Endpoint) *spec.Endpoint {
	e := spec.Endpoint{Ports: each(d.Ports, readPort)}
	// Only an absent spec is written without a mode.
	if d.Spec.Mode != "" {
		e.Spec = readEndpointSpec(&d.Spec)
	}
	for _, vip := range d.VirtualIPs {
		if !t.nodeLocal.get(vip.NetworkID) {
			e.VIPs = append(e.VIPs, spec.VIP{Network: spec.NetworkID(t.ReadID(vip.NetworkID)), Address: vip.Addr.Addr()})
		}
	}
	if e.Spec == nil && e.Ports == nil && e.VIPs == nil {
		return nil
	}
	return &e
}

func (t *Translator) writeEndpoint(e spec.Endpoint, networks Networks) swarm.Endpoint {
	return swarm.Endpoint{
		Spec:  orZero(writeEndpointSpec(e.Spec)),
		Ports: each(e.Ports, writePort),
		VirtualIPs: each(e.VIPs, func(vip spec.VIP) swarm.EndpointVirtualIP {
			return swarm.EndpointVirtualIP{
				NetworkID: writeID(t, spec.KindNetwork, vip.Network),
				Addr:      inSubnet(vip.Address, networks(vip.Network)),
			}
		}),
	}
}

func inSubnet(address netip.Addr, n *spec.Network) netip.Prefix {
	for _, subnet := range orZero(n).Subnets {
		if subnet.Prefix.Contains(address) {
			return netip.PrefixFrom(address, subnet.Prefix.Bits())
		}
	}
	return netip.PrefixFrom(address, address.BitLen())
}

func readEndpointSpec(d *swarm.EndpointSpec) *spec.EndpointSpec {
	if d == nil {
		return nil
	}
	return &spec.EndpointSpec{Mode: endpointModes.read(d.Mode), Ports: each(d.Ports, readPort)}
}

func writeEndpointSpec(e *spec.EndpointSpec) *swarm.EndpointSpec {
	if e == nil {
		return nil
	}
	return &swarm.EndpointSpec{Mode: endpointModes.write(e.Mode), Ports: each(e.Ports, writePort)}
}

func readPort(d swarm.PortConfig) spec.Port {
	return spec.Port{
		Name: d.Name, Target: d.TargetPort, Published: d.PublishedPort,
		Protocol: protocols.readAnyCase(d.Protocol), Mode: publishModes.readAnyCase(d.PublishMode),
	}
}

func writePort(p spec.Port) swarm.PortConfig {
	return swarm.PortConfig{
		Name: p.Name, TargetPort: p.Target, PublishedPort: p.Published,
		Protocol: protocols.write(p.Protocol), PublishMode: publishModes.write(p.Mode),
	}
}

// WriteUpdateState is Docker's word for the state, and empty before any update.
func WriteUpdateState(state spec.UpdateState) string { return string(updateStates.write(state)) }
