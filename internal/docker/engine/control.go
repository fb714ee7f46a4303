package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/spec"
)

func unsendable(what string) error { return run.Unsendable("the Engine API cannot send " + what) }

// create returns the object as a read just after finds it, since the API gives
// only its ID.
func (e *Engine) create(ctx context.Context, req *spec.Request) (spec.Object, error) {
	var id string
	var err error
	switch {
	case req.Service != nil:
		id, err = e.createService(ctx, *req.Service)
	case req.Network != nil:
		id, err = e.createNetwork(ctx, *req.Network)
	case req.Secret != nil:
		secret := translate.WriteSecretSpec(*req.Secret)
		secret.Labels = owned(nil)
		var made client.SecretCreateResult
		made, err = e.SecretCreate(ctx, client.SecretCreateOptions{Spec: secret})
		id = made.ID
	case req.Config != nil:
		config := translate.WriteConfigSpec(*req.Config)
		config.Labels = owned(nil)
		var made client.ConfigCreateResult
		made, err = e.ConfigCreate(ctx, client.ConfigCreateOptions{Spec: config})
		id = made.ID
	default:
		err = unsendable("such a " + string(req.Kind))
	}
	if err != nil {
		return spec.Object{}, err
	}
	return e.readBack(ctx, req.Kind, id)
}

// readBack must not pass its own failure off as a refusal of the write.
func (e *Engine) readBack(ctx context.Context, kind spec.Kind, id string) (spec.Object, error) {
	o, err := e.get(ctx, kind, id)
	if err != nil && !unreachable(err) {
		err = run.Unsure(fmt.Sprintf("a %s that was just written could not be read: %v", kind, err))
	}
	return o, err
}

func (e *Engine) createService(ctx context.Context, s spec.ServiceSpec) (string, error) {
	d, err := e.writeServiceSpec(s)
	if err != nil {
		return "", err
	}
	made, err := e.ServiceCreate(ctx, client.ServiceCreateOptions{Spec: d})
	if err == nil {
		e.services[made.ID] = true
	}
	return made.ID, err
}

func (e *Engine) writeServiceSpec(s spec.ServiceSpec) (swarm.ServiceSpec, error) {
	d := e.docker.WriteServiceSpec(s).ServiceSpec
	d.Labels = owned(d.Labels)
	e.standIn(&d, &s)
	switch read := e.readServiceSpec(d); {
	case s.Name == "":
		return d, unsendable("a service without a name: the daemon makes one up")
	case len(s.LegacyNetworks) > 0:
		return d, unsendable("a legacy list of networks")
	case !read.Equal(&s):
		return d, unsendable("a spec with no mode, a monitor of 0, an unknown protocol, a requested address or a resource reference")
	}
	return d, nil
}

func (e *Engine) createNetwork(ctx context.Context, n spec.NetworkSpec) (string, error) {
	d, err := translate.WriteNetworkSpec(n)
	_, labelled := n.Labels[spec.LegacyIngressLabel]
	switch {
	case err != nil:
		return "", unsendable("a malformed subnet")
	case n.Driver != "":
		return "", unsendable("a network whose plugin the tester would have to play")
	case slices.Contains(e.localNames, n.Name) || e.lingers(ctx, n.Name):
		return "", unsendable("the name of a network that the engine has for itself")
	case n.Name == spec.LegacyIngressName && labelled && !n.Ingress && !e.hasIngress(ctx):
		return "", run.Unsendable("a daemon keeps for good an ingress network that has only the old label")
	}
	made, err := e.NetworkCreate(ctx, d.Name, client.NetworkCreateOptions{Driver: d.Driver, IPAM: d.IPAM, Ingress: d.Ingress, Labels: owned(d.Labels)})
	if err == nil {
		e.askedFor[spec.NetworkID(made.ID)] = n
	}
	return made.ID, err
}

func (e *Engine) hasIngress(ctx context.Context) bool {
	networks, _ := e.NetworkList(ctx, client.NetworkListOptions{}) // An error counts as none, which sends nothing.
	return slices.ContainsFunc(networks.Items, func(n network.Summary) bool { return n.Ingress && !e.removed[n.ID] })
}

// lingers says that a name or ID finds the engine's own copy of a removed
// network. The daemon would answer for that copy, and not ask the swarm.
func (e *Engine) lingers(ctx context.Context, nameOrID string) bool {
	if len(e.removed) == 0 {
		return false
	}
	found, err := e.NetworkInspect(ctx, nameOrID, client.NetworkInspectOptions{})
	return err == nil && e.removed[found.Network.ID]
}

func (e *Engine) get(ctx context.Context, kind spec.Kind, id string) (spec.Object, error) {
	switch kind {
	case spec.KindService:
		got, err := e.ServiceInspect(ctx, id, client.ServiceInspectOptions{})
		return e.readService(got.Service), err
	case spec.KindTask:
		got, err := e.TaskInspect(ctx, id, client.TaskInspectOptions{})
		return e.readTask(got.Task), err
	case spec.KindNode:
		got, err := e.NodeInspect(ctx, id, client.NodeInspectOptions{})
		if err == nil && got.Node.ID != id {
			err = unsendable("a node's name as if it were an ID")
		}
		return spec.Object{Node: e.docker.ReadNode(got.Node)}, err
	case spec.KindSecret:
		got, err := e.SecretInspect(ctx, id, client.SecretInspectOptions{})
		return spec.Object{Secret: e.docker.ReadSecret(got.Secret)}, err
	case spec.KindConfig:
		got, err := e.ConfigInspect(ctx, id, client.ConfigInspectOptions{})
		return e.readConfig(got.Config), err
	case spec.KindNetwork:
		return e.getNetwork(ctx, id)
	default:
		return spec.Object{}, unsendable("a " + string(kind))
	}
}

