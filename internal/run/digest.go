package run

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// digester reduces payloads to size and digest before they enter a history.
// What a system hands out may be shared, so whatever holds one is copied first.
type digester struct {
	// large has the latest large payloads. Each is sent to many nodes, and
	// comparing is much faster than hashing.
	large []digested
}

type digested struct {
	bytes   []byte
	reduced spec.Payload
}

func (d *digester) payload(p spec.Payload) spec.Payload {
	const large, kept = 4 << 10, 8
	if len(p.Bytes) == 0 {
		return spec.Payload{}
	}
	for _, known := range d.large {
		if bytes.Equal(known.bytes, p.Bytes) {
			return known.reduced
		}
	}
	sum := sha256.Sum256(p.Bytes)
	reduced := spec.Payload{Size: len(p.Bytes), Digest: hex.EncodeToString(sum[:8])}
	if len(p.Bytes) >= large {
		d.large = append(d.large[max(0, len(d.large)-kept+1):], digested{bytes.Clone(p.Bytes), reduced})
	}
	return reduced
}

// secret keeps the ID at the end of a value that a driver made for one task.
// Drivers give only values that the tester made up, so that gives nothing away.
func (d *digester) secret(s *spec.Secret) *spec.Secret {
	if s == nil {
		return nil
	}
	clone, value, task := *s, s.Spec.Data.Bytes, []byte(nil)
	if s.Spec.Driver != "" {
		value, task, _ = bytes.Cut(value, []byte(spec.ForTask))
	}
	clone.Spec.Data = d.payload(spec.Payload{Bytes: value})
	clone.Spec.Data.For = spec.TaskID(task)
	return &clone
}

// digestIn returns a copy of the holder, if there is one, with its payload reduced.
func digestIn[T any](d *digester, holder *T, payload func(*T) *spec.Payload) *T {
	if holder == nil {
		return nil
	}
	clone := *holder
	*payload(&clone) = d.payload(*payload(&clone))
	return &clone
}

func (d *digester) request(req spec.Request) *spec.Request {
	req.Secret = digestIn(d, req.Secret, func(s *spec.SecretSpec) *spec.Payload { return &s.Data })
	req.Config = digestIn(d, req.Config, func(c *spec.ConfigSpec) *spec.Payload { return &c.Data })
	req.Objects = d.objects(req.Objects)
	req.Answer = digestIn(d, req.Answer, func(a *spec.DriverAnswer) *spec.Payload { return &a.Value })
	return &req
}

// digestAll reduces the secrets and configs that fields finds in a list.
func digestAll[E any](d *digester, list []E, fields func(*E) (**spec.Secret, **spec.Config)) (result []E, copied bool) {
	for i := range list {
		if secret, config := fields(&list[i]); *secret == nil && *config == nil {
			continue
		}
		if !copied {
			list, copied = slices.Clone(list), true
		}
		secret, config := fields(&list[i])
		*secret = d.secret(*secret)
		*config = digestIn(d, *config, func(c *spec.Config) *spec.Payload { return &c.Spec.Data })
	}
	return list, copied
}

func (d *digester) objects(objects []spec.Object) []spec.Object {
	objects, _ = digestAll(d, objects, func(o *spec.Object) (**spec.Secret, **spec.Config) { return &o.Secret, &o.Config })
	return objects
}

func (d *digester) notice(n spec.Notice) spec.Notice {
	if n.Log != nil {
		return n
	}
	if n.Commit != nil {
		changes, copied := digestAll(d, n.Commit.Changes, func(c *spec.Change) (**spec.Secret, **spec.Config) { return &c.Secret, &c.Config })
		if copied {
			n.Commit = new(*n.Commit)
			n.Commit.Changes = changes
		}
		return n
	}
	assignments, copied := digestAll(d, n.Message.Assignments, func(a *spec.Assignment) (**spec.Secret, **spec.Config) { return &a.Secret, &a.Config })
	if copied {
		n.Message = new(*n.Message)
		n.Message.Assignments = assignments
	}
	return n
}
