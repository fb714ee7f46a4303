package translate

import (
	"cmp"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// opaqueVariable carries a [spec.TaskSpec.Opaque] that stands for no known
// rest, such as one from a scenario, so that changing it replaces tasks.
const opaqueVariable = "SWARMSPEC_OPAQUE="

// restPrefix and a number make the [spec.TaskSpec.Opaque] of a rest. Rests are
// counted and not hashed, since a hash would give a short password away.
const restPrefix = "rest-"

// halfBits is where [Translator.NoOpaque] splits a ForceUpdate.
const halfBits = 32

// rests has the rest of every task spec that was read.
type rests struct {
	// read maps a whole spec, in JSON, to its translation.
	read     table[string, *spec.TaskSpec]
	byOpaque table[string, swarm.TaskSpec]

	mu      sync.Mutex
	numbers map[string]uint64
	count   uint64
}

func opaqueOf(number uint64) string { return restPrefix + strconv.FormatUint(number, 10) }

func (r *rests) keep(rest swarm.TaskSpec) (number uint64) {
	key := inJSON(rest)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.numbers == nil {
		r.numbers = map[string]uint64{}
	}
	if r.numbers[key] == 0 {
		r.count++
		r.numbers[key] = r.count
		r.byOpaque.set(opaqueOf(r.numbers[key]), rest)
	}
	return r.numbers[key]
}

// ReadTaskSpec reads the spec of a task. Equal specs share one result, which
// must not be modified. Its Opaque is equal for equal rests, but only within
// one translator.
func (t *Translator) ReadTaskSpec(d swarm.TaskSpec) *spec.TaskSpec {
	whole := inJSON(d)
	if s, ok := t.rests.read.find(whole); ok {
		return s
	}
	t.grown.Add(int64(len(whole)))
	s := t.readKnown(d)
	if env := orZero(d.ContainerSpec).Env; len(env) == 1 && strings.HasPrefix(env[0], opaqueVariable) {
		s.Opaque = strings.TrimPrefix(env[0], opaqueVariable)
	}
	switch rest := restOf(d); {
	case t.NoOpaque:
		s.Opaque, s.ForceUpdate = "", t.rests.keep(rest)<<halfBits|s.ForceUpdate&math.MaxUint32
	case s.Opaque == "" && (s.VolumeDrivers != nil || s.LogDriver != "" || s.StopGrace != nil),
		inJSON(rest) != inJSON(restOf(t.WriteTaskSpec(s))):
		// Those three fields are in the rest too, for a target that does without them.
		s.Opaque = opaqueOf(t.rests.keep(rest))
	}
	t.rests.read.set(whole, s)
	return s
}

// WriteTaskSpec writes the spec of a task. The result shares its lists with
// others, so they must not be modified in place.
func (t *Translator) WriteTaskSpec(s *spec.TaskSpec) swarm.TaskSpec {
	s = t.withOpaque(s)
	rest, known := t.rests.byOpaque.find(s.Opaque)
	if !known && s.Opaque != "" {
		rest.ContainerSpec = &swarm.ContainerSpec{Env: []string{opaqueVariable + s.Opaque}}
	}
	return t.writeKnown(s, rest)
}

// withOpaque undoes what [Translator.NoOpaque] does to a spec.
func (t *Translator) withOpaque(s *spec.TaskSpec) *spec.TaskSpec {
	if number := s.ForceUpdate >> halfBits; t.NoOpaque && number != 0 {
		s = new(*s)
		s.Opaque, s.ForceUpdate = opaqueOf(number), s.ForceUpdate&math.MaxUint32
	}
	return s
}

// restOf clears what package spec says in full. The lists stay, for their
// details: a change to one of them replaces the tasks in any case.
func restOf(d swarm.TaskSpec) swarm.TaskSpec {
	c := orZero(d.ContainerSpec)
	c.Image, c.Isolation = "", cmp.Or(c.Isolation, container.IsolationDefault)
	d.ContainerSpec = &c
	window := orZero(d.RestartPolicy).Window
	d.ForceUpdate, d.RestartPolicy, d.Placement, d.Runtime = 0, nil, nil, ""
	// A window of zero means the same as none, but to the manager it is another spec.
	if window != nil && *window == 0 {
		d.RestartPolicy = &swarm.RestartPolicy{Window: window}
	}
	return d
}

func inJSON(d swarm.TaskSpec) string {
	text, _ := json.Marshal(d) // No field of the type can fail.
	return string(text)
}
