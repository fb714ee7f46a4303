package record

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func nameOf(ref spec.Ref) string { return strings.TrimPrefix(string(ref.ID), string(ref.Kind)+":") }

// someFlags has each field of a spec, with values that collide.
var someFlags = strings.Split(
	`--image a:2|--replicas 3|--mode global|--mode replicated-job|--max-concurrent 2|-l a=1|-l a=2|-l b|`+
		`-p 80|-p 1:80|-p 2:80|-p target=80,mode=host,name=n|--endpoint-mode dnsrr|--absent endpoint|--network a|--network `+
		`name=b,alias=x|`+
		`--network-again a|--legacy-network a|--secret s|--secret source=s,target=f|--secret t|--config c|--secret-resource `+
		`s|--config-resource c|`+
		`--constraint a==1|--constraint b==1|--placement-pref spread=z|--platform /arm64|--replicas-max-per-node `+
		`1|--empty placement|`+
		`--reserve-cpu 0.001|--reserve-memory 5000001|--mount type=cluster,src=v,dst=/a|--mount `+
		`'type=cluster,"dst=/b,c",ro'|-e A=1|`+
		`--restart-delay 0s|--restart-condition any|--restart-max-attempts 1|--restart-window 1s|--empty restart|--empty update|`+
		`--update-parallelism 1|--update-monitor 0s|--update-delay 1s|--update-order `+
		`start-first|--rollback-max-failure-ratio 0.1|`+
		`--rollback-failure-action continue`, "|")

func TestAnyChangeOfAServiceIsOneStep(t *testing.T) {
	anySpec := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(someFlags), 0, 25), func(flags []string) *spec.ServiceSpec {
		return specs(t, "service create web "+strings.Join(flags, " "))[0]
	})
	// replayed writes the request as a step, and reads it back.
	replayed := func(op spec.Op, from, to *spec.ServiceSpec) (*spec.ServiceSpec, scenario.Step) {
		req := spec.Request{Op: op, Kind: spec.KindService, Object: "service:web", Service: to}
		step, ok := StepOf(&req, spec.Object{Service: &spec.Service{Spec: *from}}, nameOf)
		require.True(t, ok)
		steps, err := scenario.ParseLine(step.String())
		require.NoError(t, err)
		return steps[0].Args.Service(*from, idOf), step
	}
	for seed := range 300 {
		from, to := anySpec.Example(2*seed), anySpec.Example(2*seed+1)
		created, step := replayed(spec.OpCreate, new(scenario.NewService("web")), to)
		require.True(t, to.Equal(created), step)
		updated, step := replayed(spec.OpUpdate, from, to)
		require.True(t, to.Equal(updated), step)
		_, step = replayed(spec.OpUpdate, to, to)
		require.Empty(t, step.Args)
	}
}

func TestOtherRequestsAsSteps(t *testing.T) {
	node := spec.Object{Node: &spec.Node{Spec: spec.NodeSpec{Labels: map[string]string{"a": "1"}}}}
	for want, req := range map[string]spec.Request{
		"network create n --subnet s --gateway g": {
			Op: spec.OpCreate, Kind: spec.KindNetwork,
			Network: &spec.NetworkSpec{Name: "n", Subnets: []spec.SubnetSpec{{Subnet: "s", Gateway: "g"}}},
		},
		"secret create s --size 7": {
			Op: spec.OpCreate, Kind: spec.KindSecret,
			Secret: &spec.SecretSpec{Name: "s", Data: spec.Payload{Bytes: []byte("hunter2")}},
		},
		"volume create v --group g --topology-required zone=a": {
			Op: spec.OpCreate, Kind: spec.KindVolume,
			Volume: &spec.VolumeSpec{Name: "v", Driver: "csi", Group: "g", Topology: []spec.Topology{{"zone": "a"}}},
		},
		"node update n --role manager --label-rm a": {
			Op: spec.OpUpdate, Kind: spec.KindNode, Object: "n", NodeSpec: &spec.NodeSpec{Role: spec.Manager},
		},
		"volume rm v --force=false": {Op: spec.OpRemove, Kind: spec.KindVolume, Object: "v"},
		"service rollback web":      {Op: spec.OpUpdate, Kind: spec.KindService, Object: "web", Rollback: true},
	} {
		step, ok := StepOf(&req, node, nameOf)
		assert.True(t, ok)
		assert.Equal(t, want, step.String())
	}
	_, ok := StepOf(&spec.Request{Op: spec.OpUpdate, Kind: spec.KindSecret}, spec.Object{}, nameOf)
	assert.False(t, ok)
}

func idOf(kind spec.Kind, name string) spec.ID { return spec.ID(string(kind) + ":" + name) }

// specs applies each step's flags to the result of the one before.
func specs(t *testing.T, text string) (all []*spec.ServiceSpec) {
	t.Helper()
	s, err := scenario.Parse("test", []byte(text))
	require.NoError(t, err)
	last := scenario.NewService("web")
	for _, step := range s.Steps {
		all = append(all, step.Args.Service(last, idOf))
		last = *all[len(all)-1]
	}
	return all
}
