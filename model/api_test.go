package model_test

import "github.com/swarmspec/swarmspec/spec"

// The reasons to refuse a call are in refusals_test.go.

// slipped carries out a write with a slip in what it stores.
func slipped(request func(*history) spec.Request, slip func(old, stored *spec.Service)) func(*history) {
	return func(h *history) {
		h.create("web")
		h.update("web", image("v2"))
		h.status("web", spec.UpdatePaused)
		req := h.call(request(h))
		o := h.effect(req)
		if h.errs() {
			slip(h.stored("service:web").Service, o.Service)
		}
		h.reply(req, spec.Accepted, h.write(req.ID, o))
	}
}

func anUpdate(h *history) spec.Request  { return h.edit("web", image("v3"), noEndpoint) }
func aRollback(h *history) spec.Request { return h.rollbackOf("web") }

// baseless refuses a valid call with a code that names a rule.
func baseless(code spec.Code, request func(*history) spec.Request) func(*history) {
	return func(h *history) {
		h.create("web")
		if h.excused() {
			h.accept(request(h))
		} else {
			h.refuse(request(h), code)
		}
	}
}

var apiClauses = clauses{
	spec.RuleAPIAccept: {
		{"a call is refused as unavailable only if its commit failed", func(h *history) {
			h.failNext()
			req := h.call(newService("web"))
			if h.excused() {
				h.failed(req.ID)
			}
			h.reply(req, spec.Unavailable)
		}},
		{"a declared limit itself is accepted", func(h *history) {
			h.hello.Limits.Replicas = 100
			h.refuse(newService("web", replicas(pick[uint64](h, 100, 101))), invalid)
		}},
		{"a refusal rests on a state during the call", func(h *history) {
			h.ingress()
			h.create("web", publish("80:80"))
			if h.excused() {
				req := h.call(newService("api", publish("80:80")))
				h.remove("service:web")
				h.reply(req, invalid)
			} else {
				h.remove("service:web")
				h.refuse(newService("api", publish("80:80")), invalid)
			}
		}},
	},
	spec.RuleAPINames: {
		{"a free name is not said to exist", baseless(spec.AlreadyExists, func(*history) spec.Request { return newService("api") })},
		{"of two overlapping creates with one name, one is refused", func(h *history) {
			first, second := h.call(newService("web")), h.call(newService("WEB"))
			if h.finish(first); h.errs() {
				h.finish(second)
			} else {
				h.reply(second, spec.AlreadyExists)
			}
		}},
	},
	spec.RuleAPINotFound: {
		{"what exists is found", baseless(spec.NotFound, func(*history) spec.Request { return get("service:web") })},
	},
	spec.RuleAPIVersion: {
		{"the current version is not out of sequence", baseless(spec.OutOfSequence, anUpdate)},
		{"of two overlapping updates with one version, one is refused", func(h *history) {
			h.create("web")
			first, second := h.call(h.edit("web", image("v2"))), h.call(h.edit("web", image("v3")))
			if h.finish(first); h.errs() {
				h.finish(second)
			} else {
				h.reply(second, spec.OutOfSequence)
			}
		}},
		{"a write raises the version", func(h *history) {
			h.create("web")
			s := *h.stored("service:web").Service
			if h.excused() {
				s.Version += 1000
			}
			h.commit(0, spec.Change{Object: spec.Object{Service: &s}})
		}},
	},
	spec.RuleAPIPortConflictAtomic: {
		{"of two overlapping calls that name one port, at most one is accepted", func(h *history) {
			h.ingress()
			h.race(newService("web", publish("80:80")), newService("api", publish(pick(h, "80:80", "81:80"))))
		}},
		{"overlapping calls may share a port in host mode only", func(h *history) {
			h.ingress()
			h.race(newService("web", publish("80:80/host")), newService("api", publish(pick(h, "80:80", "80:80/host"))))
		}},
	},
	spec.RuleAPIUpdateEffect: {
		{"an update stores the spec as sent", slipped(anUpdate, func(_, s *spec.Service) { s.Spec.Endpoint = &spec.EndpointSpec{} })},
		{"an update keeps the old spec as previous", slipped(anUpdate, func(old, s *spec.Service) { s.Previous = old.Previous })},
		{"an update clears the status", slipped(anUpdate, func(old, s *spec.Service) { s.Update = old.Update })},
		{"a rollback restores the previous spec", slipped(aRollback, func(old, s *spec.Service) { s.Spec = old.Spec })},
		{"a rollback keeps the spec that it leaves", slipped(aRollback, func(_, s *spec.Service) { s.Previous = nil })},
		{"a rollback sets rollback-started", slipped(aRollback, func(_, s *spec.Service) { s.Update = spec.NoUpdate })},
	},
	spec.RuleAPILog: {
		{"the log has no gaps", func(h *history) {
			h.create("web")
			h.revision += pick[spec.Revision](h, 1, 0)
			h.create("api")
		}},
		{"the log reaches each revision that a reply tells of", func(h *history) {
			h.reply(h.call(list(spec.KindNode)), spec.Accepted).Revision += pick[spec.Revision](h, 1, 0)
			h.create("web")
			h.reply(h.call(list(spec.KindNode)), spec.Accepted).Revision += pick[spec.Revision](h, 1, 0)
			h.settle()
		}},
		{"an accepted write is in the log", func(h *history) {
			h.create("web")
			req := h.call(removal("service:web"))
			if !h.errs() {
				h.carryOut(req)
			}
			h.reply(req, spec.Accepted)
		}},
		{"an accepted write is in the log only once", func(h *history) {
			h.create("web")
			req := h.call(h.edit("web", labelled))
			if h.errs() {
				h.carryOut(req)
			}
			h.finish(req)
		}},
		{"a refused write is not in the log", func(h *history) {
			h.create("web")
			req := h.call(removal("service:web"))
			h.carryOut(req)
			h.reply(req, pick(h, spec.Internal, spec.Accepted))
		}},
		{"a refused write does not land later", func(h *history) {
			h.failNext()
			req := h.call(newService("web"))
			h.failed(req.ID)
			if h.reply(req, spec.Unavailable); h.errs() {
				h.carryOut(req)
			} else {
				h.create("web")
			}
		}},
		{"a create stores what was sent", func(h *history) {
			req := h.call(newService("web", replicas(2)))
			o := h.effect(req)
			o.Service.Spec.Replicas = pick[uint64](h, 1, 2)
			h.reply(req, spec.Accepted, h.write(req.ID, o))
		}},
		{"a write returns the object as written", func(h *history) {
			h.create("web")
			old, req := h.stored("service:web"), h.call(h.edit("web", labelled))
			written := h.carryOut(req)[0]
			h.reply(req, spec.Accepted, pick(h, old, written))
		}},
		{"a create returns its own object", func(h *history) {
			h.create("api")
			req := h.call(newService("web"))
			h.carryOut(req)
			h.reply(req, spec.Accepted, h.stored(pick(h, "service:api", "service:web")))
		}},
		{"a read is not stale", func(h *history) {
			h.create("web")
			old := h.stored("service:web")
			h.serve("web", "")
			h.settle()
			h.reply(h.call(get("service:web")), spec.Accepted, pick(h, old, h.stored("service:web")))
		}},
		{"a list leaves nothing out", func(h *history) {
			h.create("api")
			h.create("web")
			h.reply(h.call(list(spec.KindService)), spec.Accepted, h.objects(spec.KindService)[pick(h, 1, 0):]...)
		}},
		{"a list has nothing twice", func(h *history) {
			h.create("api")
			h.create("web")
			h.reply(h.call(list(spec.KindService)), spec.Accepted, h.stored("service:web"), h.stored(pick(h, "service:web", "service:api")))
		}},
		{"a list shows one moment", func(h *history) {
			h.create("api")
			h.create("web")
			req, oldAPI, oldWeb := h.call(list(spec.KindService)), h.stored("service:api"), h.stored("service:web")
			h.update("api", labelled)
			h.update("web", labelled)
			if h.errs() {
				h.reply(req, spec.Accepted, oldAPI, h.stored("service:web"))
			} else {
				h.reply(req, spec.Accepted, h.stored("service:api"), oldWeb)
			}
		}},
		{"a read may leave out a secret's data, and nothing else", func(h *history) {
			h.secret("db")
			s := *h.stored("secret:db").Secret
			s.Spec = spec.SecretSpec{Name: pick(h, "", "db")}
			h.reply(h.call(get("secret:db")), spec.Accepted, spec.Object{Secret: &s})
		}},
		{"no background commit undoes an update", func(h *history) {
			h.create("web")
			stale := *h.stored("service:web").Service
			h.update("web", labelled)
			h.rewrite("service:web", func(o spec.Object) { *o.Service = pick(h, stale, *o.Service) })
		}},
		{"no background commit undoes a drain", func(h *history) {
			h.join("n1")
			h.availability("n1", spec.Drain)
			h.rewrite("node:n1", func(o spec.Object) { o.Node.Spec.Availability = pick(h, spec.Active, spec.Drain) })
		}},
		{"no background commit brings back what was removed", func(h *history) {
			h.create("web")
			stale := *h.stored("service:web").Service
			if h.errs() {
				h.remove("service:web")
			}
			h.write(0, spec.Object{Service: &stale})
		}},
		{"no background commit removes a network", func(h *history) {
			if h.network("front", "10.1.0.0/24"); h.errs() {
				h.erase("network:front")
			} else {
				h.remove("network:front")
			}
		}},
		{"a background commit may write the same subnet without its host bits", func(h *history) {
			h.accept(newNetwork("front", "10.1.0.9/29"))
			h.rewrite("network:front", func(o spec.Object) {
				o.Network.Spec.Subnets = subnetSpecs(pick(h, "10.1.0.0/29", "10.1.0.8/29"))
			})
		}},
		{"a background commit may fill in a gateway, and change no other part of a spec", func(h *history) {
			h.network("front", "10.1.0.0/24")
			h.rewrite("network:front", func(o spec.Object) {
				o.Network.Spec.Subnets = subnetSpecs(pick(h, "10.1.0.0/24,range=10.1.0.0/24", "10.1.0.0/24,gateway=10.1.0.1"))
			})
		}},
	},
}
