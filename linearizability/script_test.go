package linearizability_test

import (
	"fmt"

	"github.com/swarmspec/swarmspec/spec"
)

// script writes a history out by hand. It does as it is told, right or wrong.
// A version is the revision that wrote it.
type script struct {
	events   []spec.Event
	calls    spec.RequestID
	revision spec.Revision
}

func newScript(areas ...spec.Area) *script {
	h := hello
	h.Areas = append(areas, h.Areas...)
	return &script{events: []spec.Event{{Hello: &h}}}
}

func service(name, image string, ports ...spec.Port) *spec.ServiceSpec {
	s := &spec.ServiceSpec{Name: name, Mode: spec.Replicated, Task: spec.TaskSpec{Image: image}}
	if ports != nil {
		s.Endpoint = &spec.EndpointSpec{Ports: ports}
	}
	return s
}

func (s *script) call(req spec.Request) *spec.Request {
	s.calls++
	req.ID = s.calls
	if req.Kind == "" {
		req.Kind = spec.KindService
	}
	s.events = append(s.events, spec.Event{Call: &req})
	return &req
}

func (s *script) create(want *spec.ServiceSpec) *spec.Request {
	return s.call(spec.Request{Op: spec.OpCreate, Service: want})
}

func (s *script) update(old *spec.Service, want *spec.ServiceSpec) *spec.Request {
	return s.call(spec.Request{Op: spec.OpUpdate, Object: spec.ID(old.ID), Version: old.Version, Service: want})
}

func (s *script) get(of *spec.Service) *spec.Request {
	return s.call(spec.Request{Op: spec.OpGet, Object: spec.ID(of.ID)})
}

func (s *script) list() *spec.Request { return s.call(spec.Request{Op: spec.OpList}) }

func (s *script) remove(of *spec.Service) *spec.Request {
	return s.call(spec.Request{Op: spec.OpRemove, Object: spec.ID(of.ID)})
}

func (s *script) log(cause spec.RequestID, change spec.Change) {
	s.revision++
	s.events = append(s.events, spec.Event{Commit: &spec.Commit{Revision: s.revision, Cause: cause, Changes: []spec.Change{change}}})
}

// commit carries out a create, or an update or removal of old.
func (s *script) commit(req *spec.Request, old *spec.Service) *spec.Service {
	if req.Op == spec.OpRemove {
		s.log(req.ID, spec.Change{Object: spec.Object{Service: old}, Deleted: true})
		return nil
	}
	written := &spec.Service{ID: spec.ServiceID(fmt.Sprint("s", req.ID)), Version: spec.Version(s.revision + 1), Spec: *req.Service}
	if old != nil {
		written.ID, written.Previous, written.Endpoint = old.ID, &old.Spec, old.Endpoint
	}
	s.log(req.ID, spec.Change{Object: spec.Object{Service: written}})
	return written
}

// background writes a service with no call behind it.
func (s *script) background(written spec.Service) *spec.Service {
	written.Version = spec.Version(s.revision + 1)
	s.log(0, spec.Change{Object: spec.Object{Service: &written}})
	return &written
}

func (s *script) accept(req *spec.Request, shown ...*spec.Service) {
	reply := &spec.Reply{ID: req.ID, Revision: s.revision}
	for _, service := range shown {
		if service != nil {
			reply.Objects = append(reply.Objects, spec.Object{Service: service})
		}
	}
	s.events = append(s.events, spec.Event{Reply: reply})
}

func (s *script) refuse(req *spec.Request, code spec.Code) {
	s.events = append(s.events, spec.Event{Reply: &spec.Reply{ID: req.ID, Revision: s.revision, Code: code}})
}

// do commits a write and accepts it.
func (s *script) do(req *spec.Request, old *spec.Service) *spec.Service {
	written := s.commit(req, old)
	s.accept(req, written)
	return written
}

func (s *script) web() *spec.Service { return s.do(s.create(service("web", "one")), nil) }

func (s *script) network(name string) *spec.Network { return s.networkOf(spec.NetworkSpec{Name: name}) }

func (s *script) networkOf(want spec.NetworkSpec) *spec.Network {
	req := s.call(spec.Request{Op: spec.OpCreate, Kind: spec.KindNetwork, Network: &want})
	o := spec.Object{Network: &spec.Network{ID: spec.NetworkID(want.Name), Version: spec.Version(s.revision + 1), Spec: *req.Network}}
	s.log(req.ID, spec.Change{Object: o})
	s.events = append(s.events, spec.Event{Reply: &spec.Reply{ID: req.ID, Revision: s.revision, Objects: []spec.Object{o}}})
	return o.Network
}

func (s *script) barrier() { s.events = append(s.events, spec.Event{Barrier: spec.Settled}) }
