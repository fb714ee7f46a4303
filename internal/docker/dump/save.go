package dump

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/moby/moby/api/types/swarm"
)

// savedVersion is that of the format which Save writes.
const savedVersion = 1

// saved is the first element of a saved state.
type saved struct {
	Version int `json:"swarmspec_state"`
	Facts
}

// errMixed is needed since a saved state has numbers in place of environments and
// commands. Beside Docker's own output, its services would not match their tasks.
var errMixed = errors.New("a state from --save cannot be mixed with other files or objects: name it alone, or move it away")

func (c *collector) addSaved(s saved) error {
	if s.Version != savedVersion {
		return fmt.Errorf("this state is in format %d, and this swarmspec reads format %d; use a later one", s.Version, savedVersion)
	}
	if c.count > 1 {
		return errMixed
	}
	c.Facts = s.Facts
	return nil
}

// Save writes the dump for a bug report: one JSON array, of the facts and then
// the objects in Docker's forms, one a line. It copies the fields that an audit
// needs and no other, so a field that Docker adds cannot give anything away.
func (d *Dump) Save(w io.Writer) error {
	out := bufio.NewWriter(w)
	var err error
	separator := "["
	write := func(object any) {
		line, failed := json.Marshal(object)
		if failed != nil {
			err = failed
		}
		fmt.Fprintf(out, "%s\n%s", separator, line)
		separator = ","
	}
	facts := d.Facts
	facts.Redacted = true
	write(saved{savedVersion, facts})

	r := newRedactor(d)
	for _, n := range d.Nodes {
		write(r.node(n))
	}
	for _, n := range d.Networks {
		write(redactNetwork(n))
	}
	for _, s := range d.Secrets {
		write(swarm.Secret{ID: s.ID, Meta: s.Meta, Spec: swarm.SecretSpec{Annotations: bare(s.Spec.Annotations)}})
	}
	for _, c := range d.Configs {
		// Only the field for its data tells a config from a secret.
		write(map[string]any{"ID": c.ID, "Version": c.Version, "Spec": map[string]string{"Name": c.Spec.Name, "Data": ""}})
	}
	for _, v := range d.Volumes {
		write(redactVolume(v))
	}
	for _, s := range d.Services {
		write(r.service(s))
	}
	for _, t := range d.Tasks {
		write(r.task(t))
	}
	fmt.Fprint(out, "\n]\n")
	if err != nil {
		return err
	}
	return out.Flush()
}
