package translate

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

func load[T any](t *testing.T, name string) (list []T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../testdata/dumps", name+".json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &list))
	require.NotEmpty(t, list)
	return list
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value))
	return value
}

func assertSameJSON[T any](t *testing.T, want, got T) {
	t.Helper()
	wantText, _ := json.Marshal(want)
	gotText, _ := json.Marshal(got)
	assert.JSONEq(t, string(wantText), string(gotText))
}

func TestARealClusterIsWrittenAsItWasRead(t *testing.T) {
	for _, dump := range []string{"healthy", "healthy-20.10"} {
		c := Cluster{
			Nodes: load[swarm.Node](t, dump+"/api/nodes"), Networks: load[network.Inspect](t, dump+"/api/networks"),
			Services: load[Service](t, dump+"/api/services"), Tasks: load[swarm.Task](t, dump+"/api/tasks"),
		}
		var tr Translator
		read := map[string]spec.Object{}
		for _, o := range tr.ReadCluster(c) {
			read[string(o.Ref().ID)] = o
		}
		networks := func(id spec.NetworkID) *spec.Network { return read[string(id)].Network }

		for _, want := range c.Services {
			got := tr.WriteService(read[want.ID].Service, networks)
			assertSameJSON(t, want.Spec, got.Spec)
			assertSameJSON(t, want.PreviousSpec, got.PreviousSpec)
			assertSameJSON(t, want.Endpoint, got.Endpoint)
		}
		for _, want := range c.Tasks {
			task := read[want.ID].Task
			got := tr.WriteTask(task, networks)
			assertSameJSON(t, want.Spec, got.Spec)
			assert.Equal(t, task, tr.ReadTask(got))
			if task.Desired == spec.TaskRunning {
				assert.True(t, task.Spec.Equal(&read[want.ServiceID].Service.Spec.Task), "the task runs its service's spec")
			}
		}
		for _, want := range c.Nodes {
			want.Meta, want.ManagerStatus = swarm.Meta{Version: want.Version}, nil
			assertSameJSON(t, want, tr.WriteNode(read[want.ID].Node))
		}
		for _, want := range c.Networks {
			if want.Scope == "local" {
				assert.NotContains(t, read, want.ID)
				continue
			}
			want.Created, want.EnableIPv4 = time.Time{}, true
			assertSameJSON(t, want.Network, tr.WriteNetwork(read[want.ID].Network))
		}
	}
}

func TestDefaultsAreThoseOfServiceInspect(t *testing.T) {
	inspected := map[string]ServiceSpec{}
	for _, s := range load[Service](t, "healthy/cli/service-inspect") {
		inspected[s.ID] = s.Spec
	}
	for _, s := range load[Service](t, "healthy/api/services") {
		assertSameJSON(t, inspected[s.ID], WithDefaults(s.Spec))
	}
}

