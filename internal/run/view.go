package run

import (
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// View is what a [Source] may know of a run, between two steps.
type View struct{ run *Run }

// View shows the run as it stands.
func (r *Run) View() View { return View{r} }

// State is the model's state as of the last time that the log was read.
func (v View) State() model.State { return v.run.judge.State }

// Names lists the objects of a kind other than task, oldest first. The list is
// valid until the next step.
func (v View) Names(kind spec.Kind) []string { return v.run.names.present[kind] }

// Object is the last that was seen of an object, or empty.
func (v View) Object(kind spec.Kind, text string) spec.Object {
	return v.run.names.lookup(kind, text).object
}

// Name is what a scenario calls an object other than a task.
func (v View) Name(ref spec.Ref) string {
	if e := v.run.names.byID[ref]; e != nil {
		return e.text
	}
	return string(ref.ID)
}

// Leading reports whether the leader's loops run.
func (v View) Leading() bool { return !v.run.stopped }

// Converged reports whether nothing was written since the cluster converged.
func (v View) Converged() bool { return v.run.converged }
