package fuzz

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gofuzz "github.com/google/gofuzz"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// FuzzSpecs sends specs in which every field is arbitrary, as no scenario can.
// A failure prints the requests, for `swarmspec serve`.
func FuzzSpecs(f *testing.F) {
	addNoise(f, 64, 8) // Too short to steer gofuzz, these only seed it.
	addNoise(f, 4, 8192)
	f.Fuzz(func(t *testing.T, data []byte) {
		system, hello := reference(t)
		c := &caller{T: t, system: system}
		c.call(spec.Request{Op: spec.OpReset, Cluster: &spec.ClusterConfig{
			Pool: netip.MustParsePrefix("10.0.0.0/8"), SubnetBits: 24, HistoryLimit: 5,
		}})
		fill := filler(data, &c.cluster)
		for range 12 {
			req := arbitraryWrite(fill, c.cluster)
			copied := requireRoundTrip(t, &req)
			refusals := model.Refusals(hello, c.cluster, copied)
			reply := c.call(req)
			if reply.Code != spec.Accepted {
				require.True(t, slices.ContainsFunc(refusals, func(r model.Refusal) bool { return r.Permits(reply.Code) }),
					"refused as %s (%s); the reasons: %+v", reply.Code, reply.Error, refusals)
				continue
			}
			require.Empty(t, slices.DeleteFunc(refusals, func(r model.Refusal) bool { return r.Optional }), "accepted")

			stored := encode(t, reply.Objects)
			scribble(reflect.ValueOf(&req))
			again := c.call(spec.Request{Op: spec.OpGet, Kind: copied.Kind, Object: reply.Objects[0].Ref().ID})
			require.Equal(t, stored, encode(t, reply.Objects), "the reply shares memory with the request")
			if copied.Secret == nil {
				require.Equal(t, stored, encode(t, again.Objects), "the store shares memory with the request")
			}
			c.call(spec.Request{Op: spec.OpSettle})
		}
	})
}

// caller makes calls, and replays the log that comes back.
type caller struct {
	*testing.T
	system  spec.System
	cluster model.Cluster
	calls   spec.RequestID
}

func (c *caller) call(req spec.Request) spec.Reply {
	c.Helper()
	c.calls++
	req.ID = c.calls
	c.Log(encode(c.T, req))
	reply, err := c.system.Call(c.Context(), req)
	require.NoError(c, err)
	require.NoError(c, wire.CheckReply(&reply))
	for _, n := range requireRoundTrip(c.T, &reply).Notices {
		c.cluster = c.cluster.Apply(n.Commit)
	}
	return reply
}

func encode[T any](t *testing.T, v T) string {
	t.Helper()
	line, err := json.Marshal(v)
	require.NoError(t, err)
	return string(line)
}

// hollow is a field that is left out, unless it holds a list that is empty
// rather than nil. The two mean the same.
var hollow = regexp.MustCompile(`"(data|task)":\{\}|,`)

func requireRoundTrip[T any](t *testing.T, v *T) *T {
	t.Helper()
	line, decoded := encode(t, v), new(T)
	require.NoError(t, wire.Decode([]byte(line), decoded))
	require.Equal(t, hollow.ReplaceAllString(line, ""), hollow.ReplaceAllString(encode(t, decoded), ""))
	return decoded
}

func arbitraryWrite(fill *gofuzz.Fuzzer, c model.Cluster) spec.Request {
	var dice uint8
	fill.Fuzz(&dice)
	req := spec.Request{Op: spec.OpCreate}
	switch dice % 8 {
	case 0:
		req.Kind, req.Secret = spec.KindSecret, filled[spec.SecretSpec](fill)
	case 1:
		req.Kind, req.Config = spec.KindConfig, filled[spec.ConfigSpec](fill)
	case 2:
		req.Kind, req.Volume = spec.KindVolume, filled[spec.VolumeSpec](fill)
	case 3, 4:
		req.Kind, req.Network = spec.KindNetwork, filled[spec.NetworkSpec](fill)
	default:
		req.Kind, req.Service = spec.KindService, filled[spec.ServiceSpec](fill)
		if old := slices.Collect(c.Services()); len(old) > 0 && dice%8 > 5 {
			req.Op, req.Object, req.Version, req.Rollback = spec.OpUpdate, spec.ID(old[0].ID), old[0].Version, dice > 200
			req.Service.Name, req.Service.Mode = old[0].Spec.Name, old[0].Spec.Mode
		}
		if req.Service.Mode != spec.ReplicatedJob {
			req.Service.Completions, req.Service.MaxConcurrent = 0, 0
		}
	}
	return req
}

func filled[T any](fill *gofuzz.Fuzzer) *T {
	v := new(T)
	fill.Fuzz(v)
	return v
}

// mostly draws from the usual values, and now and then from the odd ones. With
// every field at random, no spec would ever be valid.
func mostly[T any](usual []T, odd ...T) func(*T, gofuzz.Continue) {
	return func(v *T, c gofuzz.Continue) {
		from := usual
		if len(odd) > 0 && c.Intn(16) == 15 {
			from = odd
		}
		*v = from[c.Intn(len(from))]
	}
}

