package linearizability_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// simulation describes a legal concurrent history. It is made by a toy control
// plane that shares nothing with the model: each call takes effect at one
// random point between its two events.
type simulation struct {
	seed           uint64
	clients, calls int
	// Of 100 moves, how many are background commits; of 100 replies, how many
	// are lost.
	background, lost int
}

var hello = spec.Hello{
	Protocol:  1,
	Areas:     []spec.Area{spec.AreaAPI, spec.AreaPorts, spec.AreaSlots, spec.AreaUpdate, spec.AreaAssign},
	Abilities: []spec.Ability{spec.Log, spec.Concurrent},
}

type toy struct {
	*rand.Rand
	services []*spec.Service
	secrets  []*spec.Secret
	revision spec.Revision
	unsent   []*spec.Commit
	// heard is what the clients have been shown, latest last.
	heard []spec.Object
}

type client struct {
	req   *spec.Request
	reply *spec.Reply
}

func (s simulation) events() iter.Seq[spec.Event] {
	return func(yield func(spec.Event) bool) {
		t := &toy{Rand: rand.New(rand.NewPCG(s.seed, 0))}
		going := yield(spec.Event{Hello: &hello})
		emit := func(e spec.Event) { going = going && yield(e) }
		flush := func(upTo spec.Revision) {
			for ; len(t.unsent) > 0 && t.unsent[0].Revision <= upTo; t.unsent = t.unsent[1:] {
				emit(spec.Event{Commit: t.unsent[0]})
			}
		}
		clients := make([]client, s.clients)
		for begun, over := 0, 0; over < s.calls && going; {
			switch c := &clients[t.IntN(s.clients)]; {
			case t.IntN(100) < s.background:
				t.work()
			case c.req == nil && begun < s.calls:
				begun++
				c.req = t.request(spec.RequestID(begun))
				emit(spec.Event{Call: c.req})
			case c.req == nil:
			case c.reply == nil:
				c.reply = t.perform(c.req)
			default:
				if t.IntN(100) >= s.lost {
					flush(c.reply.Revision)
					emit(spec.Event{Reply: c.reply})
					t.heard = append(t.heard[max(len(t.heard)-6, 0):], c.reply.Objects...)
				}
				*c = client{}
				over++
			}
		}
		flush(t.revision)
		emit(spec.Event{Barrier: spec.Settled})
	}
}

func (t *toy) request(id spec.RequestID) *spec.Request {
	req := &spec.Request{ID: id, Kind: spec.KindService}
	var known spec.Object
	if len(t.heard) > 0 {
		known = t.heard[t.IntN(len(t.heard))]
	}
	switch move := t.IntN(12); {
	case move == 0:
		req.Op, req.Kind = spec.OpCreate, spec.KindSecret
		req.Secret = &spec.SecretSpec{Name: fmt.Sprint("key", t.IntN(2)), Data: spec.Payload{Size: 1, Digest: "d"}}
	case move < 3 || known == spec.Object{}:
		req.Op, req.Service = spec.OpCreate, t.spec(fmt.Sprint("web", t.IntN(3)), id)
	case move < 5:
		req.Op = spec.OpList
	case move < 9 && known.Service != nil:
		req.Op, req.Object, req.Version = spec.OpUpdate, known.Ref().ID, known.Version()
		req.Service, req.Rollback = t.spec(known.Service.Spec.Name, id), move == 8
		if t.IntN(4) == 0 {
			req.Version += spec.Version(t.IntN(5)) // A guess.
		}
	default:
		req.Op, req.Kind, req.Object = []spec.Op{spec.OpGet, spec.OpRemove}[move/11], known.Ref().Kind, known.Ref().ID
	}
	return req
}

func (t *toy) spec(name string, id spec.RequestID) *spec.ServiceSpec {
	s := service(name, fmt.Sprint("image", id))
	if t.IntN(3) == 0 {
		s.Endpoint = &spec.EndpointSpec{Ports: []spec.Port{{Target: 80, Published: 80 + t.Uint32N(2)}}}
	}
	if t.IntN(4) == 0 {
		s.Update = &spec.UpdateConfig{FailureAction: spec.FailureRollback}
	}
	if i := slices.IndexFunc(t.heard, func(o spec.Object) bool { return o.Secret != nil }); i >= 0 && t.IntN(2) == 0 {
		key := t.heard[i].Secret
		s.Task.Secrets = []spec.SecretRef{{Secret: key.ID, Name: key.Spec.Name, File: "key"}}
	}
	return s
}

// commit stamps an object with the next revision, and logs it.
func (t *toy) commit(cause spec.RequestID, o spec.Object, deleted bool) {
	t.revision++
	if s := o.Service; s != nil {
		t.services = slices.DeleteFunc(t.services, func(old *spec.Service) bool { return old.ID == s.ID })
		if !deleted {
			s.Version, t.services = spec.Version(t.revision), append(t.services, s)
		}
	} else {
		t.secrets = slices.DeleteFunc(t.secrets, func(old *spec.Secret) bool { return old.ID == o.Secret.ID })
		if !deleted {
			o.Secret.Version, t.secrets = spec.Version(t.revision), append(t.secrets, o.Secret)
		}
	}
	t.unsent = append(t.unsent, &spec.Commit{Revision: t.revision, Cause: cause, Changes: []spec.Change{{Object: o, Deleted: deleted}}})
}

