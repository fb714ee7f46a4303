package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/moby/swarmkit/v2/api"

	"github.com/swarmspec/swarmspec/spec"
)

// list asks with the filters that Docker's daemon makes of a client's.
func (c *cluster) list(req *spec.Request) ([]spec.Object, error) {
	ctx, f := context.Background(), cmp.Or(req.Filter, new(spec.Filter))
	ids, names, labels := asStrings(f.IDs), copyList(f.Names), copyMap(f.Labels)
	switch req.Kind {
	case spec.KindService:
		filters := &api.ListServicesRequest_Filters{IDPrefixes: ids, NamePrefixes: names, Labels: labels}
		r, err := c.api.ListServices(ctx, &api.ListServicesRequest{Filters: ifFiltered(req, filters)})
		services, err := results(err, func() []*api.Service { return r.Services })
		// SwarmKit has no filter by mode. The daemon applies it to the answer.
		return slices.DeleteFunc(services, func(o spec.Object) bool {
			return len(f.Modes) > 0 && !slices.Contains(f.Modes, o.Service.Spec.Mode)
		}), err
	case spec.KindNetwork:
		filters := &api.ListNetworksRequest_Filters{IDPrefixes: ids, NamePrefixes: names, Labels: labels}
		r, err := c.api.ListNetworks(ctx, &api.ListNetworksRequest{Filters: ifFiltered(req, filters)})
		return results(err, func() []*api.Network { return r.Networks })
	case spec.KindTask:
		filters := &api.ListTasksRequest_Filters{
			IDPrefixes: ids, ServiceIDs: asStrings(f.Services), NodeIDs: asStrings(f.Nodes),
			DesiredStates: each(f.Desired, toTaskState),
		}
		r, err := c.api.ListTasks(ctx, &api.ListTasksRequest{Filters: ifFiltered(req, filters)})
		return results(err, func() []*api.Task { return r.Tasks })
	case spec.KindNode:
		filters := &api.ListNodesRequest_Filters{
			IDPrefixes: ids, NamePrefixes: names, Labels: labels,
			NodeLabels: copyMap(f.NodeLabels), Roles: each(f.Roles, toRole),
		}
		r, err := c.api.ListNodes(ctx, &api.ListNodesRequest{Filters: ifFiltered(req, filters)})
		return results(err, func() []*api.Node { return r.Nodes })
	case spec.KindSecret:
		filters := &api.ListSecretsRequest_Filters{IDPrefixes: ids, NamePrefixes: names}
		r, err := c.api.ListSecrets(ctx, &api.ListSecretsRequest{Filters: ifFiltered(req, filters)})
		return results(err, func() []*api.Secret { return r.Secrets })
	case spec.KindConfig:
		filters := &api.ListConfigsRequest_Filters{IDPrefixes: ids, NamePrefixes: names}
		r, err := c.api.ListConfigs(ctx, &api.ListConfigsRequest{Filters: ifFiltered(req, filters)})
		return results(err, func() []*api.Config { return r.Configs })
	case spec.KindVolume:
		filters := &api.ListVolumesRequest_Filters{IDPrefixes: ids, NamePrefixes: names}
		r, err := c.api.ListVolumes(ctx, &api.ListVolumesRequest{Filters: ifFiltered(req, filters)})
		return results(err, func() []*api.Volume { return r.Volumes })
	default:
		return nil, unsupported(spec.OpList, req.Kind)
	}
}

func ifFiltered[F any](req *spec.Request, filters *F) *F {
	if req.Filter == nil {
		return nil
	}
	return filters
}

func asStrings[S ~string](list []S) []string {
	return each(list, func(s S) string { return string(s) })
}
