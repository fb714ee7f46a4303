package model_test

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// What a user asks for.

// option changes a service's spec. It replaces what it changes, since specs
// share memory.
type option func(*spec.ServiceSpec)

func replicas(n uint64) option     { return func(s *spec.ServiceSpec) { s.Replicas = n } }
func image(name string) option     { return func(s *spec.ServiceSpec) { s.Task.Image = name } }
func global(s *spec.ServiceSpec)   { s.Mode = spec.Global }
func labelled(s *spec.ServiceSpec) { s.Labels = map[string]string{"tier": "front"} }

func noEndpoint(s *spec.ServiceSpec) { s.Endpoint = nil }

func dnsrr(s *spec.ServiceSpec) {
	s.Endpoint = &spec.EndpointSpec{Mode: spec.EndpointDNSRR, Ports: s.Endpoint.Ports}
}

func publish(words string) option {
	return func(s *spec.ServiceSpec) { s.Endpoint = &spec.EndpointSpec{Ports: ports(words)} }
}

func on(words string) option {
	return func(s *spec.ServiceSpec) { s.Task.Networks = networkRefs(words) }
}
func legacy(words string) option {
	return func(s *spec.ServiceSpec) { s.LegacyNetworks = networkRefs(words) }
}

func restart(p spec.RestartPolicy) option       { return func(s *spec.ServiceSpec) { s.Task.Restart = &p } }
func updateConfig(c spec.UpdateConfig) option   { return func(s *spec.ServiceSpec) { s.Update = &c } }
func rollbackConfig(c spec.UpdateConfig) option { return func(s *spec.ServiceSpec) { s.Rollback = &c } }

// mounts takes words such as "secret:db" and "config:site=/etc/site".
func mounts(words string) option {
	return func(s *spec.ServiceSpec) {
		s.Task.Secrets, s.Task.Configs = nil, nil
		for word := range strings.FieldsSeq(words) {
			word, file, _ := strings.Cut(word, "=")
			r := ref(word)
			if file == "" {
				file = string(r.ID)
			}
			if r.Kind == spec.KindSecret {
				s.Task.Secrets = append(s.Task.Secrets, spec.SecretRef{Secret: spec.SecretID(r.ID), Name: string(r.ID), File: file})
			} else {
				s.Task.Configs = append(s.Task.Configs, spec.ConfigRef{Config: spec.ConfigID(r.ID), Name: string(r.ID), File: file})
			}
		}
	}
}

func resource(word string) option {
	return func(s *spec.ServiceSpec) { s.Task.Resources = []spec.Ref{ref(word)} }
}

// ref reads "service:web".
func ref(word string) spec.Ref {
	kind, id, _ := strings.Cut(word, ":")
	return spec.Ref{Kind: spec.Kind(kind), ID: spec.ID(id)}
}

// ports reads words such as "8080:80", ":53/udp" and "8080:80/host".
func ports(words string) (list []spec.Port) {
	for word := range strings.FieldsSeq(words) {
		parts := strings.Split(word, "/")
		published, target, _ := strings.Cut(parts[0], ":")
		p := spec.Port{Published: uint32(number("0" + published)), Target: uint32(number(target))}
		for _, part := range parts[1:] {
			if p.Mode.UnmarshalText([]byte(part)) != nil && p.Protocol.UnmarshalText([]byte(part)) != nil {
				p.Name = part
			}
		}
		list = append(list, p)
	}
	return list
}

