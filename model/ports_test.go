package model_test

import (
	"fmt"
	"strings"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// published settles on a service with ports, in a system that has no networks.
func (h *history) published(name, asks, gets string) {
	h.lacks(spec.AreaAddr)
	h.create(name, publish(asks))
	h.serve(name, gets)
	h.settle()
}

// allocates is a service that asks for ports, and gets the wrong or the right ones.
func allocates(asks, wrong, right string) func(*history) {
	return func(h *history) {
		h.published("web", asks, pick(h, wrong, right))
		h.converge()
	}
}

// edits is a service that had ports and is updated to ask for others.
func edits(asked, had, asks, wrong, right string) func(*history) {
	return func(h *history) {
		h.published("web", asked, had)
		h.update("web", publish(asks))
		h.serve("web", pick(h, wrong, right))
		h.converge()
	}
}

// probe converges, creates the model's probes, and returns their names.
func (h *history) probe() (names []string) {
	h.converge()
	h.add(spec.Event{Barrier: spec.Probing})
	for _, s := range model.Probes(h.judged().state) {
		h.accept(spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: &s})
		names = append(names, s.Name)
	}
	return names
}

// serveAsNamed gives a service the ports of its spec.
func (h *history) serveAsNamed(name string) {
	h.rewrite("service:"+name, func(o spec.Object) {
		o.Service.Endpoint = &spec.Endpoint{Spec: o.Service.Spec.Endpoint, Ports: o.Service.Spec.Endpoint.Ports}
	})
}

// dynamicRange names the first so many ports of the dynamic range.
func dynamicRange(count int) string {
	var b strings.Builder
	for i := range count {
		fmt.Fprintf(&b, "%d:1 ", spec.FirstDynamicPort+i)
	}
	return b.String()
}

