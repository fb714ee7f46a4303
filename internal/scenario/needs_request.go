package scenario

import (
	"fmt"

	"github.com/swarmspec/swarmspec/spec"
)

// AsDeclared leaves out of a request the fields that a target does without. To
// such a target they are part of the opaque value, or decide nothing.
func AsDeclared(hello spec.Hello, req spec.Request) spec.Request {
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

// Has reports whether the target has objects of a kind.
func (o Offer) Has(kind spec.Kind) bool { return needsOf(kind)&^o.met == 0 }

// Undeclared says why a request asks for more than the target has, or nothing. It
// knows of fields; whole kinds and operations are a scenario's needs.
func (o Offer) Undeclared(req *spec.Request) string {
	unmet := requestNeeds(req) &^ o.met
	if unmet == 0 {
		return ""
	}
	if areas := among(allAreas, area, unmet); areas != nil {
		return fmt.Sprintf("the target does not declare the %s area", areas[0])
	}
	if abilities := among(allAbilities, ability, unmet); abilities != nil {
		return fmt.Sprintf("the target does not declare the ability %s", abilities[0])
	}
	return fmt.Sprintf("the target is without %s", among(allFeatures, feature, unmet)[0])
}

func requestNeeds(req *spec.Request) need {
	switch {
	case req.Op == spec.OpConfigure:
		return ability(spec.ClusterSettings)
	case req.Network != nil:
		return ability(spec.Plugins).when(req.Network.Driver != "")
	case req.Service != nil:
		return serviceNeeds(req.Service) | feature(spec.FeatureRollback).when(req.Rollback)
	case req.NodeSpec != nil || req.Description != nil:
		return nodeNeeds(req.NodeSpec, req.Description)
	case req.Volume != nil:
		v := req.Volume
		placed := v.Group != "" || v.Availability != spec.Active || len(v.Topology) > 0
		return needMounts.when(req.Op == spec.OpUpdate || placed || v.Access > spec.MultiNodeWriter)
	}
	return needMounts.when(req.Kind == spec.KindVolume && req.Op == spec.OpRemove && !req.Force)
}

func serviceNeeds(s *spec.ServiceSpec) need {
	needs := needPlacement.when(s.Task.Placement != nil || s.Task.Reservations != spec.Resources{}) |
		needJobs.when(s.Mode.IsJob() || s.Completions != 0 || s.MaxConcurrent != 0) |
		needMounts.when(len(s.Task.Mounts) > 0) |
		ability(spec.GenericResources).when(len(s.Task.Generic) > 0) |
		needOpaque.when(s.Task.Opaque != "")
	for _, f := range s.Features() {
		needs |= feature(f)
	}
	return needs
}

func nodeNeeds(s *spec.NodeSpec, d *spec.NodeDescription) need {
	needs := needPlacement.when(s != nil && !s.Equal(spec.NodeSpec{Availability: s.Availability}))
	if d == nil {
		return needs
	}
	return needs | needPlacement.when(len(d.Topology) == 0) | needMounts.when(len(d.Topology) > 0) |
		ability(spec.GenericResources).when(len(d.Generic) > 0) | ability(spec.Plugins).when(len(d.Plugins) > 0)
}
