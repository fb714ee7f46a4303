package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// blockages each leave an object without its allocation. The near miss has the
// cause, and the faulty history does not.
var blockages = []struct {
	object, cause string
	script        func(h *history)
}{
	{"network:c", "pool 10.0.0.0/23 has no /24 left", func(h *history) {
		h.network("a", "10.0.0.0/24")
		h.network("b", pick(h, "10.0.2.0/30", "10.0.1.0/30"))
		h.accept(newNetwork("c", ""))
	}},
	{"network:b", "pool 10.0.0.0/23 has no /24 left", func(h *history) {
		h.network("a", pick(h, "10.0.0.0/24", "10.0.0.0/16"))
		h.accept(newNetwork("b", ""))
	}},
	{"network:back", "subnet 10.1.0.0/16 is taken by network front", func(h *history) {
		h.network("front", "10.1.5.0/24")
		h.accept(newNetwork("back", pick(h, "10.2.0.0/16", "10.1.0.0/16")))
	}},
	{"network:front", "subnet 10.1.0.0/25 overlaps another of its own", func(h *history) {
		h.accept(newNetwork("front", "10.1.0.0/24 "+pick(h, "10.1.1.0/25", "10.1.0.0/25")))
	}},
	{"network:front", "gateway 10.1.0.255 is reserved", func(h *history) {
		h.accept(newNetwork("front", "10.1.0.0/24,gateway="+pick(h, "10.1.0.254", "10.1.0.255")))
	}},
	{"network:front", "10.1.0.0/32 has no room for a gateway", func(h *history) {
		h.accept(newNetwork("front", "10.1.0.0/24,range="+pick(h, "10.1.0.1/32", "10.1.0.0/32")))
	}},
	{"service:web", "network tiny has 0 of 1 addresses free", func(h *history) {
		h.tiny()
		h.create("web", on("tiny"))
		if h.converge(); h.errs() {
			h.remove("service:filler")
		}
	}},
	{"service:web", "network front has 0 of 1 addresses free", func(h *history) {
		h.network("front", "10.1.0.0/24,range="+pick(h, "10.1.0.8/31", "10.1.0.8/32")+",gateway=10.1.0.1")
		h.create("api", on("front"))
		h.serve("api", "front=10.1.0.8")
		h.failNext()
		h.create("web", on("front"))
		h.failed(0)
	}},
	{"service:web", "network back has no subnet", func(h *history) {
		h.network("front", "10.1.0.0/24")
		h.accept(newNetwork("back", "10.1.0.0/24"))
		h.create("web", on(pick(h, "front", "front back")))
	}},
	{"service:web", "there is no network back", func(h *history) {
		h.lacks(spec.AreaAPI)
		h.network("front", "10.1.0.0/24")
		h.create("web", on(pick(h, "front", "front back")))
	}},
	{"service:web", "there is no ingress network", func(h *history) {
		if h.lacks(spec.AreaAPI); h.errs() {
			h.ingress()
		}
		h.create("web", publish("80:80"))
	}},
	{"service:web", "65536:80 is no valid port", func(h *history) {
		h.lacks(spec.AreaAPI)
		h.ingress()
		h.create("web", publish(pick(h, "65535:80", "65536:80")))
	}},
	{"service:web", "port 30000/tcp is taken by service api", func(h *history) {
		h.ingress()
		h.create("api", publish(":80"))
		h.create("web", publish("30000:80"))
		h.serve("api", pick(h, "30001:80", "30000:80")+" ingress=10.255.0.2")
	}},
	{"service:web", "the dynamic range has 1 tcp ports free", func(h *history) {
		h.ingress()
		h.create("api", publish(dynamicRange(2767)))
		h.serve("api", dynamicRange(2767)+"ingress=10.255.0.2")
		h.create("web", publish(pick(h, ":80 :80/udp", ":80 :81")))
	}},
	{"service:web", "the dynamic range has 0 tcp ports free", func(h *history) {
		h.ingress()
		h.create("api", publish(dynamicRange(2767)))
		h.serve("api", dynamicRange(2767)+"ingress=10.255.0.2")
		h.create("web", publish(":80"))
		h.serve("web", "32767:80 ingress=10.255.0.3")
		h.update("web", publish(pick(h, ":80 81:81", ":80 32767:81")))
	}},
	{"task:web.1", "service web waits: network tiny has 0 of 1 addresses free", func(h *history) {
		h.tiny()
		h.create("web", on(pick(h, "", "tiny")), replicas(1))
		h.make("web.1", running)
	}},
	{"task:web.1", "network tiny has 0 of 1 addresses free", func(h *history) {
		h.network("tiny", pick(h, "10.2.0.0/29", "10.2.0.0/30"))
		h.create("web", on("tiny"), replicas(1))
		h.serve("web", "tiny=10.2.0.2")
		h.make("web.1", running)
	}},
	{"task:web.1", "network ingress has 0 of 1 addresses free", func(h *history) {
		h.network("ingress", pick(h, "10.255.0.0/29", "10.255.0.0/30"))
		h.create("web", publish("80:80"), replicas(1))
		h.serve("web", "80:80 ingress=10.255.0.2")
		h.make("web.1", running)
	}},
	{"task:web.1", "it requests 10.1.0.3 twice", func(h *history) {
		h.front(on("front=10.1.0.3 front="+pick(h, "10.1.0.4", "10.1.0.3")), replicas(1))
		h.make("web.1", running)
	}},
	{"task:web.1", "address 10.1.0.2 is taken by service web", func(h *history) {
		h.front(on(pick(h, "front=10.1.0.3", "front=10.1.0.2")), replicas(1))
		h.make("web.1", running)
	}},
	{"task:web.1", "network front has no address 10.1.0.7", func(h *history) {
		h.front(on(pick(h, "front=10.1.0.6", "front=10.1.0.7")), replicas(1))
		h.make("web.1", running)
	}},
}

