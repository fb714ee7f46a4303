package server

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
)

func TestARunningTaskHasAContainerAndNoLogs(t *testing.T) {
	e := onReference(t)
	e.do("network create back && service create web --network back && service create job --mode replicated-job")
	task := get[[]swarm.Task](e, "/tasks?filters="+url.QueryEscape(`{"service": ["web"]}`))[0]
	assert.Len(t, get[[]container.Summary](e, "/containers/json?all=1"), 2)
	assert.Len(t, get[[]container.Summary](e, "/containers/json?all=1&filters="+url.QueryEscape(`{"name": ["job"]}`)), 1)
	listed := get[[]container.Summary](e, "/containers/json")
	require.Len(t, listed, 1)
	assert.Equal(t, task.Status.ContainerStatus.ContainerID, listed[0].ID)

	d := get[container.InspectResponse](e, "/containers/"+listed[0].ID[:12]+"/json")
	assert.Equal(t, "/web.1."+task.ID, d.Name)
	assert.Equal(t, task.ID, d.Config.Labels["com.docker.swarm.task.id"])
	assert.Equal(t, task.NetworksAttachments[0].Addresses[0].Addr(), d.NetworkSettings.Networks["back"].IPAddress)
	for _, path := range []string{"/containers/" + d.ID, "/services/web", "/tasks/" + task.ID} {
		assert.Empty(t, e.must("GET "+path+"/logs?stdout=1&follow=1", ""))
	}
}

func TestAnyImageCanBePulled(t *testing.T) {
	e := onReference(t)
	assert.Contains(t, e.must("POST /images/create?fromImage=example.com/a/b&tag=1", ""),
		"Downloaded newer image for example.com/a/b:1")
	pulled := get[[]image.Summary](e, "/images/json")
	require.Len(t, pulled, 1)
	assert.Equal(t, pulled[0].ID, get[image.InspectResponse](e, "/images/example.com/a/b:1/json").ID)
	assert.Equal(t, pulled[0].RepoTags, get[image.InspectResponse](e, "/images/"+pulled[0].ID+"/json").RepoTags)
	assert.Equal(t, []string{"alpine:latest"}, get[image.InspectResponse](e, "/images/alpine/json").RepoTags)
}

func TestAnImageThatNobodyUsesHidesNoOtherObject(t *testing.T) {
	e := onReference(t)
	e.do("network create back && service create web && service create app")
	task := get[[]swarm.Task](e, "/tasks")[0]
	for _, name := range []string{"web", "back", "bridge", "node1", task.ID, task.ID[:12]} {
		assert.Equal(t, 404, e.send("GET /images/"+name+"/json", "").Code, name)
	}
	// As on a real engine, the image that a service runs comes before the service.
	assert.Equal(t, []string{"app:latest"}, get[image.InspectResponse](e, "/images/app/json").RepoTags)
}

func TestOnlyWhatTheDaemonPassesOnReplacesTasks(t *testing.T) {
	body := func(ofContainer, ofTask, ofService string) string {
		return fmt.Sprintf(`{"Name": "web", "TaskTemplate": {"ContainerSpec": {"Image": "app", "Healthcheck": {}, %s}%s}%s}`,
			ofContainer, ofTask, ofService)
	}
	const bind, policy, legacy = `"Mounts": [{"Target": "/a"}]`, `, "RestartPolicy": {}`, `, "Networks": [{"Target": "back"}]`
	for _, c := range []struct {
		version, body string
		replaces      bool
	}{
		{
			"1.44", body(`"Mounts": [{"Type": "bind", "Target": "/a", "Consistency": "cached", "BindOptions": {}}]`,
				policy, ""), false,
		},
		{"1.43", body(bind+`, "Healthcheck": {"StartInterval": 1000000000}`, policy, ""), false},
		{"1.44", body(bind+`, "Healthcheck": {"StartInterval": 1000000000}`, policy, ""), true},
		{"1.43", body(bind, policy, legacy), true},
		{"1.44", body(bind, policy, legacy), false},
		{"1.44", body(bind, `, "RestartPolicy": {"Window": 0}`, ""), true},
	} {
		e := onReference(t)
		e.do("network create back")
		e.must("POST /services/create", body(bind, policy, ""))
		e.must(strings.Replace(e.updateOf("web"), " ", " /v"+c.version, 1), c.body)
		assert.Equal(t, c.replaces, len(get[[]swarm.Task](e, "/tasks")) > 1, c)
		assert.Empty(t, get[translate.Service](e, "/services/web").Spec.Networks)
	}
}

func TestSmallAnswersAreDockers(t *testing.T) {
	e := onReference(t)
	e.must("POST /networks/create",
		`{"Name": "shop_back", "Driver": "overlay", "Options": {"`+translate.VXLANOption+`": "5000"}}`)
	found := get[[]network.Summary](e, "/networks?filters="+url.QueryEscape(`{"name": ["back"]}`))
	require.Len(t, found, 1)
	assert.Equal(t, "5000", found[0].Options[translate.VXLANOption])

	e.do("service create web --publish target=80,mode=host --publish target=81,mode=host")
	ports := get[[]swarm.Task](e, "/tasks")[0].Status.PortStatus.Ports
	assert.Equal(t, []uint32{32768, 32769}, []uint32{ports[0].PublishedPort, ports[1].PublishedPort})

	e.must("POST /secrets/create", `{"Name": "key", "Data": "eA=="}`)
	update := fmt.Sprint("POST /secrets/key/update?version=", get[swarm.Secret](e, "/secrets/key").Version.Index)
	assert.Contains(t, e.refused(update, `{"Name": "key", "Data": "eQ=="}`), "only updates to Labels")
	e.must(update, `{"Name": "key", "Data": "eA=="}`)
}

func TestARejectedTaskNamesItsTrueCause(t *testing.T) {
	e := onReference(t)
	e.do("node update node1 --label-add zone=a && service create web --constraint node.labels.zone==a")
	e.do("node update node1 --label-rm zone && service create typo --image broken")
	causes := map[string]string{}
	for _, task := range get[[]swarm.Task](e, "/tasks") {
		if task.Status.State == swarm.TaskStateRejected {
			causes[task.Spec.ContainerSpec.Image] = task.Status.Err
		}
	}
	assert.Contains(t, causes["app"], "no longer meets constraints")
	assert.Contains(t, causes["broken"], "No such image: broken")
}

func TestASpecOutlastsSweepsForAsLongAsAnythingHasIt(t *testing.T) {
	e := onReference(t)
	withEnv := func(name, value string) string {
		return strings.Replace(service(name, "app"), `"app"`, `"app", "Env": ["A=`+value+`"]`, 1)
	}
	e.must("POST /services/create", withEnv("web", "previous"))
	e.must(e.updateOf("web"), withEnv("web", "current"))
	e.must("POST /services/create", withEnv("gone", "gone"))
	gone, _ := e.sim.Snapshot().Named("service", "gone")
	e.must("DELETE /services/gone", "")
	for i := range 3 {
		e.must("POST /services/create", withEnv(fmt.Sprint("large", i), strings.Repeat(fmt.Sprint(i), 1<<20)))
	}
	web := get[translate.Service](e, "/services/web")
	assert.Equal(t, []string{"A=current"}, web.Spec.TaskTemplate.ContainerSpec.Env)
	assert.Equal(t, []string{"A=previous"}, web.PreviousSpec.TaskTemplate.ContainerSpec.Env)
	assert.NotContains(t, e.sim.Translator.WriteTaskSpec(&gone.Service.Spec.Task).ContainerSpec.Env, "A=gone")
}
