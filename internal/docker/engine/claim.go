package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// ownerLabel marks all that may be removed. On a swarm, it marks one that
	// is to be left.
	ownerLabel = "swarmspec.owned"
	// noteName is the config that holds an [original], so that the start after
	// a kill can put the swarm back.
	noteName    = "swarmspec-original"
	noteVersion = 1

	// A swarm makes this network on its engine, and leaves it behind.
	gatewayBridge = "docker_gwbridge"
	madeSwarm     = "swarm"
	madeBoth      = "swarm," + gatewayBridge
)

// original is what runs change of a swarm, as it was found.
type original struct {
	Version int                       `json:"version"`
	Nodes   map[string]swarm.NodeSpec `json:"nodes"`
	Ingress *network.Network          `json:"ingress,omitempty"`
	// made is madeSwarm or madeBoth if there was no swarm.
	made string
}

func owned(labels map[string]string) map[string]string {
	all := map[string]string{ownerLabel: "true"}
	maps.Copy(all, labels)
	return all
}

func disowned(labels map[string]string) map[string]string {
	labels = maps.Clone(labels)
	delete(labels, ownerLabel)
	return labels
}

// claim writes nothing to a swarm before it has seen that it holds nothing.
func (e *Engine) claim(ctx context.Context) error {
	if err := e.makeSwarmIfNone(ctx); err != nil {
		return err
	}
	if err := e.meetSwarm(ctx); err != nil {
		return err
	}
	all, err := e.inventory(ctx)
	if err != nil {
		return err
	}
	if foreign := all.foreign(); foreign != "" {
		return fmt.Errorf("the swarm at %s is in use, and was left alone: it has %s", e.host, foreign)
	}
	if all.note != nil {
		err = e.readNote(all.note)
	} else {
		err = e.writeNote(ctx, all)
	}
	if len(e.managers) > 1 {
		e.hello.Abilities = append(e.hello.Abilities, spec.LeaderChange)
	}
	return err
}

func (e *Engine) makeSwarmIfNone(ctx context.Context) error {
	info, err := e.Info(ctx, client.InfoOptions{})
	if err != nil {
		return err
	}
	networks, err := e.NetworkList(ctx, client.NetworkListOptions{})
	if err != nil {
		return err
	}
	for _, n := range networks.Items {
		if n.Scope != translate.SwarmScope {
			e.localNames = append(e.localNames, n.Name)
		}
	}
	if info.Info.Swarm.LocalNodeState != swarm.LocalNodeStateInactive || len(e.managers) > 1 {
		return nil
	}
	e.found.made = madeBoth
	if slices.Contains(e.localNames, gatewayBridge) {
		e.found.made = madeSwarm
	}
	return e.makeSwarm(ctx)
}

// uninterrupted is for a write that must be undone later. An engine goes on with
// a request whose client has hung up, and then nobody would know that it had.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), patience)
}

// makeSwarm makes one that no other machine can join.
func (e *Engine) makeSwarm(ctx context.Context) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	labelled := swarm.Spec{Annotations: swarm.Annotations{Labels: map[string]string{ownerLabel: e.found.made}}}
	_, err := e.SwarmInit(ctx, client.SwarmInitOptions{ListenAddr: "127.0.0.1:2377", AdvertiseAddr: "127.0.0.1", Spec: labelled})
	e.claimed = e.claimed || err == nil
	return err
}

func (e *Engine) readNote(note *swarm.Config) error {
	if err := json.Unmarshal(note.Spec.Data, &e.found); err != nil || e.found.Version != noteVersion {
		return fmt.Errorf("the swarm at %s has a config %s that this swarmspec cannot read", e.host, noteName)
	}
	e.claimed = true
	return nil
}

func (e *Engine) writeNote(ctx context.Context, all *inventory) error {
	e.found.Version, e.found.Nodes = noteVersion, map[string]swarm.NodeSpec{}
	for _, n := range all.nodes {
		e.found.Nodes[n.ID] = n.Spec
	}
	for _, n := range all.networks {
		if n.Ingress {
			e.found.Ingress = &n
		}
	}
	data, err := json.Marshal(e.found)
	if err != nil {
		return err
	}
	note := swarm.ConfigSpec{Annotations: swarm.Annotations{Name: noteName, Labels: owned(nil)}, Data: data}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	_, err = e.ConfigCreate(ctx, client.ConfigCreateOptions{Spec: note})
	e.claimed = e.claimed || err == nil
	return err
}

