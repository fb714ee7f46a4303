package run

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Payloads are reduced to size and digest before they enter a history. What a
// system hands out may be shared, so whatever holds one is copied first.

func digest(p spec.Payload) spec.Payload {
	if len(p.Bytes) == 0 {
		return spec.Payload{}
	}
	sum := sha256.Sum256(p.Bytes)
	return spec.Payload{Size: len(p.Bytes), Digest: hex.EncodeToString(sum[:8])}
}

// digestIn returns a copy of the holder, if there is one, with its payload reduced.
func digestIn[T any](holder *T, payload func(*T) *spec.Payload) *T {
	if holder == nil {
		return nil
	}
	clone := *holder
	*payload(&clone) = digest(*payload(&clone))
	return &clone
}

func digestRequest(req spec.Request) *spec.Request {
	req.Secret = digestIn(req.Secret, func(s *spec.SecretSpec) *spec.Payload { return &s.Data })
	req.Config = digestIn(req.Config, func(c *spec.ConfigSpec) *spec.Payload { return &c.Data })
	req.Answer = digestIn(req.Answer, func(a *spec.DriverAnswer) *spec.Payload { return &a.Value })
	return &req
}

// digestAll reduces the secrets and configs that fields finds in a list.
func digestAll[E any](list []E, fields func(*E) (**spec.Secret, **spec.Config)) (result []E, copied bool) {
	for i := range list {
		if secret, config := fields(&list[i]); *secret == nil && *config == nil {
			continue
		}
		if !copied {
			list, copied = slices.Clone(list), true
		}
		secret, config := fields(&list[i])
		*secret = digestIn(*secret, func(s *spec.Secret) *spec.Payload { return &s.Spec.Data })
		*config = digestIn(*config, func(c *spec.Config) *spec.Payload { return &c.Spec.Data })
	}
	return list, copied
}

func digestObjects(objects []spec.Object) []spec.Object {
	objects, _ = digestAll(objects, func(o *spec.Object) (**spec.Secret, **spec.Config) { return &o.Secret, &o.Config })
	return objects
}

func digestNotice(n spec.Notice) spec.Notice {
	if n.Commit != nil {
		changes, copied := digestAll(n.Commit.Changes, func(c *spec.Change) (**spec.Secret, **spec.Config) { return &c.Secret, &c.Config })
		if copied {
			n.Commit = new(*n.Commit)
			n.Commit.Changes = changes
		}
		return n
	}
	assignments, copied := digestAll(n.Message.Assignments, func(a *spec.Assignment) (**spec.Secret, **spec.Config) { return &a.Secret, &a.Config })
	if copied {
		n.Message = new(*n.Message)
		n.Message.Assignments = assignments
	}
	return n
}
