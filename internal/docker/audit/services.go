package audit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// Service is a row of `docker service ls`.
type Service struct {
	Object
	Mode spec.ServiceMode `json:"mode"`
	// Wanted is the replicas or completions, or the nodes that a global service is for.
	Wanted    int              `json:"wanted"`
	Running   int              `json:"running"`
	Completed int              `json:"completed"`
	Update    spec.UpdateState `json:"update,omitempty"`
}

// serviceHealth is what the slots of a service come to.
type serviceHealth struct {
	Service
	c *cluster
	s *spec.Service
	// vacancies has the worst first.
	vacancies []vacancy
	// flapping is a slot that serves now, but has hardly done so before.
	flapping streak
}

func (c *cluster) healthOf(s *spec.Service) *serviceHealth {
	h := &serviceHealth{Service: Service{Object: c.object(serviceRef(s.ID)), Mode: s.Spec.Mode, Update: s.Update}, c: c, s: s}
	// A slot with no task to run may be one that the service has dropped.
	var abandoned []vacancy
	for _, tasks := range c.slotsOf(s) {
		t := tasks.current()
		if isGlobal(s) && c.ignored[spec.ID(t.Node)] {
			continue
		}
		if slices.ContainsFunc(tasks, c.serves) {
			h.noteServing(tasks)
			continue
		}
		switch v := c.vacancyOf(s, tasks); {
		case v.outlook == finished:
			h.Completed++
		case wanted(t):
			h.vacancies = append(h.vacancies, v)
		case !c.knows(spec.KindTask): // Its successor may be among those left out.
		case !isGlobal(s):
			abandoned = append(abandoned, v)
		case failed(t) && c.takesTasks(t.Node) && t.Spec.Equal(&s.Spec.Task):
			h.vacancies = append(h.vacancies, v)
		}
	}
	h.Wanted = h.Running + h.Completed + len(h.vacancies)
	if !isGlobal(s) {
		h.countReplicas(abandoned)
	}
	slices.SortStableFunc(h.vacancies, worstFirst)
	return h
}

func worstFirst(a, b vacancy) int {
	return cmp.Or(cmp.Compare(b.outlook, a.outlook), a.since.Compare(b.since))
}

func (c *cluster) takesTasks(id spec.NodeID) bool {
	n := c.Node(id)
	return n != nil && n.State == spec.NodeReady && n.Spec.Availability == spec.Active
}

func (h *serviceHealth) noteServing(tasks slot) {
	h.Running++
	if t := tasks.current(); len(tasks) > 1 && h.c.serves(t) && h.c.age(h.c.entered(t)) < grace {
		if streak := h.c.streakIn(tasks); h.c.loops(h.s, tasks, streak) && streak.last.State == spec.TaskFailed {
			h.flapping = streak
		}
	}
}

// countReplicas puts what the slots in use leave unfilled down to abandoned
// slots, and what those leave to slots that have no task at all.
func (h *serviceHealth) countReplicas(abandoned []vacancy) {
	c, inUse := h.c, h.Wanted
	h.Wanted = int(min(cmp.Or(h.s.Spec.Replicas, h.s.Spec.Completions), math.MaxInt32))
	unfilled := max(h.Wanted-inUse, 0)
	slices.SortStableFunc(abandoned, worstFirst)
	h.vacancies = append(h.vacancies, abandoned[:min(unfilled, len(abandoned))]...)

	// A job makes its tasks in turn, and with no history a completed task leaves no trace.
	traceless := c.dump.Settings != nil && c.dump.Settings.HistoryLimit == 0 && h.s.Spec.Task.Restart.Condition != spec.RestartAny
	if unfilled <= len(abandoned) || h.Mode.IsJob() || traceless || !c.knows(spec.KindTask) {
		return
	}
	missing := vacancy{underWay, c.updated[h.ID], "there is no task for " + report.Count(unfilled-len(abandoned), "replica")}
	if c.age(missing.since) >= grace && !c.changed[h.ID] {
		missing.outlook = overdue
	}
	h.vacancies = append(h.vacancies, missing)
}

func (h *serviceHealth) problems() (list []Problem) {
	c, look := h.c, "See the tasks' errors: `docker service ps --no-trunc "+shellescape.Quote(h.Name)+"`"
	if len(h.vacancies) > 0 && h.Running+h.Completed < h.Wanted {
		list = h.shortage(look)
	}
	if h.flapping.last != nil && (len(list) == 0 || list[0].Level == Note) {
		p := c.problem(Warn, Flapping, h.Ref, h.flapping.since)
		p.State, p.Steps = "has been restarting", []string{look}
		p.Cause = "a task runs now, but those before it kept " + c.ending(h.flapping.last).repeated
		list = append(list, p)
	}
	changed := later(c.updated[h.ID], c.nodesUpdated)
	if h.Mode == spec.Global && h.Wanted == 0 && c.knows(spec.KindTask) && !c.accused[h.s.ID] && !c.changed[h.ID] && !h.hasTasks() {
		p := c.problem(Warn, NoNode, h.Ref, changed)
		p.State, p.Cause = "runs nowhere", "it is global, and no node that is ready and active meets its constraints"
		list = append(list, p)
	}
	if c.pausedByCompletion(h.s) {
		p := c.problem(Note, UpdateHalted, h.Ref, c.updated[h.ID])
		p.State, p.Cause = "shows a paused update", "its task completed and nothing failed, but Docker takes any early end for a failure"
		list = append(list, p)
	}
	return list
}

func (h *serviceHealth) hasTasks() bool {
	return slices.ContainsFunc(slices.Collect(h.c.TasksOf(h.s.ID)), wanted)
}

// shortage weighs the worst vacancy. A job that is merely at work is no problem.
func (h *serviceHealth) shortage(look string) []Problem {
	c, worst := h.c, h.vacancies[0]
	p := c.problem(Fail, ServiceShort, h.Ref, worst.since)
	p.State, p.Cause = fmt.Sprintf("is at %d/%d", h.Running, h.Wanted-h.Completed), h.causes()
	p.Steps, p.blocked = []string{look}, worst.outlook >= blockedNow
	if worst.outlook == spent {
		p.Steps = append(p.Steps, "Once the cause is mended, start anew: `docker service update --force "+shellescape.Quote(h.Name)+"`")
	}
	stuck := worst.outlook >= looping || worst.outlook == blockedNow && !c.roomMayComeFree

	switch {
	case h.Mode.IsJob() && !stuck:
		return nil
	case h.Mode.IsJob():
		p.Level, p.Kind = Warn, JobFailing
		p.State = fmt.Sprintf("is a job that does not get past %d/%d completed", h.Completed, h.Wanted)
		if worst.outlook == spent {
			p.State = fmt.Sprintf("is a job that has failed, at %d/%d completed", h.Completed, h.Wanted)
		}
	case worst.outlook >= overdue, stuck && (c.dump.Clock || time.Duration(p.Seconds)*time.Second >= grace):
	case !c.dump.Clock:
		p.Certainty = PossiblyPassing
	case worst.outlook == delayed:
		p.Level = Warn
	default:
		p.Level, p.Steps, p.blocked = Note, []string{}, false
	}
	return []Problem{p}
}

// causes lists those of the vacancies that count, and only of the worst if none does.
func (h *serviceHealth) causes() string {
	const most = 3
	var causes []string
	for _, v := range h.vacancies {
		if (causes == nil || v.outlook >= blockedNow) && len(causes) < most && !slices.Contains(causes, v.cause) {
			causes = append(causes, v.cause)
		}
	}
	return strings.Join(causes, "; ")
}
