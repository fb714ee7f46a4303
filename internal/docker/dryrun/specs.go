package dryrun

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// kindSwarm is the kind of the cluster's own settings.
const kindSwarm spec.Kind = "swarm"

// fields is a JSON object.
type fields = map[string]any

// specs has what a client sees of each object's spec. The model knows less: not
// the labels of a secret, for example, or the parts of a container.
type specs map[subject]fields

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
	all := specs{{kindSwarm, "settings"}: fieldsOf(cluster.Spec)}
	for _, s := range services {
		all[subject{spec.KindService, s.Spec.Name}] = fieldsOf(translate.WithDefaults(s.Spec))
	}
	for _, n := range nodes {
		all[subject{spec.KindNode, n.ID}] = fieldsOf(n.Spec)
	}
	for _, s := range secrets {
		all[subject{spec.KindSecret, s.Spec.Name}] = fieldsOf(s.Spec)
	}
	for _, c := range configs {
		all[subject{spec.KindConfig, c.Spec.Name}] = fieldsOf(c.Spec)
	}
	return all, nil
}

func fieldsOf(dockerSpec any) (f fields) {
	// Neither can fail, since the spec was JSON a moment ago.
	text, _ := json.Marshal(dockerSpec)
	_ = json.Unmarshal(text, &f)
	return f
}

// opened are the objects whose own fields say more than their name does.
var opened = []string{"TaskTemplate", "ContainerSpec", "Mode", "Replicated", "Orchestration"}

// differences names the fields in which two specs differ, and never their values.
func differences(before, after fields) (names []string) {
	both := fields{}
	maps.Copy(both, before)
	maps.Copy(both, after)
	for name := range both {
		old, _ := before[name].(fields)
		now, _ := after[name].(fields)
		switch {
		case slices.Contains(opened, name):
			names = append(names, differences(old, now)...)
		case name == "Labels" && len(old)+len(now) == 0, name != "Labels" && reflect.DeepEqual(pruned(before[name]), pruned(after[name])):
		case name != "Labels" || !reflect.DeepEqual(old, now):
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pruned drops what is empty, since clients differ in whether they send it.
func pruned(value any) any {
	switch v := value.(type) {
	case fields:
		kept := fields{}
		for name, part := range v {
			kept[name] = pruned(part)
		}
		maps.DeleteFunc(kept, func(_ string, part any) bool { return part == nil })
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, part := range v {
			kept = append(kept, pruned(part))
		}
		if len(kept) > 0 {
			return kept
		}
	case nil:
	default:
		if !reflect.ValueOf(v).IsZero() {
			return v
		}
	}
	return nil
}