func (e *Engine) getNetwork(ctx context.Context, id string) (spec.Object, error) {
	got, err := e.NetworkInspect(ctx, id, client.NetworkInspectOptions{})
	if err == nil && e.removed[id] {
		err = unsendable("the ID of a removed network while a container is on it")
	}
	if !cerrdefs.IsNotFound(err) {
		return e.readNetwork(got.Network.Network), err
	}
	// From API 1.52, only a list shows a network that waits for its subnet.
	listed, listErr := e.NetworkList(ctx, client.NetworkListOptions{})
	for _, n := range listed.Items {
		if n.ID == id {
			return e.readNetwork(n.Network), nil
		}
	}
	return spec.Object{}, cmp.Or(listErr, err)
}

// list answers from the last settle's snapshot, once for each kind.
func (e *Engine) list(ctx context.Context, kind spec.Kind) ([]spec.Object, error) {
	if objects, kept := e.settled[kind]; kept {
		delete(e.settled, kind)
		return objects, nil
	}
	all, err := e.inventory(ctx)
	if err != nil {
		return nil, err
	}
	return e.objects(all)[kind], nil
}

func (e *Engine) update(ctx context.Context, req *spec.Request) (spec.Object, error) {
	version := swarm.Version{Index: uint64(req.Version)}
	switch {
	case req.Version == 0:
		return spec.Object{}, unsendable("an update without a version")
	case req.Service != nil:
		return e.updateService(ctx, req, version)
	case req.NodeSpec == nil:
		return spec.Object{}, unsendable("an update of a " + string(req.Kind))
	}
	id, d := string(req.Object), translate.WriteNodeSpec(*req.NodeSpec)
	was, known := e.found.Nodes[id]
	if !known || d.Role != was.Role {
		return spec.Object{}, run.Unsendable("only the labels and availability of the swarm's own nodes are changed")
	}
	d.Name = was.Name
	if _, err := e.NodeUpdate(ctx, id, client.NodeUpdateOptions{Version: version, Spec: d}); err != nil {
		return spec.Object{}, err
	}
	return e.readBack(ctx, spec.KindNode, id)
}

func (e *Engine) updateService(ctx context.Context, req *spec.Request, version swarm.Version) (spec.Object, error) {
	d, err := e.writeServiceSpec(*req.Service)
	if err != nil {
		return spec.Object{}, err
	}
	opts := client.ServiceUpdateOptions{Version: version, Spec: d}
	if req.Rollback {
		opts.Rollback = "previous"
	}
	if _, err := e.ServiceUpdate(ctx, string(req.Object), opts); err != nil {
		return spec.Object{}, err
	}
	o, err := e.readBack(ctx, spec.KindService, string(req.Object))
	if err == nil && !req.Rollback && o.Service.Update >= spec.RollbackStarted && o.Service.Previous == nil {
		err = run.Unseen("an update was rolled back before it could be read")
	}
	return o, err
}

func (e *Engine) remove(ctx context.Context, kind spec.Kind, id string) error {
	switch {
	case kind == spec.KindNode:
		return run.Unsendable("the swarm's own nodes are not removed")
	case kind == spec.KindNetwork && e.removed[id] && e.lingers(ctx, id):
		return unsendable("the ID of a removed network while a container is on it")
	case kind == spec.KindNetwork && e.strandsIngress(ctx, id):
		return run.Unsendable("a daemon keeps for good an ingress network that is removed from under a container")
	}
	err := e.discard(ctx, kind, id)
	if err == nil && kind == spec.KindNetwork {
		e.removed[id] = true
	}
	return err
}

// strandsIngress says that a network is the ingress one, that a container is on
// it, and that no service would keep it from being removed.
func (e *Engine) strandsIngress(ctx context.Context, id string) bool {
	all, err := e.inventory(ctx)
	if err != nil {
		return false // The removal will meet the same error.
	}
	publishes := func(s swarm.Service) bool {
		return s.Spec.EndpointSpec != nil &&
			slices.ContainsFunc(s.Spec.EndpointSpec.Ports, func(p swarm.PortConfig) bool { return p.PublishMode != swarm.PortConfigPublishModeHost })
	}
	onIt := func(t swarm.Task) bool {
		return all.reachable(t) && slices.ContainsFunc(t.NetworksAttachments, func(a swarm.NetworkAttachment) bool {
			return a.Network.ID == id && a.Network.Spec.Ingress
		})
	}
	return slices.ContainsFunc(all.tasks, onIt) && !slices.ContainsFunc(all.services, publishes)
}

func (e *Engine) discard(ctx context.Context, kind spec.Kind, id string) (err error) {
	switch kind {
	case spec.KindService:
		_, err = e.ServiceRemove(ctx, id, client.ServiceRemoveOptions{})
	case spec.KindNetwork:
		_, err = e.NetworkRemove(ctx, id, client.NetworkRemoveOptions{})
	case spec.KindSecret:
		_, err = e.SecretRemove(ctx, id, client.SecretRemoveOptions{})
	case spec.KindConfig:
		_, err = e.ConfigRemove(ctx, id, client.ConfigRemoveOptions{})
	default:
		err = unsendable("the removal of a " + string(kind))
	}
	return err
}