// work rolls a service back, or lets its endpoint catch up.
func (t *toy) work() {
	if len(t.services) == 0 {
		return
	}
	s := *t.services[t.IntN(len(t.services))]
	if s.Spec.Update != nil && s.Previous != nil && t.IntN(2) == 0 {
		s.Spec, s.Previous, s.Update = *s.Previous, nil, spec.RollbackStarted
	} else {
		s.Endpoint = &spec.Endpoint{Ports: portsOf(&s.Spec)}
	}
	t.commit(0, spec.Object{Service: &s}, false)
}

func portsOf(s *spec.ServiceSpec) []spec.Port {
	if s.Endpoint == nil {
		return nil
	}
	return s.Endpoint.Ports
}

func (t *toy) objects(kind spec.Kind) (objects []spec.Object) {
	for _, s := range t.services {
		objects = append(objects, spec.Object{Service: s})
	}
	for _, s := range t.secrets {
		objects = append(objects, spec.Object{Secret: s})
	}
	return slices.DeleteFunc(objects, func(o spec.Object) bool { return o.Ref().Kind != kind })
}

func (t *toy) perform(req *spec.Request) *spec.Reply {
	reply := &spec.Reply{ID: req.ID}
	all := t.objects(req.Kind)
	i := slices.IndexFunc(all, func(o spec.Object) bool { return o.Ref().ID == req.Object })
	switch {
	case req.Op == spec.OpList:
		reply.Objects = all
	case req.Op == spec.OpCreate:
		reply.Objects, reply.Code = t.create(req)
	case i < 0:
		reply.Code = spec.NotFound
	case req.Op == spec.OpGet:
		reply.Objects = all[i : i+1]
	case req.Op == spec.OpUpdate:
		reply.Objects, reply.Code = t.update(req, *all[i].Service)
	case slices.ContainsFunc(t.services, func(s *spec.Service) bool {
		return len(s.Spec.Task.Secrets) > 0 && spec.ID(s.Spec.Task.Secrets[0].Secret) == req.Object
	}):
		reply.Code = spec.InvalidArgument
	default:
		t.commit(req.ID, all[i], true)
	}
	reply.Revision = t.revision
	return reply
}

func (t *toy) create(req *spec.Request) ([]spec.Object, spec.Code) {
	var o spec.Object
	switch {
	case slices.ContainsFunc(t.secrets, func(s *spec.Secret) bool { return req.Secret != nil && s.Spec.Name == req.Secret.Name }),
		slices.ContainsFunc(t.services, func(s *spec.Service) bool { return req.Service != nil && s.Spec.Name == req.Service.Name }):
		return nil, spec.AlreadyExists
	case req.Secret != nil:
		o.Secret = &spec.Secret{ID: spec.SecretID(fmt.Sprint("k", req.ID)), Spec: *req.Secret}
	case !t.fits(req.Service, ""):
		return nil, spec.InvalidArgument
	default:
		o.Service = &spec.Service{ID: spec.ServiceID(fmt.Sprint("s", req.ID)), Spec: *req.Service}
	}
	t.commit(req.ID, o, false)
	return []spec.Object{o}, spec.Accepted
}

func (t *toy) update(req *spec.Request, s spec.Service) ([]spec.Object, spec.Code) {
	old := s.Spec
	switch {
	case !req.Rollback && !t.fits(req.Service, s.ID):
		return nil, spec.InvalidArgument
	case req.Version != s.Version:
		return nil, spec.OutOfSequence
	case req.Rollback && s.Previous == nil:
		return nil, spec.FailedPrecondition
	case req.Rollback:
		s.Spec, s.Update = *s.Previous, spec.RollbackStarted
	default:
		s.Spec, s.Update = *req.Service, spec.NoUpdate
	}
	if !t.fits(&s.Spec, s.ID) {
		return nil, spec.InvalidArgument
	}
	s.Previous = &old
	t.commit(req.ID, spec.Object{Service: &s}, false)
	return []spec.Object{{Service: &s}}, spec.Accepted
}

// fits says whether a spec's secret exists and its port is free.
func (t *toy) fits(want *spec.ServiceSpec, self spec.ServiceID) bool {
	for _, ref := range want.Task.Secrets {
		if !slices.ContainsFunc(t.secrets, func(s *spec.Secret) bool { return s.ID == ref.Secret }) {
			return false
		}
	}
	for _, p := range portsOf(want) {
		for _, s := range t.services {
			if s.ID != self && (slices.Contains(portsOf(&s.Spec), p) || s.Endpoint != nil && slices.Contains(s.Endpoint.Ports, p)) {
				return false
			}
		}
	}
	return true
}
