package scenario

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

// specAfter takes steps on one service, and says why the client refuses the last.
func specAfter(s Scenario) (service *spec.ServiceSpec, refusal string) {
	service = new(NewService("web"))
	find := func(kind spec.Kind, name string) spec.Object {
		if name == "missing" {
			return spec.Object{}
		}
		return spec.Object{Network: &spec.Network{ID: spec.NetworkID(idOf(kind, name))}}
	}
	for _, step := range s.Steps {
		refusal = step.ClientRefusal(spec.Object{Service: &spec.Service{Spec: *service}}, find)
		service = step.Args.Service(*service, idOf)
	}
	return service, refusal
}

func pastedOn(t *testing.T, create, update string) Scenario {
	t.Helper()
	text := "docker service create --name web " + create + " app"
	if update != "" {
		text += "\ndocker service update web " + update
	}
	// A step must mean the same once it has been printed.
	return parse(t, parse(t, text).String())
}

// TestPastedLinesMeanWhatDockersClientMeans, in package server, found these with the client itself.
func TestAPastedUpdateEndsWhereTheClientsDoes(t *testing.T) {
	for _, c := range []struct{ create, update, same string }{
		{"-p 8080:80 -p 8081:80", "--publish-rm 8081:80", ""},
		{"-p 8080:80", "--publish-add 8080:80 --publish-add 81", "-p 81 -p 8080:80"},
		{"-p 8080:80", "--publish-rm 80 --publish-add 8080:80", ""},
		{"-p 8080:80", "--publish-add 9090:80 --publish-rm 80", "-p 9090:80"},
		{"--secret key", "--secret-add source=key,target=moved --secret-rm key", "--secret source=key,target=moved"},
		{"--network a --network b", "--network-add a --network-rm a", "--network a --network b"},
		{
			"--constraint c==d", "--constraint-rm e==f --constraint-add e==f --constraint-add a==b",
			"--constraint a==b --constraint c==d",
		},
		{"-e A=1 -l a=1", "--env-add A=2 --env-rm A --label-add a=2 --label-rm a", "-e A=2 -l a=2"},
		{"--mount src=v,dst=/a", "--mount-add type=volume,target=/a,source=v", "--mount src=v,dst=/a"},
		{"--user me --limit-cpu 1", `--user "" --limit-cpu 0 --image app:latest`, ""},
		{"--host a:10.0.0.1 --host a:10.0.0.2", "--host-rm a:10.0.0.2", "--host a:10.0.0.1"},
		{"--cap-drop CHOWN", "--cap-add cap_chown", ""},
		{"--log-driver syslog --log-opt a=1", "--log-driver syslog", "--log-driver syslog"},
		{"--health-cmd true", "--no-healthcheck --log-opt a=1", "--no-healthcheck"},
		{"--restart-condition any", "--restart-delay 5s", "--restart-condition any"},
		{"--mode replicated-job", "--max-concurrent 3", "--mode replicated-job"},
	} {
		got, refusal := specAfter(pastedOn(t, c.create, c.update))
		want, _ := specAfter(pastedOn(t, c.same, ""))
		assert.Empty(t, refusal, c)
		assert.True(t, want.Equal(got), "%v:\n%+v\n%+v", c, want, got)
	}
}

func TestWhatTheClientRefusesIsNotSent(t *testing.T) {
	for _, c := range []struct{ create, update, want string }{
		{"--mode global --replicas 2", "", "has no replicas"},
		{"--max-concurrent 2", "", "only for a replicated job"},
		{"--mode global-job --update-delay 1s", "", "a job has no update"},
		{"--no-healthcheck --health-cmd true", "", "conflicts"},
		{"--mount dst=/a --mount type=tmpfs,dst=/a", "", "two mounts"},
		{"--mode replicated-job", "--replicas 2", "cannot be set"},
		{"--network a", "--network-add a", "already attached"},
		{"", "--network-rm missing", "not found"},
		{"", "--rollback --force", "may not be combined"},
	} {
		_, refusal := specAfter(pastedOn(t, c.create, c.update))
		assert.Contains(t, refusal, c.want, c)
	}
}

func TestConcealedValuesChangeASpecJustWhenTheRealOnesDo(t *testing.T) {
	const create = `-e HIDDEN=HIDDEN1 --health-cmd HIDDEN2 --log-driver splunk --log-opt token=HIDDEN3 --host HIDDEN4:10.0.0.1 ` +
		`--mount source=HIDDEN5,target=/v,volume-opt=o=password=HIDDEN6 --container-label HIDDEN7 --entrypoint HIDDEN8`
	for update, changes := range map[string]bool{
		"--env-add HIDDEN=HIDDEN1 --health-cmd HIDDEN2 --env-rm HIDDEN1": false,
		"--host-rm HIDDEN4:10.0.0.2 --args ''":                           false,
		"--env-add HIDDEN=HIDDEN2":                                       true,
		"--env-rm HIDDEN":                                                true,
		"--host-rm HIDDEN4":                                              true,
		"--mount-rm /v":                                                  true,
		"--args HIDDEN9":                                                 true,
	} {
		concealed := pastedOn(t, create, update).Concealed().String()
		assert.NotContains(t, concealed, "HIDDEN")
		first, _, _ := strings.Cut(concealed, "\n")
		before, _ := specAfter(parse(t, first))
		after, _ := specAfter(parse(t, concealed))
		assert.Equal(t, changes, !before.Equal(after), update)
	}
}
