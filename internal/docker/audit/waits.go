package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/spec"
)

// Wait is a network, a service, its update, or some of its tasks, and why they
// cannot go on.
type Wait struct {
	What    waitOf   `json:"what"`
	Objects []Object `json:"objects"`
	Cause   string   `json:"cause"`
	// Blocked says that time alone will not end the wait.
	Blocked bool `json:"blocked"`
}

// waitOf is the sort of thing that waits.
type waitOf string

const (
	waitOfNetwork waitOf = "network"
	waitOfService waitOf = "service"
	waitOfTask    waitOf = "task"
	waitOfUpdate  waitOf = "update"
)

type waitList struct {
	*cluster
	list   []Wait
	groups map[waitGroup]int
}

type waitGroup struct {
	service spec.ServiceID
	cause   string
}

const blocked, passing = true, false

func (c *cluster) waits() []Wait {
	l := &waitList{cluster: c, list: []Wait{}, groups: map[waitGroup]int{}}
	for _, o := range c.List(spec.KindNetwork) {
		if len(o.Network.Subnets) == 0 && !c.changed[o.Ref().ID] && c.networks[o.Network.ID].Driver == "" {
			l.add(o.Ref(), blocked, whyUnallocated(c.networks[o.Network.ID].EnableIPv6))
		}
	}
	for s := range c.Services() {
		l.add(serviceRef(s.ID), blocked, l.explained[serviceRef(s.ID)])
		tasks := slices.Collect(c.TasksOf(s.ID))
		if cause, isBlocked := l.updateWait(s, tasks); cause != "" {
			l.list = append(l.list, Wait{waitOfUpdate, []Object{l.object(serviceRef(s.ID))}, cause, isBlocked})
		}
		l.addTasks(s)
	}
	rank := func(w Wait) int {
		if !w.Blocked {
			return len(sorts)
		}
		return slices.Index(sorts, w.What)
	}
	slices.SortStableFunc(l.list, func(a, b Wait) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Objects[0].Name, b.Objects[0].Name))
	})
	return l.list
}

// whyUnallocated has little to go on, since Docker hides the subnet that was asked for.
func whyUnallocated(ipv6 bool) string {
	if ipv6 {
		return "it was never allocated, most likely because Swarm cannot allocate an IPv6 subnet; create it again without one"
	}
	return "it was never allocated, and only the leader's log says why; create it again with a free --subnet"
}

// sorts has causes before their effects.
var sorts = []waitOf{waitOfNetwork, waitOfService, waitOfTask, waitOfUpdate}

func (l *waitList) add(ref spec.Ref, blocked bool, cause string) {
	if cause == "" {
		return
	}
	if t := l.taskAt(ref); t != nil {
		group := waitGroup{t.Service, cause}
		if i, seen := l.groups[group]; seen {
			l.list[i].Objects = append(l.list[i].Objects, l.object(ref))
			return
		}
		l.groups[group] = len(l.list)
	}
	l.list = append(l.list, Wait{waitOf(ref.Kind), []Object{l.object(ref)}, cause, blocked})
}

func (l *waitList) addTasks(s *spec.Service) {
	for _, tasks := range l.slotsOf(s) {
		for i, t := range tasks {
			ref, age := taskRef(t.ID), l.age(l.updated[spec.ID(t.ID)])
			switch {
			case wanted(t) && t.State <= spec.TaskPending:
				l.add(ref, blocked, cmp.Or(l.explained[ref], l.unjudgedCause(t)))
			case l.withAgent(t) && age >= grace:
				l.add(ref, passing, l.slowNode(t, age))
			case t.Desired == spec.TaskReady && i > 0 && failed(tasks[i-1]):
				l.add(ref, passing, "the restart delay runs, since the last task "+l.failure(tasks[i-1]))
			case l.spent[t.ID] && l.knows(spec.KindTask):
				l.add(ref, blocked, "the restart policy allows no other, after it "+l.failure(t))
			}
		}
	}
}

func (l *waitList) slowNode(t *spec.Task, age time.Duration) string {
	verb := "stop"
	if wanted(t) {
		verb = "start"
	}
	return fmt.Sprintf("node %s has yet to %s it, after %s in state %s", l.Name(nodeRef(t.Node)), verb, span(age), t.State)
}

func (l *waitList) failure(t *spec.Task) string {
	name := shellescape.Quote(l.Name(serviceRef(t.Service)))
	return fmt.Sprintf("%s; see `docker service ps --no-trunc %s`", l.ending(t).once, name)
}

// unjudgedCause is for a task whose wait the model had too little to judge.
func (l *waitList) unjudgedCause(t *spec.Task) string {
	if l.knows(spec.KindService, spec.KindNetwork, spec.KindTask, spec.KindNode, spec.KindVolume) {
		return ""
	}
	return cmp.Or(dump.SchedulerSays(*l.tasks[t.ID]), fmt.Sprintf("it is still %s, and too little was read to say why", t.State))
}
