package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Condition is one filter of a list: name=web, or label=tier=db.
type Condition struct{ Key, Value string }

func (c Condition) String() string { return c.Key + "=" + c.Value }

// filterKeys has Docker's keys for each kind. The control plane is asked for the
// first of each pair. The others are for what no target keeps, and are left out.
var filterKeys = map[spec.Kind]struct{ sent, leftOut string }{
	spec.KindService: {"id name label mode", ""},
	spec.KindNetwork: {"id name label", "driver scope type dangling"},
	spec.KindNode:    {"id name label node.label role", "membership"},
	spec.KindTask:    {"id service node desired-state", "name label"},
	spec.KindSecret:  {"id name", "names label"},
	spec.KindConfig:  {"id name", "names label"},
	spec.KindVolume:  {"id name", "label driver dangling"},
}

// Filters has the flag --filter of each kind's lists.
var Filters = func() map[spec.Kind]*Option[Condition] {
	flags := map[spec.Kind]*Option[Condition]{}
	for kind := range filterKeys {
		flags[kind] = valued("filter", func(s string) (Condition, error) { return parseCondition(kind, s) }).or("f")
	}
	return flags
}()

func parseCondition(kind spec.Kind, s string) (Condition, error) {
	key, value, ok := strings.Cut(s, "=")
	c := Condition{strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)}
	keys := strings.Fields(filterKeys[kind].sent + " " + filterKeys[kind].leftOut)
	switch {
	case !ok || c.Value == "" || c.Value[0] == '=':
		return c, errors.New("want KEY=VALUE, such as id=abc")
	case !slices.Contains(keys, c.Key):
		return c, fmt.Errorf("a %s is filtered by one of %s", kind, strings.Join(keys, ", "))
	}
	return c, c.addTo(new(spec.Filter), kind, func(spec.Kind, string) spec.ID { return "" })
}

// Filter is what a step that lists asks for, or nil if that is everything. The
// value of id= may be an object's name, for which resolve gives the ID.
func (s Step) Filter(resolve Resolver) *spec.Filter {
	kind := s.Verb.Kind()
	var conditions []Condition
	switch s.Verb {
	case ServiceTasks:
		conditions = []Condition{{"service", s.Name}}
	case NodeTasks:
		conditions = []Condition{{"node", s.Name}}
	}
	for _, arg := range s.Args {
		if c, ok := Filters[kind].Of(arg); ok && slices.Contains(strings.Fields(filterKeys[kind].sent), c.Key) {
			conditions = append(conditions, c)
		}
	}
	if len(conditions) == 0 {
		return nil
	}
	f := new(spec.Filter)
	for _, c := range conditions {
		_ = c.addTo(f, kind, resolve) // It has been parsed.
	}
	return f
}

func (c Condition) addTo(f *spec.Filter, kind spec.Kind, resolve Resolver) (err error) {
	word := []byte(strings.ToLower(c.Value))
	switch c.Key {
	case "id":
		f.IDs = append(f.IDs, resolve(kind, c.Value))
	case "name":
		f.Names = append(f.Names, c.Value)
	case "label":
		f.Labels = withLabel(f.Labels, Text(c.Value))
	case "node.label":
		f.NodeLabels = withLabel(f.NodeLabels, Text(c.Value))
	case "service":
		f.Services = append(f.Services, spec.ServiceID(resolve(spec.KindService, c.Value)))
	case "node":
		f.Nodes = append(f.Nodes, spec.NodeID(resolve(spec.KindNode, ownNode(c.Value))))
	case "mode":
		f.Modes = append(f.Modes, 0)
		err = f.Modes[len(f.Modes)-1].UnmarshalText(word)
	case "role":
		f.Roles = append(f.Roles, 0)
		err = f.Roles[len(f.Roles)-1].UnmarshalText(word)
	case "desired-state":
		f.Desired = append(f.Desired, 0)
		err = f.Desired[len(f.Desired)-1].UnmarshalText(word)
	}
	return err
}

// FirstNode is where the swarm was made, and where Docker's client runs.
const FirstNode = "node1"

func ownNode(name string) string {
	if name == "self" {
		return FirstNode
	}
	return name
}