func TestASpecIsReadAsItWasWritten(t *testing.T) {
	want := spec.ServiceSpec{
		Name: "job", Labels: map[string]string{"a": "b"}, Mode: spec.ReplicatedJob, Completions: 4, MaxConcurrent: 2,
		LegacyNetworks: []spec.NetworkRef{{Network: "old"}},
		Endpoint: &spec.EndpointSpec{
			Mode:  spec.EndpointDNSRR,
			Ports: []spec.Port{{Name: "p", Protocol: spec.SCTP, Target: 1, Published: 2, Mode: spec.PublishHost}},
		},
		Rollback: &spec.UpdateConfig{
			Parallelism: 2, Delay: 3, Monitor: new(time.Second), FailureAction: spec.FailureContinue, Order: spec.StartFirst,
		},
		Task: spec.TaskSpec{
			Image: "app", ForceUpdate: 3, Opaque: "A=1",
			Networks: []spec.NetworkRef{{Network: "n", Aliases: []string{"db"}}},
			Restart:  &spec.RestartPolicy{Condition: spec.RestartNone, MaxAttempts: 2, Window: time.Minute},
			Secrets:  []spec.SecretRef{{Secret: "s", Name: "key", File: "k"}},
			Configs:  []spec.ConfigRef{{Config: "c", Name: "conf", File: "/c"}},
			Placement: &spec.Placement{
				Constraints: []string{"node.role==worker"}, Spread: []string{"node.labels.zone"}, MaxPerNode: 1,
				Platforms: []spec.Platform{{OS: "linux"}},
			},
			Reservations: spec.Resources{NanoCPUs: 1e9, Memory: 1 << 30},
			Mounts:       []spec.Mount{{Source: "group:g", Target: "/data", ReadOnly: true}},
		},
	}
	for _, tr := range []*Translator{{}, {LongIDs: true}} {
		assert.Equal(t, want, tr.ReadServiceSpec(tr.WriteServiceSpec(want)))
		for access := range spec.SingleNodeExclusive + 1 {
			v := spec.VolumeSpec{Name: "v", Driver: "d", Group: "g", Access: access, Availability: spec.Drain,
				Secrets: []spec.VolumeSecret{{Key: "k", Secret: "s"}}, Topology: []spec.Topology{{"zone": "a"}}}
			assert.Equal(t, v, tr.ReadVolumeSpec(tr.WriteVolumeSpec(v)))
		}
	}
}

func TestOnlyAChangedRestChangesOpaque(t *testing.T) {
	var tr Translator
	opaque := func(text string) string { return tr.ReadTaskSpec(parse[swarm.TaskSpec](t, text)).Opaque }
	first := opaque(`{"ContainerSpec": {"Image": "a", "Env": ["PASSWORD=1"]}}`)
	assert.Equal(t, "rest-1", first)
	assert.Equal(t, first,
		opaque(`{"ContainerSpec": {"Image": "b", "Env": ["PASSWORD=1"], "Isolation": "default"}, "Placement": `+
			`{"MaxReplicas": 1}}`))
	assert.NotEqual(t, first, opaque(`{"ContainerSpec": {"Image": "a", "Env": ["PASSWORD=2"]}}`))
	assert.Empty(t, opaque(`{"ContainerSpec": {"Image": "a"}}`))
}

func TestARestCanTravelWithoutOpaque(t *testing.T) {
	tr := Translator{NoOpaque: true}
	want := parse[swarm.TaskSpec](t, `{"ContainerSpec": {"Env": ["A=1"], "Isolation": "default"}, "ForceUpdate": 2}`)
	read := tr.ReadTaskSpec(want)
	assert.Empty(t, read.Opaque)
	assert.Equal(t, want, tr.WriteTaskSpec(read))
	assert.NotEqual(t, read, tr.ReadTaskSpec(parse[swarm.TaskSpec](t, `{"ContainerSpec": {"Env": ["A=2"]}, "ForceUpdate": 2}`)))
}

func TestTheHostNetworkIsPartOfTheRest(t *testing.T) {
	service := parse[Service](t, `{"ID": "s", "Endpoint": {"VirtualIPs": [{"NetworkID": "hidden"}]},
		"Spec": {"TaskTemplate": {"ContainerSpec": {}, "Networks": [{"Target": "hidden"}]}}}`)
	var tr Translator
	read := tr.ReadCluster(Cluster{Services: []Service{service}})[0].Service
	assert.Empty(t, read.Spec.Task.Networks)
	assert.Nil(t, read.Endpoint)
	assert.Equal(t, service.Spec.TaskTemplate.Networks, tr.WriteTaskSpec(&read.Spec.Task).Networks)
}

