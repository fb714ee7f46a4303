package narrate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// fact is one thing worth saying of an object. An empty value is not said.
type fact struct{ label, value string }

// facts gives the same labels, in the same order, for all objects of a kind.
func (n *Narrator) facts(o spec.Object) []fact {
	switch {
	case o.Service != nil:
		return n.serviceFacts(o.Service)
	case o.Task != nil:
		t := o.Task
		return []fact{
			{"desired", t.Desired.String()}, {"state", t.State.String()}, {"node", word(string(t.Node))},
			{"image", word(orZero(t.Spec).Image)}, {"addresses", n.attachments(t.Attachments)},
			{"ports", ports(orZero(t.Endpoint).Ports)},
		}
	case o.Network != nil:
		return []fact{
			{"subnets", list(o.Network.Subnets, subnet)},
			{"vxlans", list(o.Network.VXLANs, func(id uint32) string { return fmt.Sprint(id) })},
		}
	case o.Node != nil:
		return []fact{
			{"state", o.Node.State.String()}, {"availability", o.Node.Spec.Availability.String()},
			{"addresses", n.attachments(o.Node.Attachments)},
		}
	case o.Secret != nil:
		return []fact{{"driver", word(o.Secret.Spec.Driver)}}
	case o.Volume != nil:
		return []fact{{"publications", list(o.Volume.Publications, func(p spec.Publication) string {
			return word(string(p.Node)) + "=" + p.State.String()
		})}}
	}
	return nil
}

func (n *Narrator) serviceFacts(s *spec.Service) []fact {
	wanted, task := orZero(s.Spec.Endpoint), s.Spec.Task
	networks := task.Networks
	if len(networks) == 0 {
		networks = s.Spec.LegacyNetworks
	}
	return []fact{
		{"replicas", replicas(s)},
		{"image", word(task.Image)},
		{"force", unlessZero(task.ForceUpdate)},
		{"networks", list(networks, func(r spec.NetworkRef) string { return n.network(r.Network) })},
		{"endpoint-mode", unlessZero(wanted.Mode)},
		{"publish", ports(wanted.Ports)},
		{"secrets", list(task.Secrets, func(r spec.SecretRef) string { return word(r.Name) })},
		{"configs", list(task.Configs, func(r spec.ConfigRef) string { return word(r.Name) })},
		{"ports", ports(orZero(s.Endpoint).Ports)},
		{"vips", n.vips(s)},
		{"update", unlessZero(s.Update)},
	}
}

func replicas(s *spec.Service) string {
	if s.Spec.Mode == spec.Global {
		return "global"
	}
	return strconv.FormatUint(s.Spec.Replicas, 10)
}

func (n *Narrator) network(id spec.NetworkID) string {
	return n.name(spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(id)})
}

func (n *Narrator) vips(s *spec.Service) string {
	return list(orZero(s.Endpoint).VIPs, func(v spec.VIP) string { return n.network(v.Network) + "=" + v.Address.String() })
}

func (n *Narrator) attachments(all []spec.Attachment) string {
	return list(all, func(a spec.Attachment) string {
		if !a.Address.IsValid() {
			return n.network(a.Network) + "=?"
		}
		return n.network(a.Network) + "=" + a.Address.String()
	})
}

func subnet(s spec.Subnet) string {
	text := s.Prefix.String()
	if s.Range.IsValid() {
		text += " range " + s.Range.String()
	}
	if s.Gateway.IsValid() {
		text += " gateway " + s.Gateway.String()
	}
	return text
}

// ports are written as in `docker service ls`, with a star for no number.
func ports(all []spec.Port) string {
	return list(all, func(p spec.Port) string {
		text := fmt.Sprintf("%s->%d/%s", cmp.Or(unlessZero(p.Published), "*"), p.Target, p.Protocol)
		if p.Mode == spec.PublishHost {
			text = "host:" + text
		}
		return text
	})
}

func list[T any](items []T, show func(T) string) string {
	const most = 12
	var words []string
	for _, item := range items[:min(len(items), most)] {
		words = append(words, show(item))
	}
	if len(items) > most {
		words = append(words, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(words, ", ")
}

// word quotes a name that could be taken for anything but a name.
func word(name string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' }
	if strings.ContainsFunc(name, odd) || len(name) > 80 {
		return fmt.Sprintf("%.80q", name)
	}
	return name
}

func unlessZero[T comparable](v T) string {
	var zero T
	if v == zero {
		return ""
	}
	return fmt.Sprint(v)
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		return *p
	}
	return v
}

// changed says what differs between two lists of facts about one object.
func changed(before, after []fact) string {
	var parts []string
	for i, f := range after {
		was := ""
		if i < len(before) {
			was = before[i].value
		}
		switch was {
		case f.value:
		case "":
			parts = append(parts, f.label+" "+f.value)
		default:
			parts = append(parts, fmt.Sprintf("%s %s (was %s)", f.label, cmp.Or(f.value, "none"), was))
		}
	}
	return strings.Join(parts, "; ")
}
