package server

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

func (c *call) showService(o spec.Object) translate.Service {
	d := c.tr.WriteService(o.Service, c.now.Network)
	c.stamp(&d.Meta, o)
	times := c.now.Times(o.Ref())
	if d.JobStatus != nil {
		d.JobStatus.LastExecution = times.Began
	}
	if status := d.UpdateStatus; status != nil {
		status.StartedAt, status.Message = &times.Began, c.updateMessage(o.Service)
		if !times.Ended.IsZero() {
			status.CompletedAt = &times.Ended
		}
	}
	return d
}

func (c *call) updateMessage(s *spec.Service) string {
	const failure = " due to failure or early termination of task "
	switch s.Update {
	case spec.Updating:
		return "update in progress"
	case spec.UpdateCompleted:
		return "update completed"
	case spec.RollbackCompleted:
		return "rollback completed"
	case spec.UpdatePaused:
		return "update paused" + failure + c.lastFailed(s)
	case spec.RollbackPaused:
		return "rollback paused" + failure + c.lastFailed(s)
	}
	// A target does not say why it rolls back. A failure under a spec that asks
	// for that is the likely cause.
	if failed := c.lastFailed(s); failed != "" && s.Spec.Update != nil && s.Spec.Update.FailureAction == spec.FailureRollback {
		return "update rolled back" + failure + failed
	}
	return "manually requested rollback"
}

// lastFailed is the ID of the task that last ended of itself, if any did.
func (c *call) lastFailed(s *spec.Service) string {
	var last spec.Object
	for t := range c.now.TasksOf(s.ID) {
		ended := t.State == spec.TaskComplete || t.State == spec.TaskFailed || t.State == spec.TaskRejected
		if o := (spec.Object{Task: t}); ended && c.now.Times(o.Ref()).Began.After(c.now.Times(last.Ref()).Began) {
			last = o
		}
	}
	return c.id(last)
}

// countTasks gives the numbers in the column REPLICAS of "docker service ls".
func (c *call) countTasks(s *spec.Service) *swarm.ServiceStatus {
	status := &swarm.ServiceStatus{DesiredTasks: cmp.Or(s.Spec.Replicas, s.Spec.MaxConcurrent)}
	for t := range c.now.TasksOf(s.ID) {
		if t.Iteration != s.Iteration {
			continue
		}
		switch {
		case t.State == spec.TaskRunning:
			status.RunningTasks++
		case t.State == spec.TaskComplete && s.Spec.Mode.IsJob():
			status.CompletedTasks++
		}
		if s.Spec.Mode == spec.Global && t.Desired == spec.TaskRunning ||
			s.Spec.Mode == spec.GlobalJob && t.Desired == spec.TaskComplete && t.State != spec.TaskComplete {
			status.DesiredTasks++
		}
	}
	return status
}

func (c *call) listServices() error {
	f, err := c.filters("name", "id", "label", "mode", "runtime")
	if err != nil {
		return err
	}
	passes := func(o spec.Object) bool {
		s := &o.Service.Spec
		return c.passes(f, o, s.Labels) && f.is("mode", s.Mode.String()) && f.is("runtime", string(swarm.RuntimeContainer))
	}
	return replyList(c, shown(c.now.List(spec.KindService), passes, func(o spec.Object) translate.Service {
		d := c.showService(o)
		if c.flag("status") {
			d.ServiceStatus = c.countTasks(o.Service)
		}
		return d
	}))
}

func (c *call) inspectService() error {
	return inspect(c, spec.KindService, func(o spec.Object) translate.Service {
		d := c.showService(o)
		if c.flag("insertDefaults") {
			d.Spec = translate.WithDefaults(d.Spec)
		}
		return d
	})
}

// decodeServiceSpec makes the daemon's own checks.
func (c *call) decodeServiceSpec() (translate.ServiceSpec, error) {
	d, err := decode[translate.ServiceSpec](c)
	if err != nil {
		return d, err
	}
	d = translate.AsStored(translate.ForVersion(d, c.specVersion()))
	return d, cmp.Or(c.nameNetworksByID(d.TaskTemplate.Networks), translate.CheckServiceSpec(d))
}

// writeService sends a request with a spec.
func (c *call) writeService(req spec.Request, d translate.ServiceSpec) (id string, err error) {
	s := c.tr.ReadServiceSpec(d)
	if s.Name == "" {
		s.Name = "service_" + strings.ToLower(rand.Text()[:8])
	}
	// Docker's client always sends a placement, if only an empty one.
	if !c.sim.Hello.Covers(spec.AreaPlacement) && s.Task.Placement.Equal(&spec.Placement{}) {
		s.Task.Placement = nil
	}
	req.Service = &s
	if err := translate.CheckRest(d.TaskTemplate); err != nil {
		// SwarmKit looks at the name and the constraints before the container.
		if reasons := c.reasons(&req); len(reasons) > 0 && reasons[0].Kind <= model.BadConstraint {
			return "", c.worded(&req, reasons)
		}
		return "", err
	}
	return c.write(req, nil)
}

func (c *call) nameNetworksByID(refs []swarm.NetworkAttachmentConfig) error {
	for i, ref := range refs {
		n, err := c.findNetwork(ref.Target)
		switch {
		case err != nil:
			// The daemon gives this refusal no status of its own.
			return translate.Errorf(http.StatusInternalServerError, "%v", err)
		case n.Name == network.NetworkNone:
			return notFound("could not find the corresponding predefined swarm network: network %s not found", n.Name)
		case !takesServices(n):
			return forbidden("The network %s cannot be used with services. "+
				"Only networks scoped to the swarm can be used, such as those created with the overlay driver.", n.Name)
		}
		refs[i].Target = n.ID
	}
	return nil
}

func (c *call) createService() error {
	d, err := c.decodeServiceSpec()
	if err != nil {
		return err
	}
	id, err := c.writeService(spec.Request{Op: spec.OpCreate, Kind: spec.KindService}, d)
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, swarm.ServiceCreateResponse{ID: id})
}

func (c *call) updateService() error {
	_, badVersion := strconv.ParseUint(c.query.Get("version"), 10, 64)
	d, err := c.decodeServiceSpec()
	if err != nil && badVersion == nil {
		return err
	}
	req, _, err := c.update(spec.KindService)
	if err != nil {
		return err
	}
	rollback := cmp.Or(c.query.Get("rollback"), "none")
	if rollback != "none" && rollback != "previous" {
		return translate.Errorf(http.StatusInternalServerError, "unrecognized rollback option %s", rollback)
	}
	req.Rollback = rollback == "previous"
	if _, err := c.writeService(req, d); err != nil {
		return err
	}
	return reply(c, http.StatusOK, swarm.ServiceUpdateResponse{})
}

func (c *call) removeService() error { return c.remove(spec.KindService, false, http.StatusOK) }
