package refusals

import (
	"github.com/swarmspec/swarmspec/spec"
)

// managersRefuse adds a reason that binds only a system that declares it. Nodes
// also get their role as they join, which is no control call.
func (r *refuser) managersRefuse(format string, n *spec.Node) {
	reason := r.must(spec.RuleAPIManagers, spec.FailedPrecondition, format, n.ID)
	reason.Optional, reason.Background = !r.hello.Can(spec.Managers), true
}

// isNoManager takes nil for what is no node.
func (r *refuser) isNoManager(n *spec.Node) {
	if n != nil && n.Spec.Role == spec.Manager {
		r.managersRefuse("node %s is a manager", n)
	}
}

func (r *refuser) keepsAManager(n *spec.Node, next *spec.NodeSpec) {
	if n == nil || n.Spec.Role != spec.Manager || next.Role == spec.Manager {
		return
	}
	if r.Nodes.First(func(o *spec.Node) bool { return o.ID != n.ID && o.Spec.Role == spec.Manager }) == nil {
		r.managersRefuse("node %s is the last manager", n)
	}
}
