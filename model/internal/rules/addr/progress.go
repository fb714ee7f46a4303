package addr

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// What lacks its allocation waits for a cause that the model can name: package
// waits has the causes.
var progressRules = []Row[facts]{
	Rule(spec.RuleAddrProgress, networks, networkWaitsForACause,
		evidence.Networks|evidence.Tasks|evidence.Settings|evidence.RequestedSubnets),
	Rule(spec.RuleAddrProgress, services, serviceWaitsForACause, Addresses),
	Rule(spec.RuleAddrProgress, liveTasks, newTaskWaitsForACause, Addresses),
	Rule(spec.RuleAddrNoLeak, probes, addrNoLeak, Past),
	Rule(spec.RuleAddrNodeRetry, nodes, addrNodeRetry, Addresses|evidence.NodeAttachments),
	Rule(spec.RuleAddrRetry, endpointChanges, serviceIsRetried, Past),
	Rule(spec.RuleAddrRetry, allocatedTasks, taskIsRetried, Past),
}

func networkWaitsForACause(f facts, n *spec.Network) Result {
	switch {
	case Allocated(n):
		return None
	case f.Converged.Why.NetworkCause(n) != nil:
		return Held
	}
	return Broken("network-waits", "network %s has no subnet, and nothing blocks it", n.Spec.Name).About(NetworkRef(n.ID))
}

func serviceWaitsForACause(f facts, s *lifecycle.ConvergedService) Result {
	switch {
	case s.Blocked != nil:
		return Held
	case f.IsProbe(s), !f.NeverServed(s):
		return None
	}
	return Broken("service-waits", "service %s waits for %s", s.Spec.Name, f.Converged.Why.NeedlessWait(s.Gap)).
		About(ServiceRef(s.ID))
}

func newTaskWaitsForACause(f facts, t lifecycle.LiveTask) Result {
	switch {
	case t.State != spec.TaskNew || t.Evicted:
		return None
	case f.Converged.Why.NewTaskCause(t.Task, t.Service.Service) != nil:
		return Held
	case t.Service.Gap.Open():
		return None // Its service waits without a cause, and is blamed for it.
	case f.PastOf(t.Service.ID).Unknown && len(t.Spec.Networks) == 0 && f.AgeOf(t.Task, &t.Service.Spec) == evidence.Outdated:
		return Excused("past-unknown") // It may wait for a network of an older legacy list.
	}
	return Broken("task-waits", "task %s is still new, and nothing blocks it", f.TaskName(t.Task)).About(TaskRef(t.ID))
}

// A probe that asks for addresses that nobody holds gets them.
func addrNoLeak(f facts, s *lifecycle.ConvergedService) Result {
	switch {
	case lifecycle.ProbesPorts(s):
		return None
	case !s.Gap.Lacks():
		return Held
	}
	return Broken("leaked", "a probe asked for %s, and waits", f.Converged.Why.NeedlessWait(s.Gap)).About(ServiceRef(s.ID))
}

// A node that found the ingress network full is on it once there is room.
func addrNodeRetry(f facts, n *spec.Node) Result {
	switch {
	case !f.wasCrowdedOut(n):
		return None
	case !f.lacksIngressNeedlessly(n):
		return Held
	}
	return Broken("node-waits", "node %s still has no address on the ingress network, which has room by now", n.ID).
		About(NodeRef(n.ID))
}

// wasCrowdedOut is true of any node in one state alone, which cannot tell.
func (f facts) wasCrowdedOut(n *spec.Node) bool {
	return f.Ingress != "" && (!f.Sees(Past) || f.crowdedOut.Get(n.ID) == f.Ingress)
}

func (f facts) lacksIngressNeedlessly(n *spec.Node) bool {
	return !f.onIngress(n) && f.Converged.Why.Shortage(f.Ingress, 1) == nil
}

// A service that is served at last did not rest for long with nothing in its
// way. One that is never served breaks addr.progress instead.
func serviceIsRetried(f facts, c endpointChange) Result {
	then := f.Rest.Service(c.service.ID)
	if then == nil || len(f.RecentSpecs(c.service)) > 1 {
		return None
	}
	x := f.explainRest()
	if !x.Gap(then).Lacks() || f.Gap(c.service).Lacks() {
		return None
	}
	return f.waitedFor(x.ServiceCause(then), ServiceRef(then.ID))
}

// Nor did a task, once its service had been served.
func taskIsRetried(f facts, t allocatedTask) Result {
	then, s := f.Rest.Task(t.ID), f.Rest.Service(t.Service)
	if then == nil || s == nil || !AwaitsAddresses(then) || len(t.Attachments) == 0 || f.PastOf(s.ID).Written > f.Rest.Tick {
		return None
	}
	x := f.explainRest()
	if x.Gap(s).Open() {
		return None
	}
	return f.waitedFor(x.NewTaskCause(then, s), TaskRef(t.ID))
}

func (f facts) waitedFor(causeAtRest *waits.Blocker, ref spec.Ref) Result {
	switch waited := f.Now - f.Rest.Began; {
	case causeAtRest != nil || waited < lifecycle.LongestRetry:
		return Held
	case f.Rest.Interrupted:
		return Excused("interrupted")
	default:
		return Broken("late", "%s waited for %s, though what it needed was free",
			f.Describe(ref), waited.Round(time.Second)).About(ref)
	}
}

// explainRest explains what waited when the cluster was last at rest.
func (f facts) explainRest() *waits.Explainer {
	then := f.Evidence
	then.Store = f.Rest.Store
	return waits.New(&then)
}
