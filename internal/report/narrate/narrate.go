// Package narrate puts a history into words: what each call asked for, what
// each commit changed, and what the cluster looks like now. It judges nothing.
package narrate

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/spec"
)

// Kind is the type of event that a [Moment] tells of.
type Kind string

// Values of [Kind].
const (
	Call    Kind = "call"
	Commit  Kind = "commit"
	Message Kind = "message"
	Log     Kind = "log"
	Barrier Kind = "barrier"
	Crash   Kind = "crash"
)

// Moment is one event in words. A call is told when it returns.
type Moment struct {
	Kind     Kind
	Title    string
	Lines    []string
	Time     time.Duration
	Revision spec.Revision
	Request  spec.RequestID
	// Focused says that it changed an object of [Narrator.Focus].
	Focused bool
}

// Narrator remembers enough of a history to name objects and say what changed.
type Narrator struct {
	objects map[spec.Ref]spec.Object
	names   map[spec.Ref]string
	calls   map[spec.RequestID]string
	now     time.Duration
	// tables is nil unless they were asked for.
	tables *Tables
	// explainer is nil unless causes were asked for.
	explainer *explainer
	// Focus is the objects whose changes come first in a long commit.
	Focus []spec.Ref
}

// New returns a narrator at the start of a history.
func New() *Narrator {
	return &Narrator{objects: map[spec.Ref]spec.Object{}, names: map[spec.Ref]string{}, calls: map[spec.RequestID]string{}}
}

// Tell takes the next event. It reports false for one not worth telling, such
// as the tester's own polling.
func (n *Narrator) Tell(e spec.Event) (Moment, bool) {
	defer n.explainer.follow(e)
	return n.tell(e)
}

func (n *Narrator) tell(e spec.Event) (Moment, bool) {
	var m Moment
	switch {
	case e.Call != nil:
		if text := n.request(e.Call); text != "" {
			n.calls[e.Call.ID] = text
		}
	case e.Reply != nil:
		m = n.reply(e.Reply)
	case e.Commit != nil:
		m = n.commit(e.Commit)
	case e.Snapshot != nil:
		m = n.snapshot(e.Snapshot)
	case e.Message != nil:
		m = n.message(e.Message)
	case e.Log != nil:
		m = n.logLine(e.Log)
	case e.Crash != nil:
		m = Moment{Kind: Crash, Title: e.Crash.Reason}
		if stderr := strings.TrimSpace(e.Crash.Stderr); stderr != "" {
			m.Lines = strings.Split(stderr, "\n")
		}
	case e.Barrier != "" && e.Barrier != spec.Settled:
		m = Moment{Kind: Barrier, Title: string(e.Barrier)}
	}
	m.Time = n.now
	return m, m.Kind != ""
}

// Skip takes the next event as Tell does, but spends no time on words for a
// commit or a message.
func (n *Narrator) Skip(e spec.Event) {
	n.explainer.follow(e)
	n.skip(e)
}

func (n *Narrator) skip(e spec.Event) {
	switch {
	case e.Commit != nil:
		n.learnNames(e.Commit.Changes)
		for _, c := range e.Commit.Changes {
			n.store(c)
		}
	case e.Snapshot != nil:
		n.skip(spec.Event{Commit: &spec.Commit{Changes: history.Changes(n.objects, e.Snapshot)}})
	case e.Message == nil:
		n.tell(e)
	}
}

func (n *Narrator) logLine(l *spec.LogLine) Moment {
	n.now = max(n.now, l.Time)
	// On a line of its own, the rest could pass for the tester's words.
	text := strings.ReplaceAll(strings.TrimSpace(l.Text), "\n", `\n`)
	return Moment{Kind: Log, Title: fmt.Sprintf("%s: %.500s", strings.TrimSpace("log "+word(l.Level)), text)}
}

func serviceRef(id spec.ServiceID) spec.Ref { return spec.Ref{Kind: spec.KindService, ID: spec.ID(id)} }

func (n *Narrator) name(ref spec.Ref) string {
	if name, ok := n.names[ref]; ok {
		return name
	}
	return word(string(ref.ID))
}

func (n *Narrator) node(id spec.NodeID) string {
	return n.name(spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)})
}

func (n *Narrator) label(ref spec.Ref) string { return word(string(ref.Kind)) + " " + n.name(ref) }

