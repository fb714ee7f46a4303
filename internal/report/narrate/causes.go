package narrate

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// explainer follows a history with the model, which knows why a write may happen.
type explainer struct {
	stepper model.Stepper
	state   model.State
}

// Explain has the narrator say why each task was made, started or stopped. That
// costs as much as judging the history, and must be asked for at its start.
func (n *Narrator) Explain() { n.explainer = &explainer{} }

func (x *explainer) follow(e spec.Event) {
	if x != nil {
		x.state, _ = x.stepper.Step(x.state, e)
	}
}

// told has the acts that are worth a line. The others explain themselves.
var told = map[model.Act]string{model.Make: "made", model.Start: "started", model.Stop: "stopped"}

// causes words the writes of a commit, such as "web.2 stopped: node2 was drained".
func (n *Narrator) causes(c *spec.Commit) (lines []string) {
	if n.explainer == nil {
		return nil
	}
	made := map[spec.TaskID]bool{}
	for _, w := range model.Causes(n.explainer.state, c) {
		neverWaited := w.Act == model.Start && made[w.Task]
		made[w.Task] = made[w.Task] || w.Act == model.Make
		if told[w.Act] == "" || neverWaited || len(lines) == linesPerMoment {
			continue
		}
		name := n.names[spec.Ref{Kind: spec.KindTask, ID: spec.ID(w.Task)}]
		why := cmp.Or(strings.Join(w.Causes, ", or "), "nothing calls for that")
		lines = append(lines, fmt.Sprintf("%s %s: %s", cmp.Or(name, shortID(w.Task)), told[w.Act], why))
	}
	return lines
}