func progressClauses() (list []clause) {
	for _, b := range blockages {
		list = append(list, clause{b.object + " waits only because " + b.cause, func(h *history) {
			b.script(h)
			h.converge()
		}})
	}
	return list
}

// waiting keeps only the objects and the words.
func waiting(faulty bool, script func(*history)) []model.Wait {
	waits := model.Waiting(written(complete(), faulty, script).judged().state)
	for i := range waits {
		waits[i].Kind, waits[i].On = "", spec.Ref{}
	}
	return waits
}

func TestWaitingNamesACauseOnlyWhereThereIsOne(t *testing.T) {
	for _, b := range blockages {
		t.Run(b.cause, func(t *testing.T) {
			assert.Contains(t, waiting(false, b.script), model.Wait{Object: ref(b.object), Cause: b.cause})
			for _, wait := range waiting(true, b.script) {
				assert.NotEqual(t, ref(b.object), wait.Object, wait.Cause)
			}
		})
	}
}

func TestAWaitHasAKindAndFields(t *testing.T) {
	blocker := func(script func(*history)) *model.Blocker {
		return model.Due(written(complete(), false, script).judged().state)[0].WaitsFor
	}
	full := blocker(func(h *history) {
		h.tiny()
		h.create("web", on("tiny"))
	})
	assert.Equal(t, model.NetworkFull, full.Kind)
	assert.Equal(t, ref("network:tiny"), full.On)

	nowhere := blocker(func(h *history) {
		h.join("n1", "n2", "n3")
		h.availability("n3", spec.Pause)
		h.create("web", replicas(1), inZoneA)
		h.pend("web.1")
	})
	assert.Equal(t, model.NoNode, nowhere.Kind)
	assert.Equal(t, []model.Misfit{
		{Kind: model.WrongConstraint, Detail: "node.labels.zone==a", Nodes: 2}, {Kind: model.NotAvailable, Nodes: 1},
	}, nowhere.Misfits)
}

func TestWaitingSaysWhyATaskIsNotScheduled(t *testing.T) {
	for cause, script := range map[string]func(*history){
		"no node is ready and active": func(h *history) { h.availability("n1", spec.Pause) },
		"host port 80/tcp is taken on every node that it could have": func(h *history) {
			h.create("api", publish("80:81/host"), replicas(1))
			h.run("api.1", "n1")
		},
	} {
		assert.Equal(t, []model.Wait{{Object: ref("task:web.1"), Cause: cause}}, waiting(false, func(h *history) {
			h.join("n1")
			script(h)
			h.create("web", publish("80:80/host"), replicas(1))
			h.make("web.1", running)
			h.allocate("web.1", "")
		}))
	}
}

func TestNothingWaitsOrIsProbedBeforeTheFirstEvent(t *testing.T) {
	for _, s := range []model.State{{}, model.New()} {
		assert.Empty(t, model.Waiting(s))
		assert.Empty(t, model.Probes(s))
	}
}

// probed counts the addresses that the probes ask for on each network, and
// lists the ports that they name. The control API must accept each probe.
func probed(t *testing.T, script func(*history)) (addresses map[spec.NetworkID]int, named []spec.Port) {
	t.Helper()
	h := written(complete(), false, script)
	addresses = map[spec.NetworkID]int{}
	for _, name := range h.probe() {
		s := h.stored("service:" + name).Service.Spec
		assert.Zero(t, s.Replicas)
		for _, network := range model.PlanAddresses(&s, "ingress", nil).Need {
			addresses[network]++
		}
		named = append(named, model.PlanPorts(s.Endpoint.Ports, nil).Fixed...)
	}
	require.Empty(t, h.judged().String())
	return addresses, named
}

func TestProbesAskForOneAddressMoreThanEachSmallNetworkHas(t *testing.T) {
	addresses, named := probed(t, func(h *history) {
		h.front()
		h.tiny()
		h.network("roomy", "10.3.0.0/24")
		h.network("ingress", "10.255.0.0/29")
	})
	assert.Equal(t, map[spec.NetworkID]int{"front": 4 + 1, "tiny": 0 + 1, "ingress": 5 + 1}, addresses)
	assert.Empty(t, named)
}

func TestProbesNameFreedPortsAndTheNextInLineButNoneThatIsHeld(t *testing.T) {
	_, named := probed(t, func(h *history) {
		h.published("web", ":80 8080:80 53:53/udp", "30000:80 8080:80 53:53/udp")
		h.published("api", ":80 9090:80", "30005:80 9090:80")
		h.remove("service:web")
	})
	assert.ElementsMatch(t, ports("53:1/udp 8080:1 30000:1 30001:1 30006:1"), named)
}

func TestNoPortIsProbedWhereTheProbeCouldNotBeServed(t *testing.T) {
	for name, hinder := range map[string]func(*history){
		"no ingress network": func(h *history) { h.remove("network:ingress") },
		"no ports area":      func(h *history) { h.lacks(spec.AreaPorts) },
	} {
		_, named := probed(t, func(h *history) {
			h.ingress()
			h.create("web", publish("80:80"))
			h.remove("service:web")
			hinder(h)
		})
		assert.Empty(t, named, name)
	}
}