func number(digits string) uint64 {
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

// networkRefs reads words such as "front", "front=10.1.0.2" and "front,alias".
func networkRefs(words string) (refs []spec.NetworkRef) {
	for word := range strings.FieldsSeq(words) {
		parts := strings.Split(word, ",")
		network, address, given := strings.Cut(parts[0], "=")
		r := spec.NetworkRef{Network: spec.NetworkID(network), Aliases: parts[1:]}
		if given {
			r.Address = netip.MustParseAddr(address)
		}
		refs = append(refs, r)
	}
	return refs
}

func vips(words string) (list []spec.VIP) {
	for _, r := range networkRefs(words) {
		list = append(list, spec.VIP{Network: r.Network, Address: r.Address})
	}
	return list
}

func attachments(words string) (list []spec.Attachment) {
	for _, r := range networkRefs(words) {
		list = append(list, spec.Attachment{Network: r.Network, Address: r.Address, Aliases: r.Aliases})
	}
	return list
}

// subnetSpecs reads words such as "10.1.0.0/24,range=10.1.0.16/28,gateway=10.1.0.9".
func subnetSpecs(words string) (list []spec.SubnetSpec) {
	for word := range strings.FieldsSeq(words) {
		var s spec.SubnetSpec
		word, s.Gateway, _ = strings.Cut(word, ",gateway=")
		s.Subnet, s.Range, _ = strings.Cut(word, ",range=")
		list = append(list, s)
	}
	return list
}

func specWith(s spec.ServiceSpec, options ...option) *spec.ServiceSpec {
	for _, change := range options {
		change(&s)
	}
	return &s
}

// newService has no replicas unless an option says so.
func newService(name string, options ...option) spec.Request {
	s := spec.ServiceSpec{Name: name, Mode: spec.Replicated, Task: spec.TaskSpec{Image: "v1"}, Endpoint: &spec.EndpointSpec{}}
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: specWith(s, options...)}
}

// newNetwork makes the ingress network if the name starts with "ingress".
func newNetwork(name, subnets string) spec.Request {
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindNetwork, Network: &spec.NetworkSpec{
		Name: name, Ingress: strings.HasPrefix(name, "ingress"), Subnets: subnetSpecs(subnets),
	}}
}

func newSecret(name string, size int) spec.Request {
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindSecret, Secret: &spec.SecretSpec{
		Name: name, Data: spec.Payload{Size: size, Digest: name},
	}}
}

func newDriverSecret(name string) spec.Request {
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindSecret, Secret: &spec.SecretSpec{Name: name, Driver: "vault"}}
}

func newConfig(name string, size int) spec.Request {
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindConfig, Config: &spec.ConfigSpec{
		Name: name, Data: spec.Payload{Size: size, Digest: name},
	}}
}

func newVolume(name string, secrets ...spec.SecretID) spec.Request {
	v := spec.VolumeSpec{Name: name, Driver: "csi"}
	for _, id := range secrets {
		v.Secrets = append(v.Secrets, spec.VolumeSecret{Key: "key", Secret: id})
	}
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindVolume, Volume: &v}
}

func about(op spec.Op, word string) spec.Request {
	return spec.Request{Op: op, Kind: ref(word).Kind, Object: ref(word).ID}
}

func get(word string) spec.Request     { return about(spec.OpGet, word) }
func removal(word string) spec.Request { return about(spec.OpRemove, word) }
func list(kind spec.Kind) spec.Request { return spec.Request{Op: spec.OpList, Kind: kind} }

func forced(req spec.Request) spec.Request {
	req.Force = true
	return req
}

func quoting(version spec.Version, req spec.Request) spec.Request {
	req.Version = version
	return req
}

// edit is the update that a client sends after it has read the service.
func (h *history) edit(name string, options ...option) spec.Request {
	req, s := about(spec.OpUpdate, "service:"+name), h.stored("service:"+name).Service
	req.Version, req.Service = s.Version, specWith(s.Spec, options...)
	return req
}

func (h *history) rollbackOf(name string, options ...option) spec.Request {
	req := h.edit(name, options...)
	req.Rollback = true
	return req
}

// stored panics for an object that is missing: that is a slip in the test.
func (h *history) stored(word string) spec.Object {
	o, ok := h.store[ref(word)]
	if !ok {
		panic("the history has no " + word)
	}
	return o
}

func (h *history) create(name string, options ...option) { h.accept(newService(name, options...)) }
func (h *history) update(name string, options ...option) { h.accept(h.edit(name, options...)) }
func (h *history) remove(word string)                    { h.accept(forced(removal(word))) }
func (h *history) secret(name string)                    { h.accept(newSecret(name, 8)) }
func (h *history) config(name string)                    { h.accept(newConfig(name, 8)) }

func (h *history) availability(node string, to spec.Availability) {
	req := about(spec.OpUpdate, "node:"+node)
	req.Version, req.NodeSpec = h.stored("node:"+node).Version(), &spec.NodeSpec{Availability: to}
	h.accept(req)
}
