package main

import (
	"context"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/manager/controlapi"
	"github.com/moby/swarmkit/v2/manager/state/raft"
	"github.com/moby/swarmkit/v2/manager/state/store"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/swarmspec/swarmspec/spec"
)

func (c *cluster) write(req *spec.Request) ([]spec.Object, error) {
	switch req.Op {
	case spec.OpCreate:
		return c.create(req)
	case spec.OpUpdate:
		return c.update(req)
	case spec.OpRemove:
		return nil, c.remove(req)
	case spec.OpPublish:
		return nil, c.publish(req)
	case spec.OpConfigure:
		return nil, c.configure(req.Settings)
	default:
		return nil, c.touch()
	}
}

func (c *cluster) create(req *spec.Request) ([]spec.Object, error) {
	ctx := context.Background()
	switch req.Kind {
	case spec.KindService:
		r, err := c.api.CreateService(ctx, &api.CreateServiceRequest{Spec: toServiceSpec(req.Service)})
		return result(err, func() api.StoreObject { return r.Service })
	case spec.KindNetwork:
		r, err := c.api.CreateNetwork(ctx, &api.CreateNetworkRequest{Spec: toNetworkSpec(req.Network)})
		return result(err, func() api.StoreObject { return r.Network })
	case spec.KindSecret:
		r, err := c.api.CreateSecret(ctx, &api.CreateSecretRequest{Spec: toSecretSpec(req.Secret)})
		return result(err, func() api.StoreObject { return r.Secret })
	case spec.KindConfig:
		r, err := c.api.CreateConfig(ctx, &api.CreateConfigRequest{Spec: toConfigSpec(req.Config)})
		return result(err, func() api.StoreObject { return r.Config })
	case spec.KindVolume:
		r, err := c.api.CreateVolume(ctx, &api.CreateVolumeRequest{Spec: toVolumeSpec(req.Volume)})
		return result(err, func() api.StoreObject { return r.Volume })
	default:
		return nil, unsupported(req.Op, req.Kind)
	}
}

func (c *cluster) get(req *spec.Request) ([]spec.Object, error) {
	ctx, id := context.Background(), string(req.Object)
	switch req.Kind {
	case spec.KindService:
		r, err := c.api.GetService(ctx, &api.GetServiceRequest{ServiceID: id})
		return result(err, func() api.StoreObject { return r.Service })
	case spec.KindNetwork:
		r, err := c.api.GetNetwork(ctx, &api.GetNetworkRequest{NetworkID: id})
		return result(err, func() api.StoreObject { return r.Network })
	case spec.KindTask:
		r, err := c.api.GetTask(ctx, &api.GetTaskRequest{TaskID: id})
		return result(err, func() api.StoreObject { return r.Task })
	case spec.KindNode:
		r, err := c.api.GetNode(ctx, &api.GetNodeRequest{NodeID: id})
		return result(err, func() api.StoreObject { return r.Node })
	case spec.KindSecret:
		r, err := c.api.GetSecret(ctx, &api.GetSecretRequest{SecretID: id})
		return result(err, func() api.StoreObject { return r.Secret })
	case spec.KindConfig:
		r, err := c.api.GetConfig(ctx, &api.GetConfigRequest{ConfigID: id})
		return result(err, func() api.StoreObject { return r.Config })
	case spec.KindVolume:
		r, err := c.api.GetVolume(ctx, &api.GetVolumeRequest{VolumeID: id})
		return result(err, func() api.StoreObject { return r.Volume })
	default:
		return nil, unsupported(req.Op, req.Kind)
	}
}

func (c *cluster) update(req *spec.Request) ([]spec.Object, error) {
	ctx, id := context.Background(), string(req.Object)
	var version *api.Version
	if req.Version != 0 {
		version = &api.Version{Index: uint64(req.Version)}
	}
	switch req.Kind {
	case spec.KindService:
		request := &api.UpdateServiceRequest{ServiceID: id, ServiceVersion: version, Spec: toServiceSpec(req.Service)}
		if req.Rollback {
			request.Rollback = api.UpdateServiceRequest_PREVIOUS
		}
		r, err := c.api.UpdateService(ctx, request)
		return result(err, func() api.StoreObject { return r.Service })
	case spec.KindVolume:
		r, err := c.api.UpdateVolume(ctx, &api.UpdateVolumeRequest{VolumeID: id, VolumeVersion: version, Spec: toVolumeSpec(req.Volume)})
		return result(err, func() api.StoreObject { return r.Volume })
	case spec.KindNode:
		return c.updateNode(id, version, req.NodeSpec)
	default:
		return nil, unsupported(req.Op, req.Kind)
	}
}