// reset empties the swarm.
func (e *Engine) reset(ctx context.Context, config *spec.ClusterConfig) error {
	if err := e.empty(ctx); err != nil {
		return err
	}
	var err error
	switch {
	case !e.wantsNewLeader:
	case e.found.made != "" && e.hello.Live.Nodes == 1:
		err = e.remakeSwarm(ctx)
	case len(e.managers) > 1:
		err = e.changeLeader(ctx)
	}
	e.wantsNewLeader = false
	err = cmp.Or(err, e.readClock(ctx))
	e.begin()
	e.slowStop = config.SlowStop
	return err
}

func (e *Engine) remakeSwarm(ctx context.Context) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if _, err := e.SwarmLeave(ctx, client.SwarmLeaveOptions{Force: true}); err != nil {
		return err
	}
	if err := e.makeSwarm(ctx); err != nil {
		return err
	}
	all, err := e.inventory(ctx)
	if err != nil {
		return err
	}
	if err := e.writeNote(ctx, all); err != nil {
		return err
	}
	return e.empty(ctx)
}

// empty removes the ingress network and all that has the label, the note aside,
// and gives the nodes their specs back.
func (e *Engine) empty(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := e.restoreNodes(ctx); err != nil {
		return err
	}
	var items []item
	err := await(ctx, func() (bool, error) {
		all, err := e.inventory(ctx)
		if err != nil {
			return false, err
		}
		if foreign := all.foreign(); foreign != "" {
			return false, run.Unreachable(fmt.Sprintf("somebody else has begun to use the swarm at %s: it has %s", e.host, foreign))
		}
		items = all.items()
		busy := len(all.services) > 0 || slices.ContainsFunc(all.tasks, all.reachable)
		for _, it := range items {
			if busy && it.kind != spec.KindService {
				continue // It may be in use, and goes in a later round.
			}
			if err := e.discard(ctx, it.kind, it.id); unreachable(err) {
				return false, err
			}
		}
		return len(items) == 0 && !busy, nil
	})
	if errors.Is(err, context.DeadlineExceeded) && len(items) > 0 {
		return run.Unreachable(fmt.Sprintf("the engine at %s did not let go of %s %q in %v; restarting it may help", e.host, items[0].kind, items[0].name, patience))
	}
	return err
}

func (e *Engine) restoreNodes(ctx context.Context) error {
	for id, wanted := range e.found.Nodes {
		if err := e.amendNode(ctx, e.anyManager(ctx), id, func(s *swarm.NodeSpec) { *s = wanted }); err != nil {
			return err
		}
	}
	return e.awaitManagers(ctx)
}

// release undoes claim.
func (e *Engine) release(ctx context.Context) error {
	if err := e.empty(ctx); err != nil {
		return err
	}
	if e.found.made != "" {
		return e.leaveSwarm(ctx)
	}
	if was := e.found.Ingress; was != nil {
		_, err := e.NetworkCreate(ctx, was.Name, client.NetworkCreateOptions{
			Driver: translate.Overlay, Ingress: true, IPAM: &was.IPAM, Internal: was.Internal, Options: was.Options, Labels: was.Labels,
		})
		if err != nil {
			return err
		}
	}
	all, err := e.inventory(ctx)
	if err != nil || all.note == nil {
		return err
	}
	return e.discard(ctx, spec.KindConfig, all.note.ID)
}

func (e *Engine) leaveSwarm(ctx context.Context) error {
	if _, err := e.SwarmLeave(ctx, client.SwarmLeaveOptions{Force: true}); err != nil {
		return err
	}
	if !strings.HasSuffix(e.found.made, gatewayBridge) {
		return nil
	}
	return insist(ctx, func() error {
		if err := e.discard(ctx, spec.KindNetwork, gatewayBridge); !cerrdefs.IsNotFound(err) {
			return err
		}
		return nil
	})
}
