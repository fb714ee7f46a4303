package dump

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// lenient reads as Docker's own client does.
var lenient = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true),
	json.MatchCaseInsensitiveNames(true), jsonv1.FormatDurationAsNano(true), json.WithUnmarshalers(times),
)

// times may have a space for the T, as RFC 3339 allows.
var times = json.UnmarshalFunc(func(raw []byte, t *time.Time) error {
	return t.UnmarshalJSON(bytes.Replace(raw, []byte(" "), []byte("T"), 1))
})

// shared decodes each distinct text of a type once. Most of a task is its spec
// and its networks, which thousands of others repeat.
func shared[T any]() *json.Unmarshalers {
	seen := map[string]T{}
	return json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, v *T) error {
		raw, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		known, ok := seen[string(raw)]
		if !ok {
			if err := json.Unmarshal(raw, &known, lenient); err != nil {
				return err
			}
			seen[string(raw)] = known
		}
		*v = known
		return nil
	})
}

// outline has the fields by which one sort of object is told from another.
type outline struct {
	ID, Name, Scope, Driver, DesiredState, APIVersion, Message ifString

	Spec *struct{ TaskTemplate, Availability, Name, Data, Raft jsontext.Value }

	Saved                                       jsontext.Value `json:"swarmspec_state"`
	Swarm, IPAM, Mountpoint, Volumes, CreatedAt jsontext.Value
}

// ifString is a field that other sorts of object may have with another type.
type ifString string

func (t *ifString) UnmarshalJSON(raw []byte) error {
	if jsontext.Value(raw).Kind() != '"' {
		return nil
	}
	return json.Unmarshal(raw, (*string)(t), lenient)
}

// add collects an object of any sort, and returns its kind if it has one.
func (c *collector) add(raw jsontext.Value) (spec.Kind, error) {
	if c.count++; c.count > maxObjects {
		return "", errTooMany
	}
	if c.savedIn != "" {
		return "", fmt.Errorf("%w; %s is one", errMixed, c.savedIn)
	}
	// Nearly all objects are tasks, so they are spared the outline.
	if bytes.Contains(raw, []byte(`"DesiredState"`)) && c.addTask(raw) == nil {
		return spec.KindTask, nil
	}
	var o outline
	if json.Unmarshal(raw, &o, lenient) != nil {
		return "", errNoObject
	}
	switch {
	case o.Saved != nil:
		return "", decodeFor(raw, c.addSaved)
	case o.Swarm != nil:
		return "", decodeFor(raw, c.addInfo)
	case o.Volumes != nil && o.ID == "":
		return spec.KindVolume, decodeFor(raw, c.addVolumes)
	case o.Mountpoint != nil:
		return spec.KindVolume, decodeFor(raw, c.addVolume)
	case o.APIVersion != "":
		return "", nil // The body of /version says no more than that of /info.
	case o.ID == "" && o.Message != "":
		return "", fmt.Errorf("this is the engine's refusal: %.200s", o.Message)
	case o.ID == "":
		return "", errNoObject
	case o.IPAM != nil && o.Scope != translate.SwarmScope:
		// Old engines print addresses for these that today's types refuse.
		local := network.Network{ID: string(o.ID), Name: string(o.Name), Scope: string(o.Scope), Driver: string(o.Driver)}
		return spec.KindNetwork, c.addNetwork(swarmNetwork{Network: local})
	case o.IPAM != nil:
		return spec.KindNetwork, decodeFor(raw, c.addNetwork)
	case o.Spec == nil && (o.CreatedAt != nil || o.Name != "" && !strings.HasPrefix(string(o.Name), "/")):
		return "", errors.New("this is a line from ls or ps, which leaves out too much; use inspect, as in `" + Command(spec.KindService) + "`")
	case o.Spec == nil:
		return "", errNoObject
	case o.DesiredState != "":
		return spec.KindTask, c.addTask(raw)
	case o.Spec.Raft != nil:
		return "", decodeFor(raw, c.addSettings)
	case o.Spec.TaskTemplate != nil:
		return spec.KindService, decodeFor(raw, c.addService)
	case o.Spec.Availability != nil:
		return spec.KindNode, decodeFor(raw, c.addNode)
	case o.Spec.Data != nil:
		return spec.KindConfig, decodeFor(raw, c.addConfig)
	case o.Spec.Name != nil:
		return spec.KindSecret, decodeFor(raw, c.addSecret)
	}
	return "", errNoObject
}

func (c *collector) addTask(raw jsontext.Value) error {
	var t swarm.Task
	if err := json.Unmarshal(raw, &t, c.sharing); err != nil {
		return misfit(err)
	}
	if t.ID == "" || t.DesiredState == "" || t.Status.State == "" {
		return errors.New("the task lacks its ID, DesiredState or Status.State")
	}
	keep(c, &c.Tasks, t, spec.KindTask, t.ID, t.Meta)
	return nil
}

func decodeFor[T any](raw jsontext.Value, use func(T) error) error {
	var v T
	if err := json.Unmarshal(raw, &v, lenient); err != nil {
		return misfit(err)
	}
	return use(v)
}

// misfit names the field whose value does not fit, and never the value.
func misfit(err error) error {
	field := "a field"
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		field = strings.Join(slices.Collect(semantic.JSONPointer.Tokens()), ".")
	}
	return fmt.Errorf("in the object that starts here, %.200s has a value that Docker would not print; was it edited?", field)
}
