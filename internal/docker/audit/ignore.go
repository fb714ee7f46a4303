package audit

import (
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// ignore finds the services and nodes with these names or IDs. A name that is
// not there is only noted, since cron must go on when a service is removed.
func (c *cluster) ignore(names []string) (notes []string) {
	for _, name := range names {
		found := false
		for _, o := range c.objects {
			if ref := o.Ref(); (o.Service != nil || o.Node != nil) && (string(ref.ID) == name || c.Name(ref) == name) {
				c.ignored[ref.ID], found = true, true
			}
		}
		if found {
			notes = append(notes, name+" is left out, as --ignore asks")
		} else {
			notes = append(notes, fmt.Sprintf("--ignore %q names no service or node", name))
		}
	}
	return notes
}

// ignores says that something is about ignored services and nodes alone. What an
// ignored service shares with another, such as an address, harms the other too.
func (c *cluster) ignores(objects ...Object) bool {
	var ignored, other bool
	for _, o := range objects {
		t, service := c.taskAt(o.Ref), spec.ID(c.serviceAt(o.Ref))
		switch {
		case c.ignored[o.ID], c.ignored[service], t != nil && c.ignored[spec.ID(t.Node)]:
			ignored = ignored || o.Kind != spec.KindNode || o == objects[0]
		case service != "":
			other = true
		}
	}
	return ignored && !other
}

func (c *cluster) leaveOutIgnored(r *Report) {
	r.Problems = slices.DeleteFunc(r.Problems, func(p Problem) bool { return c.ignores(p.Object) })
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return c.ignores(f.Objects...) })
	r.Waits = slices.DeleteFunc(r.Waits, func(w Wait) bool { return c.ignores(w.Objects...) })
	r.Rollbacks = slices.DeleteFunc(r.Rollbacks, func(b Rollback) bool { return c.ignores(b.Service) })
	r.Services = slices.DeleteFunc(r.Services, func(s Service) bool { return c.ignores(s.Object) })
	r.Nodes = slices.DeleteFunc(r.Nodes, func(n Node) bool { return c.ignores(n.Object) })
}