func idOf[ID ~string](kind spec.Kind, cluster *model.Cluster) func(*ID, gofuzz.Continue) {
	return func(id *ID, c gofuzz.Continue) {
		if objects := cluster.List(kind); len(objects) > 0 {
			*id = ID(objects[c.Intn(len(objects))].Ref().ID)
		}
	}
}

func filler(data []byte, cluster *model.Cluster) *gofuzz.Fuzzer {
	word := mostly([]string{"a", "b", "A", "c-1", "d_2"}, "", "-a", "a.b", "é", "a b", "a:1", "x/y@z", "\x00",
		strings.Repeat("a", 63), strings.Repeat("a", 64), strings.Repeat("a", 65))
	subnet := mostly([]string{"10.1.0.0/24", "10.1.0.0/30", "10.2.0.0/16"}, "", "10.1.0.1", "10.1.0.9/24", "10.1.0.0/32", "0.0.0.0/0", "10.1.0.0/33")
	return gofuzz.NewFromGoFuzz(data).NilChance(0.7).NumElements(0, 2).Funcs(
		func(s *string, c gofuzz.Continue) {
			if word(s, c); c.Intn(64) == 63 {
				*s = c.RandString()
			}
		},
		func(s *spec.SubnetSpec, c gofuzz.Continue) {
			subnet(&s.Subnet, c)
			mostly([]string{"", "", "10.1.0.0/30"}, "10.9.0.0/24", "10.0.0.0/8", "range")(&s.Range, c)
			mostly([]string{"", "", "10.1.0.1"}, "10.1.0.0", "10.1.0.255", "::1", "gateway")(&s.Gateway, c)
		},
		func(p *spec.Placement, c gofuzz.Continue) {
			c.FuzzNoCustom(p)
			for i, arbitrary := range p.Constraints {
				mostly([]string{"node.role==manager", "node.labels.a != b"}, arbitrary, "node.id=="+arbitrary, arbitrary+"!=a")(&p.Constraints[i], c)
			}
		},
		func(t *spec.TaskSpec, c gofuzz.Continue) {
			c.FuzzNoCustom(t)
			mostly([]string{""}, "probe")(&t.Container, c)
		},
		func(r *spec.GenericResource, c gofuzz.Continue) {
			c.FuzzNoCustom(r)
			mostly([]string{""}, "a")(&r.Name, c)
		},
		func(p *spec.Payload, c gofuzz.Continue) { p.Bytes = make([]byte, c.Intn(4)) },
		func(r *spec.Ref, c gofuzz.Continue) {
			mostly([]spec.Kind{spec.KindSecret, spec.KindConfig})(&r.Kind, c)
			idOf[spec.ID](r.Kind, cluster)(&r.ID, c)
		},
		idOf[spec.NetworkID](spec.KindNetwork, cluster),
		idOf[spec.SecretID](spec.KindSecret, cluster),
		idOf[spec.ConfigID](spec.KindConfig, cluster),
		mostly([]netip.Addr{{}}, netip.MustParseAddr("10.1.0.2"), netip.MustParseAddr("10.1.0.0"), netip.IPv6Loopback()),
		mostly([]uint32{0, 0, 80, 30000}, 65535, 65536, 1<<32-1),
		mostly([]uint64{0, 1, 3}, 1<<40, 1<<63, 1<<64-1),
		mostly([]float32{0, 0.5, 1}, -0.1, 1.1),
		mostly([]time.Duration{0, time.Second}, -1, 1<<63-1),
		mostly([]int64{0, 0, 0, 1 << 30}, -1, spec.LeastNanoCPUs-1, spec.LeastNanoCPUs, spec.LeastMemory-1, spec.LeastMemory, 1<<63-1),
		mostly([]spec.ServiceMode{spec.Replicated, spec.Global, spec.Replicated, spec.ReplicatedJob, spec.GlobalJob}, spec.NoMode),
		mostly([]spec.Availability{spec.Active, spec.Pause, spec.Drain}),
		mostly([]spec.Protocol{spec.TCP, spec.UDP, spec.SCTP}, 3, 255),
		mostly([]spec.PublishMode{spec.PublishIngress, spec.PublishHost}),
		mostly([]spec.EndpointMode{spec.EndpointVIP, spec.EndpointDNSRR}),
		mostly([]spec.RestartCondition{spec.RestartNone, spec.RestartOnFailure, spec.RestartAny}),
		mostly([]spec.FailureAction{spec.FailurePause, spec.FailureContinue, spec.FailureRollback}),
		mostly([]spec.UpdateOrder{spec.StopFirst, spec.StartFirst}),
		mostly([]spec.AccessMode{spec.SingleNode, spec.MultiNodeReadOnly, spec.MultiNodeWriter, spec.SingleNodeExclusive}),
	)
}

// scribble overwrites all the memory that a value reaches.
func scribble(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			scribble(v.Elem())
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				scribble(value)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			scribble(v.Index(i))
		}
	case reflect.Map:
		v.Clear()
	case reflect.String:
		v.SetString("scribbled")
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		v.SetUint(v.Uint() ^ 1)
	case reflect.Int64:
		v.SetInt(v.Int() ^ 1)
	default:
	}
}
