package model_test

import (
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// gpus reads words such as "2" for a count, or "a b" for names.
func gpus(words string) (list []spec.GenericResource) {
	for word := range strings.FieldsSeq(words) {
		r := spec.GenericResource{Kind: "gpu", Name: word}
		if count, err := strconv.ParseInt(word, 10, 64); err == nil {
			r.Name, r.Count = "", count
		}
		list = append(list, r)
	}
	return list
}

func reservingGPUs(words string) option {
	return func(s *spec.ServiceSpec) { s.Task.Generic = gpus(words) }
}

func (h *history) offerGPUs(words string) {
	h.describe("n1", spec.NodeDescription{Generic: gpus(words)})
}

// wantGPUs settles on a node with GPUs, and a service whose tasks each reserve one.
func (h *history) wantGPUs(offered string, tasks uint64) {
	h.offerGPUs(offered)
	h.create("web", reservingGPUs("1"), replicas(tasks))
	h.settle()
}

// give assigns a new task to n1, with GPUs.
func (h *history) give(id, words string) {
	h.pend(id)
	h.rewrite("task:"+id, func(o spec.Object) {
		o.Task.State, o.Task.Node, o.Task.Generic = spec.TaskAssigned, "n1", gpus(words)
	})
}

func (h *history) install(kind spec.PluginType, name string) {
	h.describe("n1", spec.NodeDescription{Plugins: append(spec.BuiltinPlugins(), spec.Plugin{Type: kind, Name: name})})
}

func needsPlugin(kind spec.PluginType, need option, wrong, right string) func(*history) {
	return func(h *history) {
		h.install(kind, pick(h, wrong, right))
		h.create("web", need, replicas(1))
		h.settle()
		h.place("web.1", "n1", running)
	}
}

func nfs(s *spec.ServiceSpec) { s.Task.VolumeDrivers = []string{"nfs"} }

func logsTo(driver string) option { return func(s *spec.ServiceSpec) { s.Task.LogDriver = driver } }

var offerClauses = clauses{
	spec.RuleAPIValidate: {
		{"a generic resource is reserved by count", func(h *history) {
			h.refuseUnlessFaulty(newService("web", reservingGPUs("a")), spec.InvalidArgument)
		}},
		{"and once", func(h *history) {
			h.refuseUnlessFaulty(newService("web", reservingGPUs("1 1")), spec.InvalidArgument)
		}},
		{"an ingress network is not attachable", func(h *history) {
			req := newNetwork("ingress", "10.1.0.0/24")
			req.Network.Attachable = true
			h.refuseUnlessFaulty(req, spec.InvalidArgument)
		}},
	},
	spec.RulePlacementGeneric: {
		{"a task is given what it reserves", func(h *history) {
			h.wantGPUs("a b", 1)
			h.give("web.1", pick(h, "a b", "b"))
		}},
		{"a name is given to one task", func(h *history) {
			h.wantGPUs("a b", 2)
			h.give("web.1", "a")
			h.give("web.2", pick(h, "a", "b"))
		}},
		{"a count is not exceeded", func(h *history) {
			h.wantGPUs(pick(h, "1", "2"), 2)
			h.give("web.1", "1")
			h.give("web.2", "1")
		}},
		{"the node has the name, or lately had it", func(h *history) {
			h.wantGPUs("a", 1)
			h.offerGPUs("b")
			if !h.excused() {
				h.settle()
			}
			h.give("web.1", "a")
		}},
		{"a task keeps its names", func(h *history) {
			h.wantGPUs("a b", 1)
			h.give("web.1", "a")
			h.settle()
			h.rewrite("task:web.1", func(o spec.Object) { o.Task.Generic = gpus(pick(h, "b", "a")) })
		}},
		{"a node that loses a name loses its task", func(h *history) {
			h.wantGPUs("a b", 1)
			h.give("web.1", "a")
			h.report("web.1", running)
			h.offerGPUs(pick(h, "b", "a"))
			h.converge()
		}},
	},
	spec.RulePlacementPlugins: {
		{"a volume needs its driver", needsPlugin(spec.VolumePlugin, nfs, "cifs", "nfs")},
		{"the tag latest may be left out", needsPlugin(spec.VolumePlugin, nfs, "nfs:2", "nfs:latest")},
		{"a log driver needs its plugin", needsPlugin(spec.LogPlugin, logsTo("loki"), "other", "loki")},
		{"a network needs its driver", func(h *history) {
			h.install(pick(h, spec.VolumePlugin, spec.NetworkPlugin), "weave")
			req := newNetwork("mesh", "10.1.0.0/24")
			req.Network.Driver = "weave"
			h.accept(req)
			h.subnets("mesh", "10.1.0.0/24")
			h.create("web", on("mesh"), dnsrr, replicas(1))
			h.settle()
			h.place("web.1", "n1", running, "mesh=10.1.0.2")
		}},
		{"the node may just have lost it", func(h *history) {
			h.install(spec.VolumePlugin, "nfs")
			h.create("web", nfs, replicas(1))
			h.settle()
			h.install(spec.VolumePlugin, "cifs")
			if !h.excused() {
				h.settle()
			}
			h.place("web.1", "n1", running)
		}},
	},
}
