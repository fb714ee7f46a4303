package linearizability_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/spec"
)

var (
	port80  = spec.Port{Target: 80, Published: 80}
	dynamic = spec.Port{Target: 80}
)

// neighbours are pairs of histories that differ in one place: whether the
// system is at fault.
var neighbours = map[string]struct {
	write func(s *script, fault bool)
	// reason is what both checks must say of the fault.
	reason string
	areas  []spec.Area
}{
	"stale read": {
		reason: `request 3 (get service web: version 1) cannot follow
request 2 (update service web at version 1: version 2): service web has reached version 2, and it shows version 1.
Nor can it come first: that was over before it began.`,
		write: func(s *script, fault bool) {
			web := s.web()
			update := s.update(web, service("web", "two"))
			if fault {
				s.do(update, web)
				s.accept(s.get(web), web)
				return
			}
			get := s.get(web)
			s.do(update, web)
			s.accept(get, web)
		},
	},
	"a volume that outlasts its removal": {
		reason: "volume data",
		areas:  []spec.Area{spec.AreaMounts},
		write: func(s *script, fault bool) {
			v := spec.Volume{ID: "v", Spec: spec.VolumeSpec{Name: "data", Driver: "csi"}}
			write := func(req spec.Request) {
				req.Kind, v.Version = spec.KindVolume, spec.Version(s.revision+1)
				s.log(s.call(req).ID, spec.Change{Object: spec.Object{Volume: new(v)}})
			}
			reply := func(shown ...spec.Object) {
				s.events = append(s.events, spec.Event{Reply: &spec.Reply{ID: s.calls, Revision: s.revision, Objects: shown}})
			}
			write(spec.Request{Op: spec.OpCreate, Volume: &v.Spec})
			reply(spec.Object{Volume: new(v)})
			v.Removing = true
			write(spec.Request{Op: spec.OpRemove, Object: "v", Force: fault})
			reply()
			s.call(spec.Request{Op: spec.OpGet, Kind: spec.KindVolume, Object: "v"})
			reply(spec.Object{Volume: &v})
		},
	},
	"a drained volume that cannot be removed, unless it is still published": {
		reason: "nothing calls for failed-precondition",
		areas:  []spec.Area{spec.AreaMounts},
		write: func(s *script, fault bool) {
			v := spec.Volume{ID: "v", Version: 1, Spec: spec.VolumeSpec{Name: "data", Driver: "csi", Availability: spec.Drain}}
			created := spec.Object{Volume: new(v)}
			s.log(s.call(spec.Request{Op: spec.OpCreate, Kind: spec.KindVolume, Volume: &v.Spec}).ID, spec.Change{Object: created})
			s.events = append(s.events, spec.Event{Reply: &spec.Reply{ID: s.calls, Revision: 1, Objects: []spec.Object{created}}})
			v.Version, v.Publications = 2, []spec.Publication{{Node: "n"}}
			s.log(0, spec.Change{Object: spec.Object{Volume: &v}})
			// Force removes even a volume that is published.
			s.refuse(s.call(spec.Request{Op: spec.OpRemove, Kind: spec.KindVolume, Object: "v", Force: fault}), spec.FailedPrecondition)
		},
	},
	"lost update": {
		reason: "service web",
		write: func(s *script, fault bool) {
			web := s.web()
			base := s.do(s.update(web, service("web", "two")), web)
			if fault {
				base = web // A loop writes back what it read before the update.
			}
			allocated := s.background(*base)
			s.accept(s.get(web), allocated)
		},
	},
	"two winners of one version": {
		reason: `request 3 (update service web at version 1: version 3) cannot follow
request 2 (update service web at version 1: version 2): it must be refused: it quotes version 1, not 2.
Nor can it come first: the other calls put that one first.`,
		write: func(s *script, fault bool) {
			web := s.web()
			first, second := s.update(web, service("web", "two")), s.update(web, service("web", "three"))
			s.do(first, web)
			if fault {
				s.do(second, web)
			} else {
				s.refuse(second, spec.OutOfSequence)
			}
		},
	},
	"two owners of one name": {
		reason: "it must be refused: service web exists",
		write: func(s *script, fault bool) {
			first, second := s.create(service("web", "one")), s.create(service("WEB", "one"))
			s.do(first, nil)
			if fault {
				s.do(second, nil)
			} else {
				s.refuse(second, spec.AlreadyExists)
			}
		},
	},
	"a removed service that returns": {
		reason: "service web",
		write: func(s *script, fault bool) {
			web := s.web()
			if fault {
				s.do(s.remove(web), web)
				back := s.background(*web)
				s.accept(s.list(), back)
				return
			}
			list, late := s.list(), s.background(*web)
			s.do(s.remove(web), web)
			s.accept(list, late)
		},
	},
	"reads that go back in time while a write is in flight": {
		reason: "service web has reached version 2, and it shows version 1",
		write: func(s *script, fault bool) {
			web := s.web()
			update, early := s.update(web, service("web", "two")), s.get(web)
			updated := s.commit(update, web)
			s.accept(s.get(web), updated)
			if fault {
				s.accept(s.get(web), web)
			}
			s.accept(early, web)
			s.accept(update, updated)
		},
	},
	"a list that is not of one moment": {
		reason: "request 3 (list services: web v1, api v3)",
		write: func(s *script, fault bool) {
			web := s.do(s.create(service("web", "one")), nil)
			remove, list := s.remove(web), s.list()
			s.do(remove, web)
			api := s.do(s.create(service("api", "one")), nil)
			if !fault {
				web = nil
			}
			s.accept(list, web, api)
		},
	},
	"two owners of one port, unless their calls overlap": {
		reason: "service web has port 80/tcp",
		write: func(s *script, fault bool) {
			first := s.create(service("web", "one", port80))
			if fault {
				s.do(first, nil)
				s.do(s.create(service("api", "one", port80)), nil)
				return
			}
			second := s.create(service("api", "one", port80))
			s.do(first, nil)
			s.do(second, nil)
		},
	},
	"a refusal of a port that no endpoint can hold": {
		reason: "nothing calls for invalid-argument",
		write: func(s *script, fault bool) {
			web := s.do(s.create(service("web", "one", dynamic)), nil)
			drawn := spec.Port{Target: 80, Published: 30007}
			s.background(spec.Service{ID: web.ID, Spec: web.Spec, Endpoint: &spec.Endpoint{Ports: []spec.Port{drawn}}})
			if fault {
				drawn.Published = 29999
			}
			s.refuse(s.create(service("api", "one", drawn)), spec.InvalidArgument)
		},
	},
	"a refusal for a version that then proves current": {
		reason: "version 1",
		write: func(s *script, fault bool) {
			web := s.web()
			now := web
			if !fault {
				now = s.background(*web)
			}
			s.refuse(s.update(web, service("web", "two")), spec.OutOfSequence)
			s.accept(s.get(web), now)
		},
	},
	"one version with two contents": {
		reason: "version 1 of service web is not what it shows",
		write: func(s *script, fault bool) {
			shown := *s.web()
			shown.Endpoint = &spec.Endpoint{Ports: []spec.Port{port80}}
			if !fault {
				shown = *s.background(shown)
			}
			s.accept(s.get(&shown), &shown)
		},
	},
	"a refused write that takes effect": {
		reason: "service",
		write: func(s *script, fault bool) {
			create := s.create(service("web", "one"))
			web := s.commit(create, nil)
			if fault {
				s.refuse(create, spec.Unavailable)
			}
			s.accept(s.list(), web)
		},
	},
	"an accepted write that takes none": {
		reason: "service",
		write: func(s *script, fault bool) {
			web := s.web()
			if remove := s.remove(web); fault {
				s.accept(remove)
			} else {
				s.refuse(remove, spec.Unavailable)
			}
			s.accept(s.list(), web)
		},
	},
	"a lost write that takes effect after a barrier": {
		reason: "service web",
		write: func(s *script, fault bool) {
			web := s.web()
			update := s.update(web, service("web", "two"))
			s.accept(s.get(web), web)
			if fault {
				s.barrier()
				s.accept(s.get(web), web)
			}
			updated := s.commit(update, web)
			s.accept(s.get(web), updated)
		},
	},
	"a lost create that takes effect twice": {
		reason: "service web",
		write: func(s *script, fault bool) {
			web := s.commit(s.create(service("web", "one")), nil)
			s.do(s.remove(web), web)
			if fault {
				s.accept(s.list(), s.background(*web))
			}
		},
	},
	"a name held by nobody, unless by a lost create": {
		reason: "nothing calls for already-exists",
		write: func(s *script, fault bool) {
			s.commit(s.create(service(map[bool]string{false: "web", true: "api"}[fault], "one")), nil)
			s.refuse(s.create(service("web", "two")), spec.AlreadyExists)
		},
	},
	"no previous spec, unless a rollback has used it up": {
		reason: "nothing calls for failed-precondition",
		write: func(s *script, fault bool) {
			web, careful := s.web(), service("web", "two")
			if !fault {
				careful.Update = &spec.UpdateConfig{FailureAction: spec.FailureRollback}
			}
			now := s.do(s.update(web, careful), web)
			if !fault {
				now = s.background(spec.Service{ID: web.ID, Spec: web.Spec, Update: spec.RollbackStarted})
			}
			rollback := s.update(now, careful)
			rollback.Rollback = true
			s.refuse(rollback, spec.FailedPrecondition)
		},
	},
	"a network in use by nobody, unless by a plain container": {
		reason: "nothing calls for failed-precondition",
		areas:  []spec.Area{spec.AreaAddr, spec.AreaSlots},
		write: func(s *script, fault bool) {
			hello := s.events[0].Hello
			hello.Abilities = append(hello.Abilities, spec.Containers)
			back := s.networkOf(spec.NetworkSpec{Name: "back", Attachable: !fault})
			if !fault {
				on := &spec.TaskSpec{Container: "probe", Networks: []spec.NetworkRef{{Network: back.ID}}}
				s.log(0, spec.Change{Object: spec.Object{Task: &spec.Task{ID: "t", Spec: on}}})
			}
			s.refuse(s.call(spec.Request{Op: spec.OpRemove, Kind: spec.KindNetwork, Object: spec.ID(back.ID)}), spec.FailedPrecondition)
		},
	},
	"a network in use by nobody, unless by the task of a removed service": {
		reason: "nothing calls for failed-precondition",
		areas:  []spec.Area{spec.AreaAddr, spec.AreaSlots},
		write: func(s *script, fault bool) {
			back, want := s.network("back"), service("web", "one")
			if !fault {
				want.Task.Networks = []spec.NetworkRef{{Network: back.ID}}
			}
			web := s.do(s.create(want), nil)
			s.log(0, spec.Change{Object: spec.Object{Task: &spec.Task{ID: "t", Service: web.ID, Slot: 1, Spec: &want.Task}}})
			s.do(s.remove(web), web)
			s.refuse(s.call(spec.Request{Op: spec.OpRemove, Kind: spec.KindNetwork, Object: spec.ID(back.ID)}), spec.FailedPrecondition)
		},
	},
}

var bothChecks = map[string]linearizability.Options{"with the log": {}, "without": {IgnoreLog: true}}

func TestBothChecksRejectAFaultAndAcceptItsNeighbour(t *testing.T) {
	for name, pair := range neighbours {
		for check, opts := range bothChecks {
			t.Run(name+"/"+check, func(t *testing.T) {
				legal, illegal := newScript(pair.areas...), newScript(pair.areas...)
				pair.write(legal, false)
				pair.write(illegal, true)

				got := linearizability.Check(t.Context(), legal.events, opts)
				assert.Equal(t, linearizability.Linearizable, got.Outcome, got.Reason)
				assert.Equal(t, linearizability.Linearizable, got.Search)
				assert.Positive(t, got.Calls)

				got = linearizability.Check(t.Context(), illegal.events, opts)
				assert.Equal(t, linearizability.Illegal, got.Outcome)
				assert.Equal(t, linearizability.Illegal, got.Search)
				assert.Contains(t, got.Reason, pair.reason)
				requirePageShowsAFault(t, got)
			})
		}
	}
}
