package scenario_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func stepsOf(t *testing.T, text string) scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.swarm", []byte(text))
	require.NoError(t, err)
	again, err := scenario.Parse("test.swarm", []byte(s.String()))
	require.NoError(t, err)
	require.Equal(t, s.String(), again.String())
	return again
}

func idIsName(_ spec.Kind, name string) spec.ID { return spec.ID(name) }

func TestAMalformedResourcePluginOrFilterIsAnErrorWithItsLine(t *testing.T) {
	for line, cause := range map[string]string{
		"service create a --generic-resource gpu":                       "want KIND=COUNT",
		"service create a --generic-resource =1":                        "want KIND=COUNT",
		"service create a --generic-resource gpu=1=2":                   "want KIND=COUNT",
		"service create a --generic-resource gpu=-1":                    "0 or more",
		"service create a --generic-resource gpu=99999999999999999999":  "fits in 63 bits",
		"service create a --generic-resource gpu=red":                   "reserves by count",
		"node join n --generic-resource gpu=1 --generic-resource gpu=a": "one count, or names",
		"node join n --generic-resource gpu=a --generic-resource gpu=a": "one count, or names",
		"node join n --plugin acme":                                     "want TYPE=NAME",
		"node join n --plugin disk=acme":                                "volume, network or log",
		"node join n --plugin volume=":                                  "a plugin's name",
		"service create a --log-driver 'a b'":                           "a plugin's name",
		"service create a --mount 'target=/a,volume-driver=a b'":        "a plugin's name",
		"network create n -d bridge":                                    "want overlay or a plugin",
		"service ls --filter name":                                      "want KEY=VALUE",
		"service ls --filter role=manager":                              "one of id, name, label, mode",
		"service ls --filter mode=both":                                 "unknown service mode",
		"node ls -f role=leader":                                        "unknown role",
		"node ps -f desired-state=up":                                   "unknown task state",
		"docker run --network a --network b app":                        "one --network",
		"docker run --network a --ip 10.1 app":                          "IPv4",
		"swarm update --task-history-limit 0":                           "from 1 to",
	} {
		_, err := scenario.Parse("test.swarm", []byte("\n"+line))
		assert.ErrorContains(t, err, "test.swarm:2: ", line)
		assert.ErrorContains(t, err, cause, line)
	}
}

func TestDockerRunIsAStepOnlyOnANetworkOfTheSwarm(t *testing.T) {
	s := stepsOf(t, `docker run -it --rm -v /a:/a alpine sh
docker run --net=host nginx
docker container run -dit --name probe --net shared -e A=b --ip 10.9.0.7 alpine ping -c 1 web
docker run --network shared alpine
docker rm -f probe unnamed-3`)
	assert.Equal(t, `container run probe --network shared --ip 10.9.0.7
container run unnamed-3 --network shared
container rm probe
container rm unnamed-3
`, s.String())
	want := &spec.Container{Name: "probe", Network: "shared", Address: netip.MustParseAddr("10.9.0.7")}
	assert.Equal(t, want, s.Steps[0].Args.Container("probe", idIsName))
}

func TestAVolumeDriverComesAndGoesWithItsMount(t *testing.T) {
	s := stepsOf(t, `service create a --mount target=/a,volume-driver=b --mount target=/b,volume-driver=a
service update a --mount-add target=/c,volume-driver=a --mount-add target=/d,volume-driver=local
service update a --mount-rm /b
service update a --mount-add target=/a`)
	service := new(scenario.NewService("a"))
	for i, want := range [][]string{{"a", "b"}, {"a", "a", "b"}, {"a", "b"}, {"a"}} {
		service = s.Steps[i].Args.Service(*service, idIsName)
		assert.Equal(t, want, service.Task.VolumeDrivers, s.Steps[i])
	}
}

func TestANodeThatJoinsAgainReplacesOnlyWhatItNames(t *testing.T) {
	s := stepsOf(t, `node join n --generic-resource gpu=a --generic-resource gpu=b --generic-resource fpga=2 --plugin log=loki
node join n --generic-resource gpu=1 --plugin-rm log=loki
node join n --generic-resource fpga=0`)
	first := s.Steps[0].Args.Description(spec.NodeDescription{})
	assert.Equal(t, append(spec.BuiltinPlugins(), spec.Plugin{Type: spec.LogPlugin, Name: "loki"}), first.Plugins)
	second := s.Steps[1].Args.Description(*first)
	assert.Equal(t, []spec.GenericResource{{Kind: "fpga", Count: 2}, {Kind: "gpu", Count: 1}}, second.Generic)
	assert.Empty(t, second.Plugins)
	assert.Equal(t, []spec.GenericResource{{Kind: "gpu", Count: 1}}, s.Steps[2].Args.Description(*second).Generic)
}

func TestAListSendsTheFiltersThatATargetCanAnswer(t *testing.T) {
	for line, want := range map[string]*spec.Filter{
		"docker network ls -f driver=overlay": nil,
		"docker node ps":                      {Nodes: []spec.NodeID{"node1"}},
		"service ps web -f desired-state=Running": {
			Services: []spec.ServiceID{"web"}, Desired: []spec.TaskState{spec.TaskRunning},
		},
		"service ls -f label=a=b -f label=c":       {Labels: map[string]string{"a": "b", "c": ""}},
		"node ls -f role=manager -f node.label=up": {Roles: []spec.Role{spec.Manager}, NodeLabels: map[string]string{"up": ""}},
	} {
		assert.Equal(t, want, stepsOf(t, line).Steps[0].Filter(idIsName), line)
	}
}

func TestTheFirstNodeIsAManagerUnlessItIsRemovedLikeAnyOther(t *testing.T) {
	for text, want := range map[string]scenario.Count{
		"node rm node2 --force":                                           1,
		"node rm node1 --force":                                           0,
		"node rm node1 --force\nexpect reply accepted":                    0,
		"node rm node1 --force\nexpect reply refused":                     1,
		"docker node rm --force node1":                                    1,
		"swarm init --managers 2\nnode rm node1 --force":                  2,
		"node promote node2\nnode rm node1 --force":                       1,
		"node rm node1\nservice create a --constraint node.role==manager": 1,
	} {
		assert.Equal(t, want, stepsOf(t, text).Managers(), text)
	}
}
