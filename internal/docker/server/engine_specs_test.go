package server

import (
	"encoding/json"
	"maps"
	"math/rand"
	"net/netip"
	"os"
	"slices"
	"time"

	fuzz "github.com/google/gofuzz"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
)

// usually is one of some values that Docker takes, and now and then one that it may not.
func usually[T any](c fuzz.Continue, good []T, doubtful ...T) T {
	if len(doubtful) > 0 && c.Intn(30) == 0 {
		return doubtful[c.Intn(len(doubtful))]
	}
	return good[c.Intn(len(good))]
}

func words[W ~string](good ...W) func(*W, fuzz.Continue) {
	return func(w *W, c fuzz.Continue) { *w = usually(c, good, "bogus", "") }
}

// An object's ID stands in a request as its name between these, since each engine has its own.
func idOf(name string) string { return "((" + name + "))" }

// newFuzzer fills every field of Docker's types, those that are added later too.
// Values are few, so that they meet.
func newFuzzer(random *rand.Rand) *fuzz.Fuzzer {
	return fuzz.New().RandSource(random).NilChance(0.65).NumElements(0, 2).MaxDepth(30).Funcs(
		func(s *string, c fuzz.Continue) {
			*s = usually(c, []string{"", "", "a", "b", "/a", "A=1", "A={{.Task.Slot}}"}, "A={{.No}}", "A={{",
				"{{.Service.Labels.a}}")
		},
		func(n *int64, c fuzz.Continue) { *n = usually(c, []int64{0, 0, 1 << 24}, 1, -1) },
		func(n *uint64, c fuzz.Continue) { *n = usually(c, []uint64{0, 1, 1, 2}) },
		func(n *int, c fuzz.Continue) { *n = usually(c, []int{0, 3}, -1) },
		func(r *float32, c fuzz.Continue) { *r = usually(c, []float32{0, 0.5, 1}, -1, 2) },
		func(m *os.FileMode, c fuzz.Continue) { *m = usually(c, []os.FileMode{0, 0o444}) },
		func(d *time.Duration, c fuzz.Continue) { *d = usually(c, []time.Duration{0, time.Hour}, -1, 1) },
		func(a *netip.Addr, c fuzz.Continue) { *a = netip.AddrFrom4([4]byte{10, 9, 0, byte(1 + c.Intn(2))}) },
		words[container.Isolation]("", "default", "process", "HyperV"),
		words[mount.Type]("bind", "volume", "tmpfs", "Volume"),
		words[mount.Propagation]("", "rshared"),
		words[mount.Consistency]("", "cached"),
		words[swarm.SeccompMode]("default", "unconfined", "custom"),
		words[swarm.AppArmorMode]("default", "disabled"),
		words[swarm.RestartPolicyCondition]("none", "any", "on-failure"),
		words[swarm.FailureAction]("pause", "continue", "rollback"),
		words[swarm.UpdateOrder]("stop-first", "start-first"),
		words[swarm.ResolutionMode]("vip", "vip", "vip", "dnsrr"),
		words[swarm.PortConfigPublishMode]("ingress", "host"),
		words[network.IPProtocol]("tcp", "udp", "sctp", "UDP"),
		words[swarm.RuntimeType]("", "container"),
		words[swarm.NodeRole]("manager", "Manager", "worker"),
		// The node must stay drained, so that no container starts.
		words[swarm.NodeAvailability]("drain", "Drain"),
		func(p *swarm.PortConfig, c fuzz.Continue) {
			c.FuzzNoCustom(p)
			p.TargetPort, p.PublishedPort = usually(c, []uint32{80, 81}, 0, 70000), usually(c, []uint32{0, 8080, 8081})
		},
		func(n *swarm.NetworkAttachmentConfig, c fuzz.Continue) {
			c.FuzzNoCustom(n)
			n.Target = usually(c, []string{"base", idOf("base")}, "net1", "net2", "ingress", "host", "bridge", "none")
		},
		func(r *swarm.SecretReference, c fuzz.Continue) {
			r.SecretName = usually(c, []string{"key"}, "file1", "")
			r.SecretID, r.File = usually(c, []string{idOf(r.SecretName)}, "", "a"), &swarm.SecretReferenceFileTarget{}
			c.Fuzz(r.File)
			r.File.Name = usually(c, []string{"a", "b", "c"}, "")
		},
		func(r *swarm.ConfigReference, c fuzz.Continue) {
			r.ConfigName, r.File = usually(c, []string{"site"}, "file2", ""), &swarm.ConfigReferenceFileTarget{}
			r.ConfigID = usually(c, []string{idOf(r.ConfigName)}, "", "a")
			c.Fuzz(r.File)
			if r.File.Name = usually(c, []string{"a", "b", "c"}, ""); c.Intn(6) == 0 {
				r.File, r.Runtime = usually(c, []*swarm.ConfigReferenceFileTarget{nil},
					r.File), &swarm.ConfigReferenceRuntimeTarget{}
			}
		},
		func(s *swarm.CredentialSpec, c fuzz.Continue) {
			*s = usually(c, []swarm.CredentialSpec{{File: "a"}, {Registry: "a"}, {Config: idOf("site")}, {}},
				swarm.CredentialSpec{File: "a", Registry: "a"})
		},
		func(r *swarm.GenericResource, c fuzz.Continue) {
			r.DiscreteResourceSpec = &swarm.DiscreteGenericResource{
				Kind: usually(c, []string{"gpu", "ssd"}), Value: usually(c, []int64{1, 2}, 0, -1),
			}
			if c.Intn(4) == 0 {
				*r = swarm.GenericResource{NamedResourceSpec: &swarm.NamedGenericResource{Kind: "gpu", Value: "a"}}
			}
		},
		func(p *swarm.Placement, c fuzz.Continue) {
			c.FuzzNoCustom(p)
			for i := range p.Constraints {
				p.Constraints[i] = usually(c, []string{"node.role==manager", "node.labels.a != b"}, "a", "a==", "")
			}
		},
		func(m *swarm.ServiceMode, c fuzz.Continue) {
			var all swarm.ServiceMode
			all.Replicated, all.ReplicatedJob = &swarm.ReplicatedService{}, &swarm.ReplicatedJob{}
			c.Fuzz(all.Replicated)
			c.Fuzz(all.ReplicatedJob)
			*m = usually(c, []swarm.ServiceMode{
				{}, {}, {}, {Replicated: all.Replicated}, {Replicated: all.Replicated}, {ReplicatedJob: all.ReplicatedJob},
				{Global: &swarm.GlobalService{}}, {GlobalJob: &swarm.GlobalJob{}},
			}, all)
		},
		func(t *swarm.TaskSpec, c fuzz.Continue) {
			c.FuzzNoCustom(t)
			t.PluginSpec, t.ContainerSpec = nil, &swarm.ContainerSpec{}
			c.Fuzz(t.ContainerSpec)
			t.ContainerSpec.Image = usually(c, []string{"app", "app:2"}, "", "App")
			// Docker answers a null in these lists by dropping the connection.
			t.ContainerSpec.Secrets, t.ContainerSpec.Configs = whole(t.ContainerSpec.Secrets), whole(t.ContainerSpec.Configs)
			t.ContainerSpec.Ulimits = whole(t.ContainerSpec.Ulimits)
		},
		func(d *translate.ServiceSpec, c fuzz.Continue) {
			c.FuzzNoCustom(d)
			d.Name = usually(c, []string{"web", "api", "db"}, "-", "a.b")
		},
		func(d *network.CreateRequest, c fuzz.Continue) {
			*d = network.CreateRequest{
				Name:   usually(c, []string{"net1", "net2"}, "", "a b", "host", "default", "ingress"),
				Driver: usually(c, []string{"overlay", "overlay", "overlay", "bridge", ""}, "host", "null"),
				Scope:  usually(c, []string{"", "", "", "", "swarm", "local"}), Internal: c.RandBool(), Attachable: c.RandBool(),
				Ingress: c.Intn(12) == 0, ConfigOnly: c.Intn(12) == 0,
				EnableIPv4: usually(c, []*bool{nil, nil, nil, new(true), new(false)}),
				EnableIPv6: usually(c, []*bool{nil, new(false)}),
				ConfigFrom: usually(c, []*network.ConfigReference{nil}, &network.ConfigReference{Network: "net1"}),
				Options:    usually(c, []map[string]string{nil, nil, {"a": "b"}, {translate.VXLANOption: "5000"}}),
			}
			c.Fuzz(&d.Labels)
			if d.Name == "net2" && d.Options[translate.VXLANOption] != "" {
				d.Options = nil
			}
			if c.RandBool() {
				// Each network has a range of its own, since Docker 29 hides one that waits for another's.
				prefix := map[bool]string{true: "192.0.2.", false: "198.51.100."}[d.Name == "net1"]
				subnet := network.IPAMConfig{Subnet: netip.MustParsePrefix(prefix + usually(c, []string{"0/24", "0/25"}, "1/24"))}
				_ = subnet.Gateway.UnmarshalText([]byte(usually(c, []string{"", prefix + "9"}, "10.0.0.1")))
				_ = subnet.IPRange.UnmarshalText([]byte(usually(c, []string{"", prefix + "16/28"}, prefix+"0/16",
					prefix+"17/28")))
				d.IPAM = &network.IPAM{Config: []network.IPAMConfig{subnet}}
			}
		},
	)
}

func whole[T any](list []*T) []*T {
	return slices.DeleteFunc(list, func(p *T) bool { return p == nil })
}

type object = map[string]any

func asObject(text string) (o object) {
	_ = json.Unmarshal([]byte(text), &o) // What is no object is nil.
	return o
}

// graft gives an object one field of another, at some depth. A whole new spec
// would nearly always replace the tasks.
func graft(random *rand.Rand, to, from object) {
	keys := slices.Concat(slices.Collect(maps.Keys(to)), slices.Collect(maps.Keys(from)))
	for _, main := range []string{"TaskTemplate", "ContainerSpec"} {
		if to[main] != nil {
			keys = append(keys, slices.Repeat([]string{main}, len(keys))...)
		}
	}
	if slices.Sort(keys); len(keys) == 0 {
		return
	}
	key := keys[random.Intn(len(keys))]
	inner, isObject := to[key].(object)
	other, otherIsObject := from[key].(object)
	switch {
	case isObject && otherIsObject && key != "Mode" && random.Intn(10) > 0:
		graft(random, inner, other)
	case from[key] == nil:
		delete(to, key)
	default:
		to[key] = from[key]
	}
}
