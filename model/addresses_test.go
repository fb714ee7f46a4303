package model_test

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// front makes a network with five addresses to hand out, 10.1.0.2 to 10.1.0.6,
// and a service "web" that holds the first.
func (h *history) front(options ...option) {
	h.network("front", "10.1.0.0/29")
	h.create("web", append([]option{on("front")}, options...)...)
	h.serve("web", "front=10.1.0.2")
	h.settle()
}

// tiny makes a network whose one address, 10.2.0.2, the service "filler" holds.
func (h *history) tiny() {
	h.network("tiny", "10.2.0.0/30")
	h.create("filler", on("tiny"))
	h.serve("filler", "tiny=10.2.0.2")
}

// waitsForTiny settles with "web" still waiting for the address that was freed.
func (h *history) waitsForTiny() {
	h.tiny()
	h.create("web", on("tiny"))
	h.remove("service:filler")
	h.settle()
}

func subnetsFor(asks, wrong, right string) func(*history) {
	return func(h *history) {
		h.accept(newNetwork("front", asks))
		h.subnets("front", pick(h, wrong, right))
	}
}

func vipIn(subnets, wrong, right string) func(*history) {
	return func(h *history) {
		h.network("front", subnets)
		h.create("web", on("front"))
		h.serve("web", "front="+pick(h, wrong, right))
	}
}

// vipsAfter is a service with a port and two VIPs that is updated.
func vipsAfter(change option, wrong, right string) func(*history) {
	return func(h *history) {
		h.ingress()
		h.network("front", "10.1.0.0/29")
		h.network("back", "10.3.0.0/29")
		h.create("web", on("front"), publish("80:80"))
		h.serve("web", "80:80 ingress=10.255.0.2 front=10.1.0.2")
		h.settle()
		h.update("web", change)
		h.serve("web", pick(h, wrong, right))
		h.converge()
	}
}

// taskOn is a task that turns pending with the wrong or the right addresses.
func taskOn(networks option, wrong, right string) func(*history) {
	return func(h *history) {
		h.front(on(""), networks, replicas(1))
		h.make("web.1", running)
		h.allocate("web.1", pick(h, wrong, right))
	}
}

