package model_test

import (
	"math"
	"slices"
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
		return &spec.Task{Desired: desired, Spec: &spec.TaskSpec{Restart: &spec.RestartPolicy{Delay: delay}}}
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
		service := &spec.Service{Update: c.state, Spec: spec.ServiceSpec{Update: c.update, Rollback: c.rollback}}
		assert.Equal(t, c.want, model.LongestPause(service, slices.Values(c.tasks), c.defaults), name)
	}
}