// nameOf follows Docker: a task is its service, a dot, and its slot or node.
func (n *Narrator) nameOf(o spec.Object) string {
	if o.Task != nil && orZero(o.Task.Spec).Container != "" {
		return word(o.Task.Spec.Container)
	}
	if o.Task != nil {
		service := serviceRef(o.Task.Service)
		if o.Task.Slot != 0 || orZero(n.objects[service].Service).Spec.Mode == spec.ReplicatedJob {
			return fmt.Sprint(n.name(service), ".", o.Task.Slot)
		}
		return n.name(service) + "." + n.node(o.Task.Node)
	}
	if o.Node != nil {
		return word(cmp.Or(orZero(o.Node.Description).Hostname, string(o.Node.ID)))
	}
	return word(cmp.Or(o.Name(), string(o.Ref().ID)))
}

func (n *Narrator) request(r *spec.Request) string {
	object := spec.Ref{Kind: r.Kind, ID: r.Object}
	op, node := word(string(r.Op)), word(string(r.Node))
	switch r.Op {
	case spec.OpHello, spec.OpReset, spec.OpPoll, spec.OpSettle, spec.OpStep, spec.OpTouch:
		return ""
	case spec.OpCreate:
		name := cmp.Or(orZero(r.Service).Name, orZero(r.Network).Name, orZero(r.Secret).Name, orZero(r.Config).Name, orZero(r.Volume).Name)
		return fmt.Sprintf("create %s %s", word(string(r.Kind)), cmp.Or(word(name), `""`))
	case spec.OpList:
		return "list " + word(string(r.Kind)) + "s"
	case spec.OpGet, spec.OpUpdate, spec.OpRemove:
		if r.Rollback {
			op = "roll back"
		}
		return op + " " + n.label(object)
	case spec.OpReport:
		object.Kind = spec.KindTask
		return fmt.Sprintf("%s reports %s %s", node, n.label(object), r.State)
	case spec.OpPublish, spec.OpUnpublished:
		object.Kind = spec.KindVolume
		return strings.TrimSpace(op + " " + n.label(object) + " " + node)
	case spec.OpAttach:
		return fmt.Sprintf("%s attaches container %s", node, word(orZero(r.Container).Name))
	case spec.OpDetach:
		return fmt.Sprintf("%s detaches container %s", node, n.name(spec.Ref{Kind: spec.KindTask, ID: r.Object}))
	case spec.OpConfigure:
		return "change the cluster's settings"
	case spec.OpAdvance:
		return "advance " + r.Duration.String()
	case spec.OpStop, spec.OpStart:
		return op + " the leader"
	case spec.OpFail:
		return fmt.Sprintf("fail %d of the commits after the next %d", r.Count, r.Skip)
	}
	return strings.TrimSpace(op + " " + node)
}

func (n *Narrator) reply(r *spec.Reply) Moment {
	n.now = max(n.now, r.Time)
	text, ok := n.calls[r.ID]
	if !ok {
		return Moment{}
	}
	delete(n.calls, r.ID)
	m := Moment{Kind: Call, Request: r.ID, Title: fmt.Sprintf("call %d: %s", r.ID, text)}
	if r.Code != spec.Accepted {
		m.Lines = []string{Refusal(r.Code, r.Error)}
	}
	return m
}

// Refusal words a reply's code and the start of its explanation, if it has one.
func Refusal(code spec.Code, explanation string) string {
	return strings.TrimSuffix(fmt.Sprintf("refused: %s: %.200s", code, explanation), ": ")
}

func (n *Narrator) message(m *spec.Message) Moment {
	moment := Moment{Kind: Message, Title: fmt.Sprintf("stream of %s, %s", word(string(m.Node)), word(string(m.Type)))}
	if len(m.Assignments) > 0 {
		moment.Lines = []string{list(m.Assignments, n.assignment)}
	}
	return moment
}

func (n *Narrator) assignment(a spec.Assignment) string {
	sign, ref := "+", a.Ref()
	if a.Removed {
		sign = "-"
	}
	if secret, task, perTask := strings.Cut(string(ref.ID), "."); perTask && a.Secret != nil && n.names[ref] == "" {
		return fmt.Sprintf("%s%s (copy for %s)", sign,
			n.label(spec.Ref{Kind: spec.KindSecret, ID: spec.ID(secret)}), n.name(spec.Ref{Kind: spec.KindTask, ID: spec.ID(task)}))
	}
	if !a.Removed && a.Task != nil && a.Task.Desired != spec.TaskRunning {
		return fmt.Sprintf("+%s (desired %s)", n.label(ref), a.Task.Desired)
	}
	return sign + n.label(ref)
}
