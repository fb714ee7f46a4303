package main

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	fuzz "github.com/google/gofuzz"
	"github.com/moby/swarmkit/v2/api"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

// specs fills specs at random, with many absent and many empty parts.
func specs() *fuzz.Fuzzer {
	return fuzz.NewWithSeed(1).NilChance(0.3).NumElements(0, 2).Funcs(
		func(a *netip.Addr, c fuzz.Continue) {
			if c.RandBool() {
				*a = netip.AddrFrom4([4]byte{10, 0, 0, byte(c.Intn(256))})
			}
		},
		func(k *spec.Kind, c fuzz.Continue) { *k = []spec.Kind{spec.KindSecret, spec.KindConfig}[c.Intn(2)] },
		func(m *spec.AccessMode, c fuzz.Continue) { *m = spec.AccessMode(c.Intn(8)) },
		func(p *spec.PluginType, _ fuzz.Continue) { *p = spec.VolumePlugin },
		func(r *spec.GenericResource, c fuzz.Continue) {
			c.FuzzNoCustom(r)
			if r.Name != "" {
				r.Count = 0
			}
		},
		func(p *spec.Payload, c fuzz.Continue) { c.Fuzz(&p.Bytes) },
		func(s *spec.ServiceSpec, c fuzz.Continue) {
			c.FuzzNoCustom(s)
			s.Task.Container = ""
			if s.Mode = spec.ServiceMode(c.Intn(5)); s.Mode != spec.Replicated {
				s.Replicas = 0
			}
			if s.Mode != spec.ReplicatedJob {
				s.Completions, s.MaxConcurrent = 0, 0
			}
		},
	)
}

func TestServiceSpecsArriveAsOverGRPCAndComeBackEqual(t *testing.T) {
	fill := specs()
	for range 500 {
		var sent spec.ServiceSpec
		fill.Fuzz(&sent)
		translated := toServiceSpec(&sent)

		wire, err := translated.Marshal()
		require.NoError(t, err)
		decoded := new(api.ServiceSpec)
		require.NoError(t, decoded.Unmarshal(wire))
		require.Equal(t, decoded, translated)

		back := fromServiceSpec(translated)
		require.True(t, sent.Equal(back), "sent %+v\nback %+v", sent, back)
	}
}

func TestEmptyBlocksStayApartFromAbsentOnes(t *testing.T) {
	zero := time.Duration(0)
	for _, sent := range []spec.ServiceSpec{
		{},
		{Endpoint: &spec.EndpointSpec{}, Update: &spec.UpdateConfig{}, Task: spec.TaskSpec{Restart: &spec.RestartPolicy{}}},
		{Rollback: &spec.UpdateConfig{Monitor: &zero}, Task: spec.TaskSpec{Restart: &spec.RestartPolicy{Delay: &zero}}},
	} {
		assert.Equal(t, &sent, fromServiceSpec(toServiceSpec(&sent)))
	}
}

func TestOtherSpecsComeBackEqual(t *testing.T) {
	fill := specs().NumElements(1, 2).NilChance(0)
	for range 100 {
		var (
			network spec.NetworkSpec
			secret  spec.SecretSpec
			config  spec.ConfigSpec
			volume  spec.VolumeSpec
			info    spec.VolumeInfo
			node    spec.NodeDescription
		)
		for _, s := range []any{&network, &secret, &config, &volume, &info, &node} {
			fill.Fuzz(s)
		}
		require.Equal(t, network, fromNetwork(&api.Network{Spec: *toNetworkSpec(&network)}).Spec)
		require.Equal(t, secret, fromSecret(&api.Secret{Spec: *toSecretSpec(&secret)}).Spec)
		require.Equal(t, config, fromConfig(&api.Config{Spec: *toConfigSpec(&config)}).Spec)
		require.Equal(t, volume, fromVolume(&api.Volume{Spec: *toVolumeSpec(&volume)}).Spec)
		require.Equal(t, &info, fromVolume(&api.Volume{VolumeInfo: toVolumeInfo(&info)}).Info)
		status := api.NodeStatus{Addr: node.Address.String()}
		require.Equal(t, &node, fromDescription(&api.Node{Description: toDescription(&node), Status: status}))
	}
}

// sameWords checks that an enumeration has the same numbers on both sides.
func sameWords[E interface {
	~uint8
	String() string
}](t *testing.T, first E, names map[int32]string,
) {
	t.Helper()
	for e := first; int(e) < len(names); e++ {
		assert.Equal(t, strings.ReplaceAll(strings.ToLower(names[int32(e)]), "_", "-"), e.String())
	}
}

func TestEnumerationsAgree(t *testing.T) {
	sameWords(t, spec.TCP, api.PortConfig_Protocol_name)
	sameWords(t, spec.PublishIngress, api.PortConfig_PublishMode_name)
	sameWords(t, spec.EndpointVIP, api.EndpointSpec_ResolutionMode_name)
	sameWords(t, spec.RestartNone, api.RestartPolicy_RestartCondition_name)
	sameWords(t, spec.FailurePause, api.UpdateConfig_FailureAction_name)
	sameWords(t, spec.StopFirst, api.UpdateConfig_UpdateOrder_name)
	sameWords(t, spec.Updating, api.UpdateStatus_UpdateState_name)
	sameWords(t, spec.Active, api.NodeSpec_Availability_name)
	sameWords(t, spec.Active, api.VolumeSpec_VolumeAvailability_name)
	sameWords(t, spec.Worker, api.NodeRole_name)
	assert.EqualValues(t, []api.VolumeAccessMode_Sharing{0, 1, 2, 3},
		[]api.VolumeAccessMode_Sharing{api.VolumeSharingNone, api.VolumeSharingReadOnly, api.VolumeSharingOneWriter, api.VolumeSharingAll})
	sameWords(t, spec.PendingPublish, api.VolumePublishStatus_State_name)
	for state := range spec.TaskOrphaned + 1 {
		assert.Equal(t, state.String(), strings.ToLower(toTaskState(state).String()))
		assert.Equal(t, state, fromTaskState(toTaskState(state)))
	}
}