func TestWhatTheDaemonFillsIn(t *testing.T) {
	got := new(Translator).ReadServiceSpec(parse[ServiceSpec](t, `{"TaskTemplate": {"RestartPolicy": {}},
		"UpdateConfig": {"Monitor": 0}, "EndpointSpec": {"Ports": [{"Protocol": "quic"}, {"Protocol": "UDP"}]}}`))
	assert.Equal(t, spec.ServiceSpec{
		Mode: spec.Replicated, Replicas: 1, Update: &spec.UpdateConfig{},
		Task:     spec.TaskSpec{Restart: &spec.RestartPolicy{Condition: spec.RestartAny}},
		Endpoint: &spec.EndpointSpec{Ports: []spec.Port{{Protocol: spec.TCP}, {Protocol: spec.UDP}}},
	}, got)
}

func TestWhatTheDaemonRefuses(t *testing.T) {
	service := func(container, task, rest string) error {
		d := parse[ServiceSpec](t, `{"TaskTemplate": {"ContainerSpec": {`+container+`}`+task+`}`+rest+`}`)
		if err := CheckServiceSpec(d); err != nil {
			return err
		}
		return CheckRest(d.TaskTemplate)
	}
	subnet := func(config string) error {
		return CheckSubnets(parse[[]network.IPAMConfig](t, `[{`+config+`}]`))
	}
	require.NoError(t, service("", "", ""))
	require.NoError(t, subnet(`"Subnet": "10.1.0.0/24", "IPRange": "10.1.0.16/28", "Gateway": "10.1.0.1"`))
	require.NoError(t, CheckNodeSpec(swarm.NodeSpec{Role: "Worker", Availability: "drain"}))
	for want, err := range map[string]error{
		"mismatched Runtime":       CheckServiceSpec(ServiceSpec{}),
		"unsupported runtime":      service("", `, "Runtime": "plugin"`, ""),
		"invalid RestartCondition": service("", `, "RestartPolicy": {"Condition": "always"}`, ""),
		"at least 4MiB":            service("", `, "Resources": {"Limits": {"MemoryBytes": 1}}`, ""),
		"invalid resolution mode":  service("", "", `, "EndpointSpec": {"Mode": "x"}`),
		"only one service mode":    service("", "", `, "Mode": {"Global": {}, "Replicated": {}}`),
		"update order":             service("", "", `, "RollbackConfig": {"Order": "x"}`),
		"File or Runtime":          service(`"Configs": [null]`, "", ""),
		"duplicate mount point":    service(`"Mounts": [{"Target": "/a"}, {"Target": "/a"}]`, "", ""),
		"Timeout in HealthConfig":  service(`"Healthcheck": {"Timeout": 5}`, "", ""),
		"it should be 10.1.0.0/24": subnet(`"Subnet": "10.1.0.1/24"`),
		"doesn't contain ip-range": subnet(`"Subnet": "10.1.0.0/24", "IPRange": "10.2.0.0/28"`),
		"invalid gateway":          subnet(`"Subnet": "10.1.0.0/24", "Gateway": "10.2.0.1"`),
		"no memory-limit":          service("", `, "Resources": {"SwapBytes": 1}`, ""),
		"must either provide":      service(`"Privileges": {"CredentialSpec": {}}`, "", ""),
		"volume labels":            service(`"Mounts": [{"VolumeOptions": {"Labels": {"a": "{{.No}}"}}}]`, "", ""),
		"expanding env":            service(`"Env": ["A={{if .No}}{{end}}"]`, "", ""),
		"invalid Availability":     CheckNodeSpec(swarm.NodeSpec{Role: "worker"}),
	} {
		var refusal *Error
		require.ErrorAs(t, err, &refusal, want)
		assert.Contains(t, refusal.Message, want)
		assert.Equal(t, http.StatusBadRequest, refusal.Status)
	}
}

func TestARefusalKeepsItsCode(t *testing.T) {
	for _, form := range refusalForms {
		text := "no"
		if form.code == spec.OutOfSequence {
			text = OutOfSequence
		}
		var refusal *Error
		require.ErrorAs(t, WriteRefusal(form.code, "%s", text), &refusal)
		assert.Equal(t, form.code, ReadRefusal(*refusal))
	}
	assert.Equal(t, spec.NotFound, ReadRefusal(Error{http.StatusNotFound, "service web not found"}))
}
