package search

import (
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// nudges counts what came of the calls step and touch. A target that ignores them
// breaks no rule in any one run, since a step may do work that commits nothing.
// But it would pass without any race or retry having been tried.
type nudges struct {
	// stalled counts the steps that committed nothing although work was due, as
	// the settle after them showed, and stepped those that did commit.
	stalled, stepped int
	// touches counts those accepted, and touched the commits that they caused.
	touches, touched int
}

func nudgesIn(events []spec.Event) (n nudges) {
	var (
		call spec.Request
		// quiet counts the steps in a row that have committed nothing.
		quiet   int
		touches = map[spec.RequestID]bool{}
	)
	for _, e := range events {
		switch {
		case e.Call != nil:
			call = *e.Call
			if call.Op == spec.OpStep {
				quiet++
			} else if call.Op != spec.OpSettle {
				quiet = 0
			}
			if call.Op == spec.OpTouch {
				touches[call.ID] = true
			}
		case e.Commit == nil:
		case touches[e.Commit.Cause]:
			n.touched++
		case call.Op == spec.OpStep:
			n.stepped++
			quiet = 0
		case call.Op == spec.OpSettle:
			n.stalled += quiet
			quiet = 0
		}
	}
	n.touches = len(touches)
	return n
}

func (n *nudges) add(more nudges) {
	n.stalled, n.stepped = n.stalled+more.stalled, n.stepped+more.stepped
	n.touches, n.touched = n.touches+more.touches, n.touched+more.touched
}

// enoughSteps is more than a correct target may take without any commit, while work
// is due. A random run asks for at most 16 in a row.
const enoughSteps = 100

// doubt rules out a pass for a target whose log shows that it ignores either call.
func (n *nudges) doubt(r *report.Report, hello spec.Hello) {
	if !hello.Can(spec.Log) {
		return
	}
	if n.stalled >= enoughSteps && n.stepped == 0 {
		r.Doubt("the target declares the ability step, but none of %d steps did any of the work that was due", n.stalled)
	}
	if n.touches > 0 && n.touched == 0 {
		r.Doubt("the target accepted touch %s, and its log has no commit for any", report.Count(n.touches, "time"))
	}
}
