package model_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

// refusal is one reason to turn a call down. Its script returns a request that
// has the reason in the faulty history, and its closest valid neighbour in the
// other.
type refusal struct {
	says    string
	request func(h *history) spec.Request
}

const (
	kib                 = 1 << 10
	whicheverCode       = spec.Internal
	invalid, conflicted = spec.InvalidArgument, spec.FailedPrecondition
)

func long(n int) string { return strings.Repeat("a", n) }

func serviceNamed(bad, good string) func(*history) spec.Request {
	return func(h *history) spec.Request { return newService(pick(h, bad, good)) }
}

// serviceWith has an ingress network, an overlay, two secrets and two configs to name.
func serviceWith(bad, good option) func(*history) spec.Request {
	return func(h *history) spec.Request {
		h.ingress()
		h.network("front", "10.1.0.0/24")
		for _, name := range []string{"a", "b"} {
			h.secret(name)
			h.config(name)
		}
		return newService("web", pick(h, bad, good))
	}
}

func networkWith(bad, good string) func(*history) spec.Request {
	return func(h *history) spec.Request { return newNetwork("front", pick(h, bad, good)) }
}

func both(a, b option) option { return func(s *spec.ServiceSpec) { *s = *specWith(*s, a, b) } }

var refusals = []struct {
	rule    spec.RuleID
	code    spec.Code
	reasons []refusal
}{
	{spec.RuleAPIValidate, invalid, []refusal{
		{"an empty name", serviceNamed("", "a")},
		{"a name over 63 characters", serviceNamed(long(64), long(63))},
		{"a name that starts with punctuation", serviceNamed("-web", "w-eb")},
		{"a name that ends with punctuation", serviceNamed("web_", "we_b")},
		{"a service name with a dot", serviceNamed("web.site", "Web2")},
		{"a name with a letter outside ASCII", serviceNamed("wéb", "web")},
		{"a network name over 63 characters", func(h *history) spec.Request { return newNetwork(long(pick(h, 64, 63)), "") }},
		{"a network name with a space", func(h *history) spec.Request { return newNetwork(pick(h, "a b", "a_b"), "") }},
		{"a secret name over 64 characters", func(h *history) spec.Request { return newSecret(long(pick(h, 65, 64)), 1) }},
		{"a config name that ends with a dot", func(h *history) spec.Request { return newConfig(pick(h, "site.", "site.conf"), 1) }},
		{"a constraint with no operator", serviceWith(where("node.role=manager"), where("node.role==manager"))},
		{"a constraint with no value", serviceWith(where("node.labels.a!="), where("node.labels.a != b c"))},
		{"a constraint with a malformed key", serviceWith(where("node labels==a"), where("no.such-key==a"))},
		{"a negative reservation", serviceWith(reserving(-gib), reserving(0))},
		{"a reservation under 4 MiB", serviceWith(reserving(spec.LeastMemory-1), reserving(spec.LeastMemory))},
		{"a job with update settings", serviceWith(both(job(1, 1), updateConfig(spec.UpdateConfig{})), job(1, 1))},
		{"two volumes with one target", func(h *history) spec.Request {
			req := newService("web", mounting("a", false))
			req.Service.Task.Mounts = append(req.Service.Task.Mounts, spec.Mount{Source: "b", Target: pick(h, "/data", "/logs")})
			return req
		}},
		{"a volume that changes its group", func(h *history) spec.Request {
			h.disk("data", spec.SingleNode)
			return h.volumeUpdate("data", func(v *spec.VolumeSpec) { v.Group, v.Availability = pick(h, "other", v.Group), spec.Pause })
		}},
		{"no image", serviceWith(image(""), image("a"))},
		{"an image path in upper case", serviceWith(image("Nginx"), image("Example.com:5000/nginx:Latest"))},
		{"an image with an empty tag", serviceWith(image("nginx:"), image("nginx:1.27"))},
		{"an image with a short digest", serviceWith(image("a@sha256:"+long(63)), image("a@sha256:"+long(64)))},
		{"no mode", serviceWith(func(s *spec.ServiceSpec) { s.Mode = spec.NoMode }, global)},
		{"an update with no version", func(h *history) spec.Request {
			h.create("web")
			return quoting(pick(h, 0, h.stored("service:web").Version()), h.edit("web"))
		}},
		{"a rollback without a valid spec", func(h *history) spec.Request {
			h.create("web")
			h.update("web", image("v2"))
			return h.rollbackOf("web", image(pick(h, "", "v3")))
		}},
		{"dnsrr with an ingress port", serviceWith(both(publish(":80"), dnsrr), both(publish(":80/host"), dnsrr))},
		{"one port twice", serviceWith(publish("53:53 53:54"), publish("53:53 53:53/udp"))},
		{"one port twice, in two modes", serviceWith(publish("80:80 80:81/host"), publish(":80 :80 :81/host :81/host"))},
		{"the ingress network among the task's", serviceWith(on("front ingress"), on("front"))},
		{"a negative update delay", serviceWith(updateConfig(spec.UpdateConfig{Delay: -1}), updateConfig(spec.UpdateConfig{}))},
		{"a negative monitor", serviceWith(
			updateConfig(spec.UpdateConfig{Monitor: new(-time.Second)}), updateConfig(spec.UpdateConfig{Monitor: new(time.Duration(0))}))},
		{"a negative restart delay", serviceWith(
			restart(spec.RestartPolicy{Delay: new(-time.Second)}), restart(spec.RestartPolicy{Delay: new(time.Duration(0))}))},
		{"a negative restart window", serviceWith(restart(spec.RestartPolicy{Window: -1}), restart(spec.RestartPolicy{}))},
		{"a failure ratio above 1", serviceWith(
			updateConfig(spec.UpdateConfig{MaxFailureRatio: 1.01}), updateConfig(spec.UpdateConfig{MaxFailureRatio: 1}))},
		{"a failure ratio below 0", serviceWith(updateConfig(spec.UpdateConfig{MaxFailureRatio: -0.01}), updateConfig(spec.UpdateConfig{}))},
		{"a secret that does not exist", serviceWith(mounts("secret:c"), mounts("secret:a"))},
		{"a config that does not exist", serviceWith(mounts("config:c"), mounts("config:a"))},
		{"two secrets in one file", serviceWith(mounts("secret:a=f secret:b=f"), mounts("secret:a=f secret:a=g"))},
		{"two configs in one file", serviceWith(mounts("config:a=f config:b=f"), mounts("config:a=f secret:b=f"))},
		{"a malformed subnet", networkWith("10.1.0.0/33", "10.1.0.0/30")},
		{"a gateway outside its subnet", networkWith("10.1.0.0/24,gateway=10.1.1.1", "10.1.0.0/24,gateway=10.1.0.254")},
		{"a range outside its subnet", networkWith("10.1.0.0/24,range=10.1.1.0/25", "10.1.0.0/24,range=10.1.0.128/25")},
		{"a range wider than its subnet", networkWith("10.1.0.0/24,range=10.1.0.0/23", "10.1.0.0/24,range=10.1.0.0/24")},
		{"an empty secret without a driver", func(h *history) spec.Request { return pick(h, newSecret("db", 0), newDriverSecret("db")) }},
		{"a secret of 500 KiB", func(h *history) spec.Request { return newSecret("db", pick(h, 500*kib, 500*kib-1)) }},
		{"an empty config", func(h *history) spec.Request { return newConfig("site", pick(h, 0, 1)) }},
		{"a config of 1000 KiB", func(h *history) spec.Request { return newConfig("site", pick(h, 1000*kib, 1000*kib-1)) }},
	}},
	{spec.RuleAPIUnservable, whicheverCode, []refusal{
		{"a second ingress network by the old name and label", func(h *history) spec.Request {
			h.accept(newNetwork("ingress2", ""))
			old := newNetwork(spec.LegacyIngressName, "")
			old.Network.Ingress, old.Network.Labels = false, map[string]string{pick(h, spec.LegacyIngressLabel, "tier"): ""}
			return old
		}},
		{"a published port over 65535", serviceWith(publish("65536:80"), publish("65535:80"))},
		{"a target port over 65535", serviceWith(publish(":65536"), publish(":65535"))},
		{"an unknown protocol", serviceWith(publish(":80/3"), publish(":80/sctp"))},
		{"an unknown network", serviceWith(on("back"), on("front"))},
		{"an unknown network in the legacy list", serviceWith(legacy("back"), legacy("front"))},
		{"a resource reference to nothing", serviceWith(resource("config:c"), resource("config:a"))},
		{"invalid rollback settings", serviceWith(rollbackConfig(spec.UpdateConfig{Delay: -1}), rollbackConfig(spec.UpdateConfig{}))},
	}},
	{spec.RuleAPINames, spec.AlreadyExists, []refusal{
		{"a name that is taken in another case", func(h *history) spec.Request {
			h.create("web")
			return newService(pick(h, "WEB", "web2"))
		}},
		{"a name that is taken in its own kind", func(h *history) spec.Request {
			h.secret("db")
			return pick(h, newSecret("Db", 1), newConfig("db", 1))
		}},
		{"a name that is still taken", func(h *history) spec.Request {
			h.network("front", "10.1.0.0/24")
			if !h.errs() {
				h.remove("network:front")
			}
			return newNetwork("Front", "")
		}},
	}},
	{spec.RuleAPINotFound, spec.NotFound, []refusal{
		{"a read of what does not exist", func(h *history) spec.Request {
			h.create("web")
			return get(pick(h, "network:web", "service:web"))
		}},
		{"an update of what was removed", func(h *history) spec.Request {
			h.create("web")
			req := h.edit("web")
			if h.errs() {
				h.remove("service:web")
			}
			return req
		}},
		{"a removal of what does not exist", func(h *history) spec.Request {
			h.secret("db")
			h.alsoBreaks(spec.RuleAPILog)
			return removal(pick(h, "secret:other", "secret:db"))
		}},
	}},
	{spec.RuleAPIVersion, spec.OutOfSequence, []refusal{
		{"a version from before an update", func(h *history) spec.Request {
			h.create("web")
			stale := h.edit("web")
			h.update("web", labelled)
			h.settle()
			return pick(h, stale, h.edit("web"))
		}},
		{"a version from before a background commit", func(h *history) spec.Request {
			h.create("web")
			stale := h.edit("web")
			h.serve("web", "")
			h.settle()
			return pick(h, stale, h.edit("web"))
		}},
		{"a version from the future", func(h *history) spec.Request {
			h.create("web")
			h.settle()
			return pick(h, quoting(99, h.edit("web")), h.edit("web"))
		}},
	}},
	{spec.RuleAPIImmutable, spec.Unimplemented, []refusal{
		{"a new name", func(h *history) spec.Request {
			h.create("web")
			return h.edit("web", pick(h, func(s *spec.ServiceSpec) { s.Name = "site" }, labelled))
		}},
		{"a new mode", func(h *history) spec.Request {
			h.create("web")
			return h.edit("web", pick(h, global, replicas(3)))
		}},
		{"a change to the legacy networks alone", func(h *history) spec.Request {
			h.network("front", "10.1.0.0/24")
			h.create("web", legacy("front"))
			return h.edit("web", legacy(""), on(pick(h, "", "front")))
		}},
	}},
	{spec.RuleAPIPortConflict, invalid, []refusal{
		{"a port in another service's spec", func(h *history) spec.Request {
			h.ingress()
			h.create("web", publish("53:53"))
			return newService("dns", publish(pick(h, "53:5353", "53:53/udp")))
		}},
		{"a port in another service's endpoint", func(h *history) spec.Request {
			h.ingress()
			h.create("web", publish(":80"))
			h.serve("web", "30000:80")
			h.settle()
			return newService("api", publish(pick(h, "30000:80", ":80")))
		}},
		{"an ingress port that another has in host mode", func(h *history) spec.Request {
			h.ingress()
			h.create("web", publish("80:80/host"))
			return newService("api", publish(pick(h, "80:80", "80:80/host")))
		}},
		{"an update to another service's port", func(h *history) spec.Request {
			h.ingress()
			h.create("web", publish("80:80"))
			h.create("api", publish("81:80"))
			return h.edit("api", publish(pick(h, "80:80/host", "81:80/host")))
		}},
	}},
	{spec.RuleAPIIngress, spec.AlreadyExists, []refusal{
		{"a second ingress network", func(h *history) spec.Request {
			h.ingress()
			return newNetwork(pick(h, "ingress2", "front"), "")
		}},
		{"an ingress network beside an old cluster's", func(h *history) spec.Request {
			old := newNetwork(spec.LegacyIngressName, "")
			old.Network.Ingress, old.Network.Labels = false, map[string]string{pick(h, spec.LegacyIngressLabel, "tier"): ""}
			h.accept(old)
			return newNetwork("ingress2", "")
		}},
	}},
	{spec.RuleAPIIngress, conflicted, []refusal{
		{"an ingress port without an ingress network", func(h *history) spec.Request {
			return newService("web", publish(pick(h, ":80", ":80/host")))
		}},
		{"removing the ingress network while a spec needs it", func(h *history) spec.Request {
			h.ingress()
			h.create("web", publish(pick(h, "80:80", "80:80/host")))
			return removal("network:ingress")
		}},
	}},
	{spec.RuleAPIInUse, conflicted, []refusal{
		{"a volume that is published", func(h *history) spec.Request {
			h.disk("data", spec.SingleNode)
			if h.errs() {
				h.publication("data", "n1", spec.PendingUnpublish)
			}
			h.glance()
			return removal("volume:data")
		}},
		{"removing a network that a service names", func(h *history) spec.Request {
			h.network("front", "10.1.0.0/24")
			h.create("web", legacy(pick(h, "front", "")))
			return removal("network:front")
		}},
		{"removing a network that a live task names", func(h *history) spec.Request {
			h.network("front", "10.1.0.0/24")
			h.create("web", on("front"), replicas(1))
			h.make("web.1", running)
			h.update("web", on(""))
			h.tell("web.1", pick(h, running, shutdown))
			h.settle()
			return removal("network:front")
		}},
		{"removing a ready node without force", func(h *history) spec.Request {
			h.join("n1")
			return pick(h, removal("node:n1"), forced(removal("node:n1")))
		}},
		{"removing a node that is not down", func(h *history) spec.Request {
			h.join("n1", "n2")
			h.lose("n2")
			h.settle()
			return removal(pick(h, "node:n1", "node:n2"))
		}},
	}},
	{spec.RuleAPIInUse, invalid, []refusal{
		{"removing a secret that a service mounts", func(h *history) spec.Request {
			h.accept(serviceWith(mounts("secret:a"), mounts("config:a"))(h))
			return removal("secret:a")
		}},
		{"removing a config that a service mounts", func(h *history) spec.Request {
			h.accept(serviceWith(mounts("config:a"), mounts("config:b"))(h))
			return removal("config:a")
		}},
	}},
	{spec.RuleAPIUpdateEffect, conflicted, []refusal{
		{"a rollback with no previous spec", func(h *history) spec.Request {
			h.create("web")
			if !h.errs() {
				h.update("web")
			}
			return h.rollbackOf("web")
		}},
	}},
	{spec.RuleAPIRollbackChecked, whicheverCode, []refusal{
		{"a rollback to a port that has been taken since", func(h *history) spec.Request {
			h.ingress()
			h.create("web", publish("80:80"))
			h.update("web", publish("81:80"))
			h.create("api", publish(pick(h, "80:80", "82:80")))
			return h.rollbackOf("web")
		}},
		{"a rollback to a secret that has been removed since", func(h *history) spec.Request {
			h.accept(serviceWith(mounts("secret:a"), mounts("secret:b"))(h))
			h.update("web", mounts(""))
			h.remove("secret:a")
			return h.rollbackOf("web")
		}},
	}},
}