var addrClauses = clauses{
	spec.RuleAddrSubnets: {
		{"subnets do not overlap", func(h *history) {
			h.network("front", "10.0.0.128/25")
			h.accept(newNetwork("back", ""))
			h.subnets("back", pick(h, "10.0.0.0/24", "10.0.1.0/24"))
		}},
		{"a network whose subnet is taken waits until it is free", func(h *history) {
			h.network("front", "10.1.0.0/24")
			if h.accept(newNetwork("back", "10.1.0.0/16")); !h.errs() {
				h.remove("network:front")
			}
			h.subnets("back", "10.1.0.0/16")
		}},
		{"a range on the earlier subnet is no excuse", func(h *history) {
			h.network("front", "10.1.0.0/24,range=10.1.0.0/28")
			h.network("back", pick(h, "10.1.0.0/24", "10.2.0.0/24"))
		}},
		{"a network's own subnets do not overlap", func(h *history) {
			h.network("front", pick(h, "10.1.0.0/24 10.1.0.128/25", "10.1.0.0/25 10.1.0.128/25"))
		}},
		{"VXLAN IDs differ", func(h *history) {
			h.network("front", "10.1.0.0/24")
			h.accept(newNetwork("back", "10.2.0.0/24"))
			ids := pick(h, h.stored("network:front").Network.VXLANs, []uint32{4096})
			h.together(func() {
				h.subnets("back", "10.2.0.0/24")
				h.rewrite("network:back", func(o spec.Object) { o.Network.VXLANs = ids })
			})
		}},
		{"a requested subnet is honoured", subnetsFor("10.1.0.0/24", "10.0.0.0/24", "10.1.0.0/24")},
		{"every requested subnet is honoured", subnetsFor("10.1.0.0/24 10.2.0.0/24", "10.1.0.0/24", "10.2.0.0/24 10.1.0.0/24")},
		{"no subnet is added to those requested", subnetsFor("10.1.0.0/24", "10.1.0.0/24 10.0.0.0/24", "10.1.0.0/24")},
		{"a requested range is honoured", subnetsFor("10.1.0.0/24,range=10.1.0.0/28", "10.1.0.0/24", "10.1.0.0/24,range=10.1.0.0/28")},
		{"a requested gateway is honoured", subnetsFor("10.1.0.0/24,gateway=10.1.0.9", "10.1.0.0/24", "10.1.0.0/24,gateway=10.1.0.9")},
		{"a request for a size alone gets that size from the pool", subnetsFor("0.0.0.0/26", "10.0.0.0/25", "10.0.0.64/26")},
		{"and not from outside it", subnetsFor("0.0.0.0/26", "10.9.0.0/26", "10.0.1.0/26")},
		{"an IPv6 subnet is honoured too", subnetsFor("fd00:1::/64", "fd00:2::/64", "fd00:1::/64")},
		{"any other subnet lies in the pool", subnetsFor("", "10.0.2.0/24", "10.0.1.0/24")},
		{"a subnet of the pool has the pool's size", subnetsFor("", "10.0.0.0/25", "10.0.0.0/24")},
	},
	spec.RuleAddrRangeOverlap: {
		{"a subnet with a range overlaps no other", func(h *history) {
			h.network("front", "10.1.0.0/24")
			h.network("back", pick(h, "10.1.0.0/24,range=10.1.0.0/28", "10.2.0.0/24,range=10.2.0.0/28"))
		}},
		{"nor one of its own network", func(h *history) {
			h.network("front", "10.1.0.0/24 "+pick(h, "10.1.0.128/25,range=10.1.0.128/28", "10.2.0.0/24,range=10.2.0.0/28"))
		}},
		{"of two that come together, either may have come last", func(h *history) {
			ranged := pick(h, "10.1.0.0/24,range=10.1.0.0/28", "10.2.0.0/24,range=10.2.0.0/28")
			h.accept(newNetwork("back", ranged))
			h.accept(newNetwork("front", "10.1.0.0/24"))
			h.together(func() {
				h.subnets("back", ranged)
				h.subnets("front", "10.1.0.0/24")
			})
		}},
	},
	spec.RuleAddrNodeRetry: {
		{"a node that found the ingress network full gets an address that is freed", func(h *history) {
			h.network("ingress", "10.255.0.0/30")
			h.join("n1", "n2")
			h.attach("n1", "ingress=10.255.0.2")
			h.converge()
			if h.errs() {
				h.remove("node:n1")
			}
			h.converge()
		}},
	},
	spec.RuleAddrSubnetReuse: {
		{"a subnet is given out again only once the tasks in it have ended", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			h.remove("service:web")
			h.tell("web.1", removed)
			h.remove("network:front")
			if h.settle(); !h.errs() {
				h.report("web.1", shutdown)
			}
			h.network("back", "10.1.0.0/24")
		}},
	},
	spec.RuleAddrRetry: {
		{"a service gets an address when it is freed", func(h *history) {
			h.waitsForTiny()
			h.wait(pick(h, 5*time.Minute, 10*time.Second))
			h.serve("web", "tiny=10.2.0.2")
		}},
		{"so does a task", func(h *history) {
			h.tiny()
			h.create("web", on("tiny"), dnsrr, replicas(1))
			h.make("web.1", running)
			h.remove("service:filler")
			h.settle()
			h.wait(pick(h, 5*time.Minute, 10*time.Second))
			h.allocate("web.1", "tiny=10.2.0.2")
		}},
	},
	spec.RuleAddrUnique: {
		{"two VIPs differ", func(h *history) {
			h.front()
			h.create("api", on("front"))
			h.serve("api", pick(h, "front=10.1.0.2", "front=10.1.0.3"))
		}},
		{"a VIP is not the gateway", vipIn("10.1.0.0/29", "10.1.0.1", "10.1.0.2")},
		{"a task's address is not a VIP", taskOn(on("front"), "front=10.1.0.2", "front=10.1.0.3")},
		{"a node's address is not a task's", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			h.attach("n1", pick(h, "front=10.1.0.3", "front=10.1.0.4"))
		}},
		{"a task holds its address until it has ended", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			if h.retire("web.1"); !h.errs() {
				h.report("web.1", shutdown)
			}
			h.place("web.1'", "n1", ready, "front=10.1.0.3")
		}},
	},
	spec.RuleAddrInSubnet: {
		{"an address lies in one of the subnets", vipIn("10.1.0.0/29 10.2.0.0/29", "10.1.0.8", "10.2.0.2")},
		{"an address is not the first", vipIn("10.1.0.0/30,gateway=10.1.0.2", "10.1.0.0", "10.1.0.1")},
		{"an address is not the last", vipIn("10.1.0.0/30", "10.1.0.3", "10.1.0.2")},
		{"an IPv6 subnet reserves only the first", vipIn("fd00::/126", "fd00::", "fd00::3")},
		{"a /31 reserves nothing", vipIn("10.1.0.0/31", "10.1.0.2", "10.1.0.0")},
		{"an address lies in the range", vipIn("10.1.0.0/24,range=10.1.0.16/28,gateway=10.1.0.1", "10.1.0.15", "10.1.0.16")},
		{"a gateway that nobody requested lies in the range", subnetsFor("10.1.0.0/24,range=10.1.0.16/28",
			"10.1.0.0/24,range=10.1.0.16/28", "10.1.0.0/24,range=10.1.0.16/28,gateway=10.1.0.16")},
		{"a task's address may leave the range only on request", func(h *history) {
			h.network("front", "10.1.0.0/24,range=10.1.0.0/28")
			h.create("web", on(pick(h, "front", "front=10.1.0.99")), dnsrr, replicas(1))
			h.make("web.1", running)
			h.allocate("web.1", "front=10.1.0.99")
		}},
	},
	spec.RuleAddrVIPs: {
		{"there is one on each network", func(h *history) {
			h.ingress()
			h.network("front", "10.1.0.0/29")
			h.create("web", on("front"), publish("80:80"))
			h.serve("web", pick(h, "80:80 ingress=10.255.0.2", "80:80 ingress=10.255.0.2 front=10.1.0.2"))
			h.converge()
		}},
		{"there is only one on each network", vipsAfter(publish("81:80"),
			"81:80 ingress=10.255.0.2 front=10.1.0.2 front=10.1.0.3", "81:80 ingress=10.255.0.2 front=10.1.0.2")},
		{"there is none on a network that was left", vipsAfter(on("back"),
			"80:80 ingress=10.255.0.2 front=10.1.0.2 back=10.3.0.2", "80:80 ingress=10.255.0.2 back=10.3.0.2")},
		{"the legacy list does not count beside the task's", vipsAfter(both(on("back"), legacy("front")),
			"80:80 ingress=10.255.0.2 front=10.1.0.2 back=10.3.0.2", "80:80 ingress=10.255.0.2 back=10.3.0.2")},
		{"the one on ingress goes with the last port", vipsAfter(noEndpoint, "ingress=10.255.0.2 front=10.1.0.2", "front=10.1.0.2")},
		{"a host port earns none on ingress", vipsAfter(publish("80:80/host"),
			"80:80/host ingress=10.255.0.2 front=10.1.0.2", "80:80/host front=10.1.0.2")},
		{"a dnsrr service has none", vipsAfter(both(publish(""), dnsrr), "front=10.1.0.2", "")},
	},
	spec.RuleAddrSticky: {
		{"a subnet never changes", func(h *history) {
			h.accept(newNetwork("front", ""))
			h.subnets("front", "10.0.0.0/24")
			h.changeLeader()
			h.subnets("front", pick(h, "10.0.1.0/24", "10.0.0.0/24"))
		}},
		{"a VIP outlasts an added network", vipsAfter(on("back front"),
			"80:80 ingress=10.255.0.2 front=10.1.0.3 back=10.3.0.2", "80:80 ingress=10.255.0.2 front=10.1.0.2 back=10.3.0.2")},
		{"the ingress VIP outlasts a change of port", vipsAfter(publish("81:80"),
			"81:80 ingress=10.255.0.3 front=10.1.0.2", "81:80 ingress=10.255.0.2 front=10.1.0.2")},
		{"a VIP is kept only if every spec since needed it", func(h *history) {
			if h.front(); h.excused() {
				h.update("web", dnsrr)
			}
			h.update("web", noEndpoint)
			h.changeLeader()
			h.serve("web", "front=10.1.0.3")
		}},
		{"a task keeps its address until it has ended", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			if h.retire("web.1"); h.excused() {
				h.report("web.1", shutdown)
			}
			h.rewrite("task:web.1", func(o spec.Object) { o.Task.Attachments = nil })
		}},
		{"a node keeps its ingress address", func(h *history) {
			h.ingress()
			h.join("n1")
			h.attach("n1", "ingress=10.255.0.2")
			h.changeLeader()
			h.attach("n1", pick(h, "ingress=10.255.0.3", "ingress=10.255.0.2"))
		}},
		{"a node keeps an address while a task there needs it", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			h.attach("n1", "front=10.1.0.4")
			if h.settle(); !h.errs() {
				h.report("web.1", failed)
			}
			h.attach("n1", "")
		}},
	},
	spec.RuleAddrTasks: {
		{"a task has an address on its network", taskOn(on("front"), "", "front=10.1.0.3")},
		{"an attachment without an address will not do", taskOn(on("front"), "front", "front=10.1.0.3")},
		{"a task has an address on a legacy network", taskOn(legacy("front"), "", "front=10.1.0.3")},
		{"a task has an ingress address if its service has an ingress port", func(h *history) {
			h.ingress()
			h.create("web", publish("80:80"), replicas(1))
			h.serve("web", "80:80 ingress=10.255.0.2")
			h.make("web.1", running)
			h.allocate("web.1", pick(h, "", "ingress=10.255.0.3"))
		}},
		{"a task that is older than the port may go without", func(h *history) {
			h.ingress()
			if h.create("web", publish("80:80"), replicas(1)); h.excused() {
				h.update("web", publish(""))
			}
			h.make("web.1", running)
			h.update("web", publish("80:80"))
			h.serve("web", "80:80 ingress=10.255.0.2")
			h.allocate("web.1", "")
		}},
	},
	spec.RuleAddrTaskEndpoint: {
		{"a task waits for its service", func(h *history) {
			h.network("front", "10.1.0.0/29")
			h.create("web", on("front"), replicas(1))
			if h.make("web.1", running); !h.errs() {
				h.serve("web", "front=10.1.0.2")
			}
			h.allocate("web.1", "front=10.1.0.3")
		}},
		{"a task waits for the spec that it was made from", func(h *history) {
			h.front()
			h.update("web", publish("80:80/host"), replicas(1))
			if h.make("web.1", running); !h.errs() {
				h.serve("web", "80:80/host front=10.1.0.2")
			}
			h.allocate("web.1", "front=10.1.0.3")
		}},
		{"a task's endpoint is one that its service has had", func(h *history) {
			h.front(replicas(1))
			h.make("web.1", running)
			h.together(func() {
				h.allocate("web.1", "front=10.1.0.3")
				h.rewrite("task:web.1", func(o spec.Object) {
					o.Task.Endpoint = &spec.Endpoint{VIPs: vips(pick(h, "front=10.1.0.5", "front=10.1.0.2"))}
				})
			})
		}},
	},
	spec.RuleAddrRequested: {
		{"an attachment carries its aliases", taskOn(on("front,db,sql"), "front=10.1.0.3,db", "front=10.1.0.3,sql,db")},
		{"an attachment has the requested address", taskOn(on("front=10.1.0.5"), "front=10.1.0.3", "front=10.1.0.5")},
	},
	spec.RuleAddrNodes: {
		{"a node has an ingress address", func(h *history) {
			h.ingress()
			h.join("n1")
			h.attach("n1", pick(h, "", "ingress=10.255.0.2"))
			h.converge()
		}},
		{"a node goes without only if the pool is full", func(h *history) {
			h.network("ingress", pick(h, "10.255.0.0/29", "10.255.0.0/30"))
			h.join("n1", "n2")
			h.attach("n1", "ingress=10.255.0.2")
			h.converge()
		}},
		{"a full ingress network is no excuse on the next one", func(h *history) {
			h.network("ingress", "10.255.0.0/30")
			h.join("n1", "n2")
			h.attach("n1", "ingress=10.255.0.2")
			h.converge()
			h.remove("network:ingress")
			h.network("ingress2", "10.254.0.0/24")
			h.attach("n1", "ingress2=10.254.0.2")
			if !h.errs() {
				h.attach("n2", "ingress2=10.254.0.3")
			}
			h.converge()
		}},
		{"a node has only one address on a network", func(h *history) {
			h.ingress()
			h.join("n1")
			h.attach("n1", pick(h, "ingress=10.255.0.2 ingress=10.255.0.3", "ingress=10.255.0.2"))
			h.converge()
		}},
		{"a node is on another network only while it has a task there", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			if h.attach("n1", "front=10.1.0.4"); h.errs() {
				h.update("web", replicas(0))
				h.drop("web.1")
			}
			h.converge()
		}},
		{"a node has no address on a removed network", func(h *history) {
			h.ingress()
			h.join("n1")
			h.attach("n1", "ingress=10.255.0.2")
			h.remove("network:ingress")
			h.attach("n1", pick(h, "ingress=10.255.0.2", ""))
			h.converge()
		}},
	},
	spec.RuleAddrProgress: append(progressClauses(),
		clause{"an IPv6 network waits only if its subnet is taken", func(h *history) {
			h.network("front", pick(h, "fd00:2::/64", "fd00:1::/48"))
			h.accept(newNetwork("back", "fd00:1::/64"))
			h.converge()
		}},
		clause{"a request for a size alone waits only if the pool has none of that size", func(h *history) {
			h.network("front", pick(h, "10.0.0.0/24 10.0.1.0/25", "10.0.0.0/24 10.0.1.0/25 10.0.1.128/26"))
			h.accept(newNetwork("back", "0.0.0.0/25"))
			h.converge()
		}},
		clause{"a network may wait for any part of a removed one on which a task still has an address", func(h *history) {
			h.join("n1")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			h.lose("n1")
			h.remove("service:web")
			h.tell("web.1", removed)
			h.remove("network:front")
			h.accept(newNetwork("back", pick(h, "10.1.0.8/30", "10.1.0.4/30")))
			h.converge()
		}},
	),
	spec.RuleAddrNoLeak: {
		{"a removed service's address can be had", func(h *history) {
			h.tiny()
			h.remove("service:filler")
			if probes := h.probe(); !h.errs() {
				h.serve(probes[0], "tiny=10.2.0.2")
			}
			h.converge()
		}},
		{"a leak of addresses is not blamed on the ports, whose probe needs one too", func(h *history) {
			h.network("ingress", "10.255.0.0/29")
			h.create("web", publish("80:80"))
			h.serve("web", "80:80 ingress=10.255.0.2")
			h.remove("service:web")
			if probes := h.probe(); !h.errs() {
				h.serve(probes[0], "80:1 ingress=10.255.0.2")
				for i, probe := range probes[1:5] {
					h.serve(probe, fmt.Sprintf("%d:1 ingress=10.255.0.%d", 30000+i, 3+i))
				}
			}
			h.converge()
		}},
		{"the last address can be had, too", func(h *history) {
			h.front()
			address := netip.MustParseAddr("10.1.0.2")
			for _, probe := range h.probe()[:pick(h, 3, 4)] {
				address = address.Next()
				h.serve(probe, "front="+address.String())
			}
			h.converge()
		}},
	},
}
