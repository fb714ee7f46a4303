package run

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// offer answers, for each thing that a request may use, with the reason why the
// target is not to be sent it, or with nothing.
type offer struct{ spec.Hello }

func (o offer) area(area spec.Area, used bool) string {
	if used && !o.Covers(area) {
		return fmt.Sprintf("the target does not declare the %s area", area)
	}
	return ""
}

func (o offer) ability(ability spec.Ability, used bool) string {
	if used && !o.Can(ability) {
		return fmt.Sprintf("the target does not declare the ability %s", ability)
	}
	return ""
}

func (o offer) feature(feature spec.Feature, used bool) string {
	if used && !o.Has(feature) {
		return fmt.Sprintf("the target is without %s", feature)
	}
	return ""
}

// asDeclared leaves out of a request the fields that a target does without. To
// such a target they are part of the opaque value, or decide nothing.
func asDeclared(hello spec.Hello, req spec.Request) spec.Request {
	if req.Service != nil {
		req.Service = new(*req.Service)
		task := &req.Service.Task
		if !hello.Can(spec.Plugins) || !hello.Covers(spec.AreaPlacement) {
			task.VolumeDrivers = nil
			// The cluster's default is only for a spec that names no driver.
			if !hello.Can(spec.ClusterSettings) {
				task.LogDriver = ""
			}
		}
		if !hello.Can(spec.StopGrace) {
			task.StopGrace = nil
		}
	}
	if req.Network != nil && !hello.Can(spec.Containers) {
		req.Network = new(*req.Network)
		req.Network.Attachable = false
	}
	if !hello.Can(spec.Filters) {
		req.Filter = nil
	}
	return req
}

// undeclared says why a request asks for more than a target has, or nothing. It
// knows of fields; whole kinds and operations are a scenario's needs.
func undeclared(hello spec.Hello, req *spec.Request) string {
	o := offer{hello}
	switch {
	case req.Op == spec.OpConfigure:
		return o.ability(spec.ClusterSettings, true)
	case req.Network != nil:
		return o.ability(spec.Plugins, req.Network.Driver != "")
	case req.Service != nil:
		return cmp.Or(o.feature(spec.FeatureRollback, req.Rollback), o.service(req.Service), o.endpoint(req.Service.Endpoint))
	case req.NodeSpec != nil || req.Description != nil:
		return o.node(req.NodeSpec, req.Description)
	case req.Kind == spec.KindVolume:
		return o.area(spec.AreaMounts, isForMounts(req))
	}
	return ""
}

func (o offer) service(s *spec.ServiceSpec) string {
	return cmp.Or(
		o.area(spec.AreaPlacement, s.Task.Placement != nil || s.Task.Reservations != spec.Resources{}),
		o.area(spec.AreaJobs, s.Mode.IsJob() || s.Completions != 0 || s.MaxConcurrent != 0),
		o.area(spec.AreaMounts, len(s.Task.Mounts) > 0),
		o.ability(spec.GenericResources, len(s.Task.Generic) > 0),
		o.ability(spec.OpaqueSpecs, s.Task.Opaque != ""),
		o.feature(spec.FeatureGlobal, s.Mode == spec.Global || s.Mode == spec.GlobalJob),
		o.update(s.Update),
		o.update(s.Rollback))
}

func (o offer) update(c *spec.UpdateConfig) string {
	if c == nil {
		return ""
	}
	return cmp.Or(
		o.feature(spec.FeatureStartFirst, c.Order == spec.StartFirst),
		o.feature(spec.FeatureRollback, c.FailureAction == spec.FailureRollback))
}

func (o offer) endpoint(e *spec.EndpointSpec) string {
	if e == nil {
		return ""
	}
	publishes := func(mode spec.PublishMode) bool {
		return slices.ContainsFunc(e.Ports, func(p spec.Port) bool { return p.Mode == mode })
	}
	return cmp.Or(
		o.feature(spec.FeatureDNSRR, e.Mode == spec.EndpointDNSRR),
		o.feature(spec.FeatureIngressPorts, publishes(spec.PublishIngress)),
		o.feature(spec.FeatureHostPorts, publishes(spec.PublishHost)))
}

func (o offer) node(s *spec.NodeSpec, d *spec.NodeDescription) string {
	return cmp.Or(
		o.area(spec.AreaPlacement, s != nil && *s != spec.NodeSpec{Availability: s.Availability}),
		o.area(spec.AreaPlacement, d != nil && len(d.Topology) == 0),
		o.ability(spec.GenericResources, d != nil && len(d.Generic) > 0),
		o.ability(spec.Plugins, d != nil && len(d.Plugins) > 0),
		o.area(spec.AreaMounts, d != nil && len(d.Topology) > 0))
}

func isForMounts(req *spec.Request) bool {
	if v := req.Volume; v != nil {
		return req.Op == spec.OpUpdate || v.Group != "" || v.Availability != spec.Active || len(v.Topology) > 0 || v.Access > spec.MultiNodeWriter
	}
	return req.Op == spec.OpRemove && !req.Force
}
