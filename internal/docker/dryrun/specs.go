package dryrun

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/report/narrate"
	"github.com/swarmspec/swarmspec/spec"
)

// kindSwarm is the kind of the cluster's own settings.
const kindSwarm spec.Kind = "swarm"

// specs has what a client sees of each object's spec. The model knows less: not
// the labels of a secret, for example, or the parts of a container.
type specs map[subject]json.RawMessage

// subject is an object under the name that Docker gives it.
type subject struct {
	kind spec.Kind
	name string
}

func readSpecs(api http.Handler) (specs, error) {
	var (
		services []translate.Service
		nodes    []swarm.Node
		secrets  []swarm.Secret
		configs  []swarm.Config
		cluster  swarm.ClusterInfo
	)
	for path, into := range map[string]any{
		"/services": &services, "/nodes": &nodes, "/secrets": &secrets, "/configs": &configs, "/swarm": &cluster,
	} {
		reply := httptest.NewRecorder()
		api.ServeHTTP(reply, httptest.NewRequestWithContext(context.Background(), http.MethodGet, path, nil))
		if reply.Code != http.StatusOK {
			return nil, fmt.Errorf("GET %s of the copy: %s", path, reply.Body)
		}
		if err := json.Unmarshal(reply.Body.Bytes(), into); err != nil {
			return nil, fmt.Errorf("GET %s of the copy: %w", path, err)
		}
	}
	all := specs{{kindSwarm, "settings"}: inJSON(cluster.Spec)}
	for _, s := range services {
		all[subject{spec.KindService, s.Spec.Name}] = inJSON(translate.WithDefaults(s.Spec))
	}
	for _, n := range nodes {
		all[subject{spec.KindNode, n.ID}] = inJSON(n.Spec)
	}
	for _, s := range secrets {
		all[subject{spec.KindSecret, s.Spec.Name}] = inJSON(s.Spec)
	}
	for _, c := range configs {
		all[subject{spec.KindConfig, c.Spec.Name}] = inJSON(c.Spec)
	}
	return all, nil
}

func inJSON[T any](dockerSpec T) json.RawMessage {
	text, _ := json.Marshal(dockerSpec) // It was JSON a moment ago.
	return text
}

// opened are the objects whose own fields say more than their name does.
var opened = []string{"TaskTemplate", "ContainerSpec", "Mode", "Replicated", "Orchestration"}

// differences names the fields in which two specs differ, and never their values.
func differences(before, after json.RawMessage) (names []string) {
	for _, d := range narrate.Differences(before, after) {
		i := slices.IndexFunc(d.Path, func(name string) bool { return !slices.Contains(opened, name) })
		if i >= 0 && matters(d, d.Path[i]) {
			names = append(names, d.Path[i])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// matters passes over what is empty, since clients differ in whether they send it.
// But a label or an element of a list is there even if it is empty.
func matters(d narrate.Difference, field string) bool {
	empty := []string{"", `""`, "0", "false", "{}"}
	last := d.Path[len(d.Path)-1]
	if _, err := strconv.Atoi(last); err == nil || field == "Labels" && last != field {
		return true
	}
	return !slices.Contains(empty, d.Was) || !slices.Contains(empty, d.Is)
}
