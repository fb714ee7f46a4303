package generate

import (
	"cmp"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// usualTimer is Swarm's default restart delay, and SwarmKit's default monitor.
const usualTimer = 5 * time.Second

// replaceTasks starts a rollout, often with new settings for it.
func (g *Generator) replaceTasks() {
	d, ok := g.editing()
	if !ok {
		return
	}
	if g.sometimes(badImages, 2) {
		g.badImage(d)
	} else {
		g.newImage(d)
		if g.sometimes(rolloutSettings, 2) {
			g.rollout(d, scenario.Update)
		}
	}
	g.add(scenario.ServiceUpdate, g.focus, d.args...)
}

// changeRollout changes the settings of a rollout, and no task.
func (g *Generator) changeRollout() {
	if d, ok := g.editing(); ok && !d.mode().IsJob() {
		g.rollout(d, pick(g, scenario.Update, scenario.Update, scenario.Rollback))
		g.add(scenario.ServiceUpdate, g.focus, d.args...)
	}
}

func (g *Generator) newImage(d *draft) {
	if image := pick[scenario.Text](g, "app:2", "app:3", scenario.DefaultImage); string(image) != d.spec().Task.Image {
		d.set(scenario.Image.Is(image))
	} else {
		d.set(scenario.Force.Is(yes))
	}
}

func (g *Generator) badImage(d *draft) {
	d.set(scenario.Image.Is(pick(g, scenario.BrokenImage, scenario.CrashingImage, scenario.BrokenImage, scenario.ExitingImage)))
	if d.old != nil && g.sometimes(rolloutSettings, 2) {
		g.rollout(d, scenario.Update)
	}
}

func (g *Generator) restartPolicy(d *draft) {
	if g.oneIn(2) {
		d.set(scenario.RestartCondition.Is(pick(g, spec.RestartNone, spec.RestartOnFailure, spec.RestartNone, spec.RestartOnFailure, spec.RestartAny)))
	}
	delay := usualTimer
	if g.oneIn(2) {
		delay = g.seconds(0, 0, 1, 3, 10, 90)
		d.set(scenario.RestartDelay.Is(delay))
	}
	if g.oneIn(2) {
		d.set(scenario.RestartAttempts.Is(pick[scenario.Count](g, 1, 1, 2, 3)))
		if g.oneIn(2) {
			d.set(scenario.RestartWindow.Is(pick(g, g.near(delay), 10*time.Second, time.Minute)))
		}
		if !g.racing && g.sometimes(reports, 3) {
			g.followWith(attemptsCounted...)
		}
	}
}

// rollout sets some of an update or rollback block, which a job may not have.
func (g *Generator) rollout(d *draft, flags scenario.Rollout) {
	if d.mode().IsJob() {
		return
	}
	if g.oneIn(2) {
		d.set(flags.Parallelism.Is(g.count(0, 3)))
	}
	monitor := cmp.Or(g.hello.Defaults.Monitor, usualTimer)
	if g.oneIn(3) {
		monitor = g.seconds(2, 0, 1, 5, 20)
		d.set(flags.Monitor.Is(monitor))
	}
	if g.IntN(5) >= 3 {
		d.set(flags.Delay.Is(g.near(cmp.Or(monitor, usualTimer))))
	}
	if !g.oneIn(3) {
		d.set(flags.FailureAction.Is(pick(g, spec.FailureRollback, spec.FailureRollback, spec.FailureContinue, spec.FailurePause)))
	}
	if g.oneIn(5) {
		// One failure is at the edge of the first, and all are at that of the last.
		slots := max(2, scenario.Replicas.Or(d.args, scenario.Count(d.spec().Replicas)))
		d.set(flags.FailureRatio.Is(pick(g, 1/scenario.Ratio(slots), 1/scenario.Ratio(slots), 0.5, 1)))
	}
	if !g.oneIn(3) {
		d.set(flags.Order.Is(pick(g, spec.StartFirst, spec.StopFirst)))
	}
}

// near is well or just under a timer, at it, or just or well over it.
func (g *Generator) near(timer time.Duration) time.Duration {
	return max(0, pick(g, timer/2, timer-time.Second, timer, timer+time.Second, 2*timer))
}

// wait stops within or near one of the timers of the service last written, or of Swarm's own.
func (g *Generator) wait() {
	d := g.seconds(1, 2, 6, 11, 30, 61, 301)
	if service := g.view.Object(spec.KindService, g.focus).Service; service != nil && !g.oneIn(4) {
		timer := pick(g, g.timersOf(&service.Spec)...)
		d = max(time.Second, pick(g, timer/2, g.near(timer), g.near(timer)))
	}
	if g.sometimes(nodeLoss, 4) {
		d = pick(g, 25*time.Hour, 100*time.Hour)
	}
	g.add(scenario.Advance, "", scenario.Time.Is(d))
}

// waitAMoment stops before the first timer of the service last written runs out.
func (g *Generator) waitAMoment() {
	if service := g.view.Object(spec.KindService, g.focus).Service; service != nil {
		first := slices.Min(g.timersOf(&service.Spec))
		g.add(scenario.Advance, "", scenario.Time.Is(first*time.Duration(g.between(1, 3))/4))
	}
}

func (g *Generator) timersOf(s *spec.ServiceSpec) []time.Duration {
	timers := []time.Duration{usualTimer}
	note := func(timer *time.Duration) {
		if timer != nil && 0 < *timer && *timer < time.Hour {
			timers = append(timers, *timer)
		}
	}
	note(&g.hello.Defaults.Monitor)
	note(s.Task.StopGrace)
	for _, c := range []*spec.UpdateConfig{s.Update, s.Rollback} {
		if c != nil {
			note(&c.Delay)
			note(c.Monitor)
		}
	}
	if restart := s.Task.Restart; restart != nil {
		note(restart.Delay)
		note(&restart.Window)
	}
	return timers
}

// stopGrace matters only while a task is slow to stop.
func (g *Generator) stopGrace(d *draft) {
	d.set(scenario.StopGrace.Is(g.seconds(30, 0, 300, 2, 90)))
}