// as writes the request's faulty or valid form, whichever history this is.
func (r refusal) as(h *history, faulty bool) spec.Request {
	side, fork := h.faulty, h.fork
	h.faulty = faulty
	req := r.request(h)
	h.faulty, h.fork = side, fork
	return req
}

// refusalClauses draws three statements from each reason: the call is refused,
// the code is right, and its neighbour is accepted.
func refusalClauses() clauses {
	all := clauses{}
	add := func(rule spec.RuleID, says string, script func(*history)) {
		all[rule] = append(all[rule], clause{says, script})
	}
	for _, group := range refusals {
		for _, r := range group.reasons {
			add(group.rule, r.says+" is refused", func(h *history) {
				if req := r.as(h, true); h.errs() {
					h.accept(req)
				} else {
					h.refuse(req, group.code)
				}
			})
			if group.code != whicheverCode {
				add(group.rule, r.says+" gets "+string(group.code), func(h *history) {
					req := r.as(h, true)
					h.settle()
					h.alsoBreaks()
					h.refuse(req, pick(h, spec.Internal, group.code))
				})
			}
			if group.rule != spec.RuleAPINotFound {
				add(spec.RuleAPIAccept, "the valid neighbour of "+r.says, func(h *history) {
					req := r.as(h, false)
					if h.settle(); h.errs() {
						h.refuse(req, spec.Internal)
					} else {
						h.accept(req)
					}
				})
			}
		}
	}
	return all
}

