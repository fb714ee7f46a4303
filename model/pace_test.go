package model_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

func TestLongestPause(t *testing.T) {
	const s = time.Second
	type config = spec.UpdateConfig
	task := func(desired spec.TaskState, delay *time.Duration) *spec.Task {
		state := min(desired, spec.TaskRunning)
		if desired == spec.TaskShutdown {
			state = spec.TaskFailed
		}
		return &spec.Task{Service: "web", Slot: 1, Desired: desired, State: state, Spec: &spec.TaskSpec{Restart: &spec.RestartPolicy{Delay: delay}}}
	}
	for name, c := range map[string]struct {
		state            spec.UpdateState
		update, rollback *config
		tasks            []*spec.Task
		defaults         spec.Defaults
		want             time.Duration
	}{
		"a steady service":     {update: &config{Delay: time.Hour}, tasks: []*spec.Task{task(spec.TaskRunning, nil)}},
		"a paused update":      {state: spec.UpdatePaused, update: &config{Delay: time.Hour}},
		"the default monitor":  {state: spec.Updating, want: 5 * s},
		"a declared default":   {state: spec.Updating, defaults: spec.Defaults{Monitor: 30 * s}, want: 30 * s},
		"a long delay":         {state: spec.Updating, update: &config{Delay: 10 * s}, want: 21 * s},
		"delay equals monitor": {state: spec.Updating, update: &config{Delay: 5 * s}, want: 11 * s},
		"a long monitor":       {state: spec.Updating, update: &config{Delay: 10 * s, Monitor: new(60 * s)}, want: 70 * s},
		"an endless delay":     {state: spec.Updating, update: &config{Delay: math.MaxInt64}, want: math.MaxInt64},
		"a rollback": {
			state: spec.RollbackStarted, update: &config{Delay: time.Hour}, rollback: &config{Delay: 120 * s}, want: 241 * s,
		},
		"a restart": {tasks: []*spec.Task{task(spec.TaskReady, nil)}, want: 5 * s},
		"the restart of an older task": {
			tasks: []*spec.Task{task(spec.TaskShutdown, new(120*s)), task(spec.TaskReady, new(s))}, want: 120 * s,
		},
	} {
		objects := []spec.Object{{Service: &spec.Service{
			ID: "web", Update: c.state, Spec: spec.ServiceSpec{Mode: spec.Replicated, Replicas: 1, Update: c.update, Rollback: c.rollback},
		}}}
		for i, task := range c.tasks {
			task.ID = spec.TaskID(fmt.Sprint(i))
			objects[0].Service.Spec.Task = *task.Spec
			objects = append(objects, spec.Object{Task: task})
		}
		audit := model.Judge(model.Observation{Hello: spec.Hello{Areas: spec.Areas(), Defaults: c.defaults}, Objects: objects})
		assert.Equal(t, c.want, model.LongestPause(audit.State, "web"), name)
	}
}
