// Package dryrun starts a simulated swarm as a copy of a real one, and says what
// the user's commands change in it.
package dryrun

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/audit"
	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Copy sets a simulator's options to start from a dump, and says in what the
// copy falls short.
func Copy(d *dump.Dump, opts *simulator.Options) (notes []string, err error) {
	for _, kind := range []spec.Kind{spec.KindNode, spec.KindNetwork, spec.KindService, spec.KindTask} {
		if !slices.Contains(d.Kinds, kind) {
			return nil, fmt.Errorf("%s: a copy needs the %ss too; save them with `%s`", d.Source, kind, dump.Command(kind))
		}
	}
	copied := *d
	copied.Services = withoutDefaults(d.Services, d.Tasks)

	opts.Translator = &translate.Translator{LongIDs: true}
	opts.Objects = copied.Objects(opts.Translator)
	addEndpoints(opts.Objects)
	opts.LocalNetworks, opts.Images = localNetworks(d), images(d.Services)
	if config := d.Config(); config != nil {
		opts.Settings = scenario.Args{
			scenario.Pool.Is(config.Pool), scenario.SubnetBits.Is(scenario.Count(config.SubnetBits)),
			scenario.HistoryLimit.Is(scenario.Count(config.HistoryLimit)),
		}
	}
	return shortfalls(d), nil
}

// addEndpoints gives each task its service's endpoint. The API hides a task's
// own, and without one it would seem out of date.
func addEndpoints(objects []spec.Object) {
	endpoints := map[spec.ServiceID]*spec.Endpoint{}
	for _, o := range objects {
		if s := o.Service; s != nil {
			endpoint := *cmp.Or(s.Endpoint, &spec.Endpoint{})
			endpoint.Spec = s.Spec.Endpoint
			endpoints[s.ID] = &endpoint
		} else if o.Task != nil {
			o.Task.Endpoint = endpoints[o.Task.Service]
		}
	}
}

func shortfalls(d *dump.Dump) []string {
	notes := slices.Clone(d.Notes)
	gaps := d.Gaps()
	for _, kind := range slices.Sorted(maps.Keys(gaps)) {
		notes = append(notes, fmt.Sprintf("the copy may lack %ss, since %s", kind, gaps[kind]))
	}
	health := audit.Run(d)
	for _, p := range health.Problems {
		if p.Kind == audit.ServiceShort && p.Level == audit.Fail {
			notes = append(notes, "in the copy every task that finds a place starts, but in the swarm "+p.Sentence())
		}
	}
	for _, leak := range health.Leaks {
		notes = append(notes, fmt.Sprintf("network %s has more room in the copy, since the swarm has leaked %s", leak.Network.Name, leak.Sentence()))
	}
	if d.Redacted {
		notes = append(notes, "a state from --save has no environment, commands or stack labels, so a deploy will not recognise its services; changes to nodes and replicas work")
	}
	if !d.Standalone && slices.ContainsFunc(d.Networks, func(n network.Inspect) bool { return n.Attachable }) {
		notes = append(notes, "the input does not show containers outside services, so attachable networks may have less room than the copy's")
	}
	return notes
}

// withoutDefaults undoes what "docker service inspect" fills in, since a deploy
// of the same stack would take it for a change. Tasks have the spec as stored.
func withoutDefaults(services []translate.Service, tasks []swarm.Task) []translate.Service {
	newest := map[string]*swarm.Task{}
	for i, t := range tasks {
		if other := newest[t.ServiceID]; other == nil || t.CreatedAt.After(other.CreatedAt) {
			newest[t.ServiceID] = &tasks[i]
		}
	}
	services = slices.Clone(services)
	for i, s := range services {
		t := newest[s.ID]
		if t == nil {
			continue
		}
		// A change of placement alone leaves the tasks as they were.
		stored, shown := t.Spec, s.Spec.TaskTemplate
		if stored.Runtime = shown.Runtime; !reflect.DeepEqual(translate.TaskWithDefaults(stored).Placement, shown.Placement) {
			stored.Placement = shown.Placement
		}
		if reflect.DeepEqual(translate.TaskWithDefaults(stored), shown) {
			services[i].Spec.TaskTemplate = stored
		}
	}
	return services
}

// localNetworks are those that services may join and nodes manage. No list has
// the swarm's own "host" and "bridge", but a task on one shows it.
func localNetworks(d *dump.Dump) []network.Network {
	found := map[string]network.Network{}
	for i := range d.Tasks {
		for _, on := range d.Tasks[i].NetworksAttachments {
			if n := on.Network; n.DriverState.Name != translate.Overlay && n.DriverState.Name != "" {
				found[n.ID] = network.Network{ID: n.ID, Name: n.Spec.Name, Driver: n.DriverState.Name, Scope: translate.SwarmScope}
			}
		}
	}
	for _, n := range d.Networks {
		if n.Scope == translate.SwarmScope && !translate.IsOverlay(n.Network) {
			found[n.ID] = n.Network
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b network.Network) int { return strings.Compare(a.Name, b.Name) })
}

// images has what a registry last said of each tag. Docker's client pins an
// image to its digest, so without it every service would seem to change.
func images(services []translate.Service) map[string]simulator.Image {
	known := map[string]simulator.Image{}
	byAge := func(a, b translate.Service) int { return a.UpdatedAt.Compare(b.UpdatedAt) }
	for _, s := range slices.SortedFunc(slices.Values(services), byAge) {
		task := s.Spec.TaskTemplate
		image := cmp.Or(task.ContainerSpec, &swarm.ContainerSpec{}).Image
		tag, digest, pinned := strings.Cut(image, "@")
		if named, err := reference.ParseNormalizedNamed(tag); err == nil && pinned {
			said := simulator.Image{Digest: digest, Platforms: cmp.Or(task.Placement, &swarm.Placement{}).Platforms}
			known[reference.TagNameOnly(named).String()] = said
		}
	}
	return known
}
