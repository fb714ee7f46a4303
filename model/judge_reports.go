package model

import "github.com/swarmspec/swarmspec/spec"

// reports are the agents' words that the store has yet to be seen to show. A
// system may accept one first and write it later.
type reports struct {
	owed table[spec.TaskID, spec.TaskState]
	// excused is when something last happened that may lose a report.
	excused tick
}

// losesReports has the calls during which a system may drop what it has not
// written yet.
func losesReports(req *spec.Request) bool {
	return req.Op == spec.OpStop || req.Op == spec.OpStart || req.Op == spec.OpLose ||
		req.Op == spec.OpRemove && req.Kind == spec.KindNode
}

func (j *judge) excuseReports() { j.reports = reports{excused: j.tick} }

func (j *judge) reportAnswered(c *call, accepted bool) {
	id := spec.TaskID(c.Object)
	own, foreign := true, true
	for _, view := range j.viewsOf(c) {
		t := view.Task(id)
		own = own && t != nil && assigned(t) && t.Node == c.Node && orEmpty(view.Node(c.Node)).State == spec.NodeReady
		foreign = foreign && t != nil && t.Node != "" && t.Node != c.Node
	}
	switch {
	case own && accepted && c.tick > j.reports.excused && !j.rest.shaken:
		j.reports.owed = j.reports.owed.with(id, c.State)
	case foreign && !j.sight.behind && j.broken(spec.RuleTasksMonotonic, !accepted):
		j.violate(spec.RuleTasksMonotonic, "node %s was allowed to report on %s, a task of node %s",
			c.Node, j.cluster.Name(taskRef(id)), j.cluster.Task(id).Node).about(taskRef(id))
	}
}

func (j *judge) reportsSettled() {
	for id, state := range j.reports.owed.all {
		t := j.cluster.Task(id)
		if t != nil && !j.rest.shaken && j.broken(spec.RuleTasksReported, t.State >= state || ended(t)) {
			j.violate(spec.RuleTasksReported, "task %s is still %s, though its agent's report of %s was accepted",
				j.cluster.taskName(t), t.State, state).about(taskRef(id))
		}
	}
	j.reports.owed = table[spec.TaskID, spec.TaskState]{}
}