func (c *cluster) updateNode(id string, version *api.Version, to *spec.NodeSpec) ([]spec.Object, error) {
	c.changingRole.RLock()
	if n := c.node(spec.NodeID(id)); n != nil && version != nil && to != nil && n.Role != toRole(to.Role) {
		c.changingRole.RUnlock()
		return c.changeRole(n, *version, to)
	}
	defer c.changingRole.RUnlock()
	request := &api.UpdateNodeRequest{NodeID: id, NodeVersion: version, Spec: toNodeSpec(to)}
	r, err := c.api.UpdateNode(context.Background(), request)
	return result(err, func() api.StoreObject { return r.Node })
}

// emptyRaft is a raft cluster with no members. It is made outside any bubble,
// and never runs.
var emptyRaft = raft.NewNode(raft.NodeOptions{})

// changeRole writes in one commit what the control API and then the role
// manager would, both of which need raft for it.
func (c *cluster) changeRole(n *api.Node, version api.Version, to *spec.NodeSpec) ([]spec.Object, error) {
	c.changingRole.Lock()
	defer c.changingRole.Unlock()
	if n.Spec.DesiredRole == api.NodeRoleManager {
		// The control API makes its own checks of a demotion, and only then fails
		// to find the manager in raft.
		server := controlapi.NewServer(c.store, emptyRaft, nil, nil, nil)
		request := &api.UpdateNodeRequest{NodeID: n.ID, NodeVersion: &version, Spec: toNodeSpec(to)}
		r, err := server.UpdateNode(context.Background(), request)
		if status.Code(err) != codes.NotFound {
			return result(err, func() api.StoreObject { return r.Node })
		}
	}
	err := c.store.Update(func(tx store.Tx) error {
		id := n.ID
		if n = store.GetNode(tx, id); n == nil {
			return status.Errorf(codes.NotFound, "node %s not found", id)
		}
		n.Meta.Version, n.Spec, n.Role = version, *toNodeSpec(to), toRole(to.Role)
		return store.UpdateNode(tx, n)
	})
	return result(err, func() api.StoreObject { return n })
}

func (c *cluster) remove(req *spec.Request) (err error) {
	ctx, id := context.Background(), string(req.Object)
	switch req.Kind {
	case spec.KindService:
		_, err = c.api.RemoveService(ctx, &api.RemoveServiceRequest{ServiceID: id})
	case spec.KindNetwork:
		_, err = c.api.RemoveNetwork(ctx, &api.RemoveNetworkRequest{NetworkID: id})
	case spec.KindNode:
		if _, err = c.api.RemoveNode(ctx, &api.RemoveNodeRequest{NodeID: id, Force: req.Force}); err == nil {
			c.dismiss(spec.NodeID(id)) // Its certificate is revoked.
		}
	case spec.KindSecret:
		_, err = c.api.RemoveSecret(ctx, &api.RemoveSecretRequest{SecretID: id})
	case spec.KindConfig:
		_, err = c.api.RemoveConfig(ctx, &api.RemoveConfigRequest{ConfigID: id})
	case spec.KindVolume:
		_, err = c.api.RemoveVolume(ctx, &api.RemoveVolumeRequest{VolumeID: id, Force: req.Force})
	default:
		err = unsupported(req.Op, req.Kind)
	}
	return err
}

// publish writes what SwarmKit's volume manager would, after asking a plugin.
func (c *cluster) publish(req *spec.Request) error {
	return c.store.Update(func(tx store.Tx) error {
		v := store.GetVolume(tx, string(req.Object))
		if v == nil {
			return status.Errorf(codes.NotFound, "volume %s not found", req.Object)
		}
		v.VolumeInfo, v.PublishStatus = toVolumeInfo(req.Info), each(req.Publications, toPublishStatus)
		return store.UpdateVolume(tx, v)
	})
}

// configure writes what UpdateCluster would, which needs a certificate authority.
func (c *cluster) configure(settings *spec.Settings) error {
	if settings == nil {
		return status.Error(codes.InvalidArgument, "configure needs settings")
	}
	return c.store.Update(func(tx store.Tx) error {
		changed := store.GetCluster(tx, clusterID)
		changed.Spec.Orchestration.TaskHistoryRetentionLimit = int64(settings.HistoryLimit)
		changed.Spec.TaskDefaults.LogDriver = toDriver(settings.LogDriver)
		return store.UpdateCluster(tx, changed)
	})
}

// touch writes the cluster object as it is.
func (c *cluster) touch() error {
	return c.store.Update(func(tx store.Tx) error { return store.UpdateCluster(tx, store.GetCluster(tx, clusterID)) })
}

// result translates the object of a response, which is nil after an error.
func result(err error, object func() api.StoreObject) ([]spec.Object, error) {
	return results(err, func() []api.StoreObject { return []api.StoreObject{object()} })
}

func results[O api.StoreObject](err error, objects func() []O) ([]spec.Object, error) {
	if err != nil {
		return nil, err
	}
	return each(objects(), func(o O) spec.Object { return fromObject(o) }), nil
}

func unsupported(op spec.Op, kind spec.Kind) error {
	return status.Errorf(codes.Unimplemented, "cannot %s a %q", op, kind)
}
