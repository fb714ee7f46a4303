package scenario

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
			Image:     "db:2",
			Networks:  []spec.NetworkRef{{Network: "network:n", Aliases: []string{"x"}, Address: netip.MustParseAddr("10.0.0.9")}},
			Secrets:   []spec.SecretRef{{Secret: "secret:s", Name: "s", File: "s"}},
			Configs:   []spec.ConfigRef{{Config: "config:c", Name: "c", File: "f"}},
			Resources: []spec.Ref{{Kind: spec.KindSecret, ID: "secret:s"}, {Kind: spec.KindConfig, ID: "config:c"}},
			Restart:   &spec.RestartPolicy{Condition: spec.RestartAny, Delay: new(time.Second), MaxAttempts: 2, Window: 3 * time.Second},
		},
		Update:   &spec.UpdateConfig{Parallelism: 1, Delay: 4 * time.Second, Monitor: new(5 * time.Second), Order: spec.StartFirst},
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
	all := specs(t, "service create web\nservice update web --absent endpoint\nservice update web --publish-rm 80\nservice update web --publish-add 80")
	assert.Equal(t, &spec.EndpointSpec{}, all[0].Endpoint)
	assert.Nil(t, all[2].Endpoint)
	assert.Equal(t, &spec.EndpointSpec{Ports: []spec.Port{{Target: 80}}}, all[3].Endpoint)
}

func TestARangeOrGatewayBelongsToTheSubnetBeforeItOrElseToTheFirst(t *testing.T) {
	step := parse(t, "network create n --gateway early --subnet a --ip-range r --subnet b --gateway g --ingress --label k").Steps[0]
	assert.Equal(t, &spec.NetworkSpec{
		Name: "n", Ingress: true, Labels: map[string]string{"k": ""},
		Subnets: []spec.SubnetSpec{{Subnet: "a", Range: "r", Gateway: "early"}, {Subnet: "b", Gateway: "g"}},
	}, step.Args.Network("n"))
}
