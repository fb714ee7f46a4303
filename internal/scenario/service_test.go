package scenario

import (
	"encoding/json"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

func idOf(kind spec.Kind, name string) spec.ID { return spec.ID(string(kind) + ":" + name) }

// specs applies each step's flags to the result of the one before.
func specs(t *testing.T, text string) (all []*spec.ServiceSpec) {
	t.Helper()
	last := NewService("web")
	for _, step := range parse(t, text).Steps {
		all = append(all, step.Args.Service(last, idOf))
		last = *all[len(all)-1]
	}
	return all
}

func TestFlagsBuildASpecAndUpdatesLeaveTheOldOneAlone(t *testing.T) {
	all := specs(t, `
		service create web --mode global --image db:2 --label a=1 -p 8080:80 -p 80/udp \
			--network name=n,alias=x,ip=10.0.0.9 --legacy-network old --secret s --config source=c,target=f \
			--secret-resource s --config-resource c --restart-delay 1s --restart-max-attempts 2 --restart-window 3s \
			--update-delay 4s --update-monitor 5s --update-order start-first --rollback-parallelism 6 \
			--rollback-failure-action continue --rollback-max-failure-ratio 0.5
		service update web --force --name api --label-rm a --publish-rm 80 --endpoint-mode dnsrr --network-add n \
			--legacy-network-rm old --secret-rm s --config-rm c --secret-resource-rm s --restart-condition none \
			--absent update --empty rollback`)
	assert.Equal(t, &spec.ServiceSpec{
		Name: "web", Mode: spec.Global, Labels: map[string]string{"a": "1"},
		Endpoint:       &spec.EndpointSpec{Ports: []spec.Port{{Target: 80, Published: 8080}, {Target: 80, Protocol: spec.UDP}}},
		LegacyNetworks: []spec.NetworkRef{{Network: "network:old"}},
		Task: spec.TaskSpec{
			Image: "db:2",
			Networks: []spec.NetworkRef{
				{Network: "network:n", Aliases: []string{"x"}, Address: netip.MustParseAddr("10.0.0.9")},
			},
			Secrets:   []spec.SecretRef{{Secret: "secret:s", Name: "s", File: "s"}},
			Configs:   []spec.ConfigRef{{Config: "config:c", Name: "c", File: "f"}},
			Resources: []spec.Ref{{Kind: spec.KindSecret, ID: "secret:s"}, {Kind: spec.KindConfig, ID: "config:c"}},
			Restart: &spec.RestartPolicy{
				Condition: spec.RestartAny, Delay: new(time.Second), MaxAttempts: 2, Window: 3 * time.Second,
			},
		},
		Update: &spec.UpdateConfig{
			Parallelism: 1, Delay: 4 * time.Second, Monitor: new(5 * time.Second), Order: spec.StartFirst,
		},
		Rollback: &spec.UpdateConfig{Parallelism: 6, FailureAction: spec.FailureContinue, MaxFailureRatio: 0.5},
	}, all[0])
	want := &spec.ServiceSpec{
		Name: "api", Mode: spec.Global,
		Endpoint: &spec.EndpointSpec{Mode: spec.EndpointDNSRR, Ports: []spec.Port{{Target: 80, Protocol: spec.UDP}}},
		Task: spec.TaskSpec{
			Image: "db:2", ForceUpdate: 1,
			Networks:  []spec.NetworkRef{{Network: "network:n"}},
			Resources: []spec.Ref{{Kind: spec.KindConfig, ID: "config:c"}},
			Restart:   &spec.RestartPolicy{Delay: new(time.Second), MaxAttempts: 2, Window: 3 * time.Second},
		},
		Rollback: &spec.UpdateConfig{},
	}
	assert.True(t, want.Equal(all[1]), "%+v", all[1])
}

func TestAnAbsentEndpointSpecStaysAbsentUntilAFlagNeedsIt(t *testing.T) {
	all := specs(t, "service create web\nservice update web --absent endpoint\nservice update web --publish-rm 80\n"+
		"service update web --publish-add 80")
	assert.Equal(t, &spec.EndpointSpec{}, all[0].Endpoint)
	assert.Nil(t, all[2].Endpoint)
	assert.Equal(t, &spec.EndpointSpec{Ports: []spec.Port{{Target: 80}}}, all[3].Endpoint)
}

func TestARangeOrGatewayBelongsToTheSubnetBeforeItOrElseToTheFirst(t *testing.T) {
	step := parse(t,
		"network create n --gateway early --subnet a --ip-range r --subnet b --gateway g --ingress --label k").Steps[0]
	assert.Equal(t, &spec.NetworkSpec{
		Name: "n", Ingress: true, Labels: map[string]string{"k": ""},
		Subnets: []spec.SubnetSpec{{Subnet: "a", Range: "r", Gateway: "early"}, {Subnet: "b", Gateway: "g"}},
	}, step.Args.Network("n"))
}

func TestPlacementAndMountsAreAddedAndRemoved(t *testing.T) {
	all := specs(t, `
		service create web --constraint a==1 --constraint b==2 --placement-pref spread=z --platform linux/arm64 \
			--reserve-cpu 1.5 --reserve-memory 0.5GiB --mount type=cluster,src=a,dst=/a --mount type=cluster,src=b,dst=/b
		service update web --constraint-rm a==1 --placement-pref-rm spread=z --replicas-max-per-node 2 \
			--mount-add type=cluster,src=group:g,dst=/a,ro --mount-rm /b`)
	arm := []spec.Platform{{OS: "linux", Arch: "arm64"}}
	assert.Equal(t, &spec.Placement{Constraints: []string{"a==1", "b==2"}, Spread: []string{"z"}, Platforms: arm},
		all[0].Task.Placement)
	assert.Equal(t, &spec.Placement{Constraints: []string{"b==2"}, Spread: []string{}, Platforms: arm, MaxPerNode: 2},
		all[1].Task.Placement)
	assert.Equal(t, spec.Resources{NanoCPUs: 1.5e9, Memory: 512 << 20}, all[1].Task.Reservations)
	assert.Equal(t, []spec.Mount{{Source: "a", Target: "/a"}, {Source: "b", Target: "/b"}}, all[0].Task.Mounts)
	assert.Equal(t, []spec.Mount{{Source: "group:g", Target: "/a", ReadOnly: true}}, all[1].Task.Mounts)
}

func TestAJobHasDockersDefaults(t *testing.T) {
	for flags, want := range map[string][3]uint64{
		"":                                {0, 1, 1},
		"--replicas 5":                    {0, 5, 5},
		"--max-concurrent 3":              {0, 3, 3},
		"--max-concurrent 0 --replicas 2": {0, 2, 0},
		"--replicas 2\nservice scale j=7": {0, 7, 2},
	} {
		all := specs(t, "service create j --mode replicated-job "+flags)
		job := all[len(all)-1]
		assert.Equal(t, want, [3]uint64{job.Replicas, job.Completions, job.MaxConcurrent}, flags)
	}
}

func TestTheOpaqueValueChangesWithWhatItStandsForAndHidesIt(t *testing.T) {
	all := specs(t, `
		service create web -e PASSWORD=hunter2 -e B=2 --limit-memory 1G
		service update web --env-add PASSWORD=hunter2 --env-rm C --limit-memory 1024m --tty=false
		service update web --env-add PASSWORD=other --mount-add src=a,dst=/a
		service update web --env-add PASSWORD=hunter2 --mount-rm /a`)
	first := all[0].Task.Opaque
	assert.NotContains(t, first, "hunter2")
	assert.Equal(t, first, all[1].Task.Opaque)
	assert.NotEqual(t, first, all[2].Task.Opaque)
	assert.Equal(t, first, all[3].Task.Opaque)
}

func TestANetworkIsJoinedTwiceOnlyOnPurpose(t *testing.T) {
	for line, want := range map[string]int{
		"service create web --network n --network n":            1,
		"service create web --network n --network-again n":      2,
		"service create --name web --network n --network n app": 2,
	} {
		assert.Len(t, specs(t, line)[0].Task.Networks, want, line)
	}
}

func TestARangeOfPortsIsEachOfThem(t *testing.T) {
	all := specs(t, "service create web -p 1-2:3-4 -p 5-6/udp -p 7-8:9\nservice update web --publish-rm 3-9")
	dynamic := []spec.Port{{Target: 5, Protocol: spec.UDP}, {Target: 6, Protocol: spec.UDP}}
	assert.Equal(t, []spec.Port{
		{Published: 1, Target: 3}, {Published: 2, Target: 4}, dynamic[0], dynamic[1], {Published: 7, Target: 9},
		{Published: 8, Target: 9},
	}, all[0].Endpoint.Ports)
	assert.Equal(t, dynamic, all[1].Endpoint.Ports)
}

func TestScopeAndSharingHaveDockersDefaults(t *testing.T) {
	for flags, want := range map[string]spec.AccessMode{
		"":                            spec.SingleNode,
		"--scope multi":               spec.MultiNodeExclusive,
		"--sharing readonly":          spec.SingleNodeReadOnly,
		"--scope multi --sharing all": spec.MultiNodeWriter,
	} {
		assert.Equal(t, want, parse(t, "volume create v "+flags).Steps[0].Args.Volume(NewVolume("v"), idOf).Access, flags)
	}
}

func TestSizesAreReadAsDockerReadsThem(t *testing.T) {
	for text, want := range map[string]Bytes{
		"1024": 1024, "7b": 7, "512m": 512 << 20, "1.5GiB": 3 << 29, "2 GB": 2 << 30, "0.1k": 102, "-1K": -1024,
		"9223372036854775807": 1<<63 - 1,
	} {
		got, err := parseBytes(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

// Users keep such files, so the samples are never edited.
func TestAStoredScenarioKeepsItsMeaning(t *testing.T) {
	s, err := Load("testdata/v1.swarm")
	require.NoError(t, err)
	stored, err := os.ReadFile("testdata/v1.jsonl")
	require.NoError(t, err)
	want := slices.Collect(strings.Lines(string(stored)))
	require.Len(t, s.Steps, len(want))

	var service *spec.ServiceSpec
	for i, step := range s.Steps {
		var made any
		switch step.Verb {
		case NetworkCreate:
			made = step.Args.Network(step.Name)
		case ServiceCreate:
			service = step.Args.Service(NewService(step.Name), idOf)
			made = service
		default:
			service = step.Args.Service(*service, idOf)
			made = service
		}
		got, err := json.Marshal(made)
		require.NoError(t, err)
		assert.JSONEq(t, want[i], string(got), step)
	}
}