var portClauses = clauses{
	spec.RulePortsUnique: {
		{"two services do not share a number", func(h *history) {
			h.published("web", ":80", "30000:80")
			h.published("api", ":80", pick(h, "30000:80", "30001:80"))
		}},
		{"two entries of one service do not share a number", allocates(":80 :81", "30000:80 30000:81", "30000:80 30001:81")},
		{"each protocol has numbers of its own", func(h *history) {
			h.published("web", ":53/udp", "30000:53/udp")
			h.published("dns", pick(h, ":53/udp", ":53/sctp"), pick(h, "30000:53/udp", "30000:53/sctp"))
		}},
		{"a number is free only once its endpoint lets go", func(h *history) {
			h.published("web", ":80", "30000:80")
			h.update("web", publish(""))
			if !h.errs() {
				h.serve("web", "")
			}
			h.published("api", ":80", "30000:80")
		}},
	},
	spec.RulePortsRange: {
		{"a chosen number is at least 30000", allocates(":80", "29999:80", "30000:80")},
		{"a chosen number is at most 32767", allocates(":80", "32768:80", "32767:80")},
		{"a number that the service has in host mode is no exception", func(h *history) {
			h.alsoBreaks(spec.RulePortsHostClear)
			h.published("web", "8080:81/host", "8080:81/host")
			h.update("web", publish("8080:81/host :80"))
			h.serve("web", pick(h, "8080:81/host 8080:80", "8080:81/host 30000:80"))
		}},
		{"an entry that turns dynamic may keep its number, and take no other outside the range", func(h *history) {
			h.published("web", "8080:80", "8080:80")
			h.update("web", publish(":80"))
			h.serve("web", pickExcused(h, "8081:80", "8080:80"))
			h.converge()
		}},
	},
	spec.RulePortsMatch: {
		{"every entry is there", allocates("80:80 :81", "80:80", "80:80 30000:81")},
		{"two entries with one target are both there", allocates("80:80 81:80", "81:80", "81:80 80:80")},
		{"two entries with one key are both there", allocates(":80 :80", "30000:80", "30000:80 30001:80")},
		{"a dynamic entry is filled in", allocates(":80", ":80", "30000:80")},
		{"a named entry has its number", allocates("30005:80", "30006:80", "30005:80")},
		{"an entry keeps its name and protocol", allocates(":53/udp/dns", "30000:53/udp", "30000:53/udp/dns")},
		{"a host entry's 0 stays 0", allocates(":80/host", "30000:80/host", ":80/host")},
		{"a changed host entry is followed", edits("80:80/host", "80:80/host", "81:80/host", "80:80/host", "81:80/host")},
		{"a dropped entry goes", edits("80:80 81:81", "80:80 81:81", "80:80", "80:80 81:81", "80:80")},
		{"no endpoint spec, no ports", func(h *history) {
			h.published("web", "80:80", "80:80")
			if h.update("web", noEndpoint); h.excused() {
				h.rewrite("service:web", func(o spec.Object) { o.Service.Endpoint = nil })
			}
			h.converge()
		}},
	},
	spec.RulePortsEndpointSpec: {
		{"the endpoint records the current spec, even if no number changes", func(h *history) {
			h.published("web", ":80", "30000:80")
			if h.update("web", publish("30000:80")); !h.errs() {
				h.serve("web", "30000:80")
			}
			h.converge()
		}},
	},
	spec.RulePortsSticky: {
		{"a number outlasts an edit of another entry", edits(":80 81:81", "30000:80 81:81", ":80 82:81", "30001:80 82:81", "30000:80 82:81")},
		{"a number follows its key, not its position", edits(":80 :81", "30000:80 30001:81", ":81 :80", "30000:81 30001:80", "30001:81 30000:80")},
		{"entries with one key are interchangeable", edits(":80 :80 :81", "30000:80 30001:80 30002:81", ":80 :80 :82",
			"30001:80 30003:80 30002:82", "30001:80 30000:80 30002:82")},
		{"a named entry may take one number, and leaves the others", edits(":80 :81 82:82", "30000:80 30001:81 82:82", ":80 :81 30000:82",
			"30002:80 30003:81 30000:82", "30002:80 30001:81 30000:82")},
		{"a number that a host entry comes to name may stand in for another of its key", func(h *history) {
			h.published("web", ":80 :80", "30000:80 30001:80")
			h.update("web", publish(":80 30000:81/host"))
			h.serve("web", pick(h, "30002:80", "30000:80")+" 30000:81/host")
		}},
		{"a number that was once named may stand in for another of its key", func(h *history) {
			h.published("web", "30000:80 :80 1:1", "30000:80 30001:80 1:1")
			h.update("web", publish(":80 :80 1:1"))
			h.serve("web", "30000:80 30001:80 1:1")
			h.settle()
			h.update("web", publish(":80 :80 2:2"))
			h.serve("web", pick(h, "30002:80 30003:80 2:2", "30000:80 30002:80 2:2"))
		}},
		{"a number that only a skipped spec named may stand in for another of its key", func(h *history) {
			h.published("web", ":80 :80", "30000:80 30001:80")
			h.update("web", publish(":80 30000:81"))
			h.update("web", publish(":80 82:82"))
			h.serve("web", pick(h, "30002:80", "30000:80")+" 82:82")
		}},
		{"a named entry does not stand in for a dynamic one with its target", edits(":80 :80 82:82", "30000:80 30001:80 82:82", ":80 :80 30000:80",
			"30000:80 30002:80 30003:80", "30000:80 30001:80 30003:80")},
		{"a number that moved to another key is kept there", func(h *history) {
			h.published("web", ":80 82:82", "30000:80 82:82")
			h.update("web", publish(":81 82:82"))
			h.serve("web", "30000:81 82:82")
			h.settle()
			h.update("web", publish(":81 83:82"))
			h.serve("web", pick(h, "30001:81 83:82", "30000:81 83:82"))
		}},
		{"a number outlasts a leader change", func(h *history) {
			h.published("web", ":80", "30000:80")
			h.changeLeader()
			h.serve("web", pickExcused(h, "30001:80", "30000:80"))
		}},
		{"a number is kept only if every spec since had the entry", func(h *history) {
			h.published("web", ":80", "30000:80")
			if h.excused() {
				h.update("web", publish(":81"))
			}
			h.update("web", publish(":80"))
			h.serve("web", "30001:80")
		}},
		{"a number is kept only if the entry got it as a dynamic one", func(h *history) {
			if h.excused() {
				h.published("web", "30000:80 1:1", "30000:80 1:1")
			} else {
				h.published("web", ":80 1:1", "30000:80 1:1")
			}
			h.update("web", publish(":80 1:1"))
			h.serve("web", "30000:80 1:1")
			h.settle()
			h.update("web", publish(":80 2:2"))
			h.serve("web", "30001:80 2:2")
		}},
	},
	spec.RulePortsStickyEdit: {
		{"a number outlasts an added port", edits(":80", "30000:80", ":80 81:81", "30001:80 81:81", "30000:80 81:81")},
		{"a number outlasts a removed port", edits(":80 81:81", "30000:80 81:81", ":80", "30001:80", "30000:80")},
		{"of two numbers for one key, either may stay", edits(":80 :80", "30000:80 30001:80", ":80", "30002:80", "30001:80")},
	},
	spec.RulePortsHostClear: {
		{"a chosen number is not another service's host port", func(h *history) {
			h.published("agent", "30000:80/host", "30000:80/host")
			h.published("web", ":80", pick(h, "30000:80", "30001:80"))
		}},
		{"a chosen number is not the service's own host port", func(h *history) {
			h.published("web", "30000:81/host", "30000:81/host")
			h.update("web", publish("30000:81/host :80"))
			h.serve("web", pick(h, "30000:81/host 30000:80", "30000:81/host 30001:80"))
		}},
		{"a chosen number is not one that a waiting service names", func(h *history) {
			h.lacks(spec.AreaAddr)
			h.create("api", publish("30000:80"))
			h.settle()
			h.published("web", ":80", pick(h, "30000:80", "30001:80"))
		}},
		{"a number that was named since the last settle may be chosen", func(h *history) {
			h.lacks(spec.AreaAddr)
			if h.create("agent", publish("30000:80/host")); h.errs() {
				h.settle()
			}
			h.published("web", ":80", "30000:80")
		}},
	},
	spec.RulePortsNoLeak: {
		{"a removed service's port can be had", func(h *history) {
			h.published("web", "8080:80", "8080:80")
			h.remove("service:web")
			if probes := h.probe(); !h.errs() {
				h.serveAsNamed(probes[0])
			}
			h.converge()
		}},
	},
}