func TestACallThatNoRuleDecidesMayBeRefusedOrAccepted(t *testing.T) {
	for _, r := range []struct {
		says    string
		code    spec.Code
		request func(*history) spec.Request
	}{
		{"more replicas than the declared limit", invalid, func(h *history) spec.Request {
			h.hello.Limits.Replicas = 100
			return newService("web", replicas(101))
		}},
		{"more parallelism than the declared limit", invalid, func(h *history) spec.Request {
			h.hello.Limits.Parallelism = 100
			return newService("web", rollbackConfig(spec.UpdateConfig{Parallelism: 101}))
		}},
		{"a subnet that is taken", invalid, func(h *history) spec.Request {
			h.network("front", "10.1.0.0/16")
			return newNetwork("back", "10.1.2.0/24")
		}},
		{"a subnet with host bits", invalid, networkWith("", "10.1.0.9/24")},
		{"an IPv6 subnet", invalid, networkWith("", "fd00::/64")},
		{"an image ID for a reference", invalid, serviceWith(nil, image(long(64)))},
		{"an unknown network in a legacy list that does not count", invalid, serviceWith(nil, both(on("front"), legacy("back")))},
		{"a volume with a secret that does not exist", invalid, func(*history) spec.Request { return newVolume("data", "db") }},
		{"removing a secret that is only a resource", invalid, func(h *history) spec.Request {
			h.accept(serviceWith(nil, resource("secret:a"))(h))
			return removal("secret:a")
		}},
		{"removing a secret that a volume uses", invalid, func(h *history) spec.Request {
			h.secret("db")
			h.accept(newVolume("data", "db"))
			return removal("secret:db")
		}},
		{"removing a volume without force", conflicted, func(h *history) spec.Request {
			h.accept(newVolume("data"))
			return removal("volume:data")
		}},
		{"removing a network in a legacy list that does not count", conflicted, func(h *history) spec.Request {
			h.network("back", "10.3.0.0/29")
			h.front(legacy("back"))
			return removal("network:back")
		}},
		{"removing a network on which a live task merely has an address", conflicted, func(h *history) spec.Request {
			h.join("n1")
			h.front(on(""), legacy("front"), replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			h.network("back", "10.3.0.0/29")
			h.update("web", on("back"), legacy(""))
			return removal("network:front")
		}},
		{"removing a node that a new leader has not heard from", conflicted, func(h *history) spec.Request {
			h.join("n1")
			h.changeLeader()
			h.nodeState("n1", spec.NodeUnknown)
			return removal("node:n1")
		}},
		{"an update that leaves a contested port as it is", invalid, func(h *history) spec.Request {
			h.cannot(spec.Concurrent) // So the race itself is not judged.
			h.ingress()
			h.race(newService("web", publish("80:80")), newService("api", publish("80:80")))
			return h.edit("api", labelled)
		}},
	} {
		t.Run(r.says, func(t *testing.T) {
			assert.Empty(t, written(complete(), false, func(h *history) { h.accept(r.request(h)) }).judged().String())
			assert.Empty(t, written(complete(), false, func(h *history) { h.refuse(r.request(h), r.code) }).judged().String())
		})
	}
}

// race accepts two calls that overlap.
func (h *history) race(a, b spec.Request) {
	first, second := h.call(a), h.call(b)
	h.finish(first)
	h.finish(second)
}
