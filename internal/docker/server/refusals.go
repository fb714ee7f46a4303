package server

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

var errOutOfSequence = translate.WriteRefusal(spec.OutOfSequence, translate.OutOfSequence)

// refusal words a target's refusal as Docker does, since scripts look for those
// words. The target alone decides what is refused. Where no cause is found here,
// its own words stand.
func (c *call) refusal(req *spec.Request, reply spec.Reply) error {
	old, _ := c.now.Get(spec.Ref{Kind: req.Kind, ID: req.Object})
	var words string
	switch {
	case reply.Code == spec.OutOfSequence:
		return errOutOfSequence
	case reply.Code == spec.NotFound:
		words = fmt.Sprintf("%s %s not found", req.Kind, c.tr.WriteID(spec.Ref{Kind: req.Kind, ID: req.Object}))
	case reply.Code == spec.Unavailable || reply.Code == spec.Internal:
	case req.Op == spec.OpRemove:
		words = c.whyInUse(old)
	case reply.Code == spec.AlreadyExists:
		words = c.whyTaken(req)
	case req.Service != nil:
		words = c.whyNoService(req, old.Service, reply.Code)
	case reply.Code != spec.InvalidArgument:
	case req.Network != nil:
		words = whyNoDNSName(req.Network.Name)
	case req.Secret != nil:
		words = whyNoFile(req.Kind, req.Secret.Name, req.Secret.Data, spec.SecretSizeLimit)
	case req.Config != nil:
		words = whyNoFile(req.Kind, req.Config.Name, req.Config.Data, spec.ConfigSizeLimit)
	}
	if req.Service != nil && words != "" && words == whyNoConstraint(&req.Service.Task) {
		// Docker gives these no code.
		reply.Code = spec.Internal
	}
	return translate.WriteRefusal(reply.Code, "%s", cmp.Or(words, reply.Error, string(reply.Code)))
}

func (c *call) whyTaken(req *spec.Request) string {
	switch {
	case req.Service != nil:
		return fmt.Sprintf("name conflicts with an existing object: service %s already exists", req.Service.Name)
	case req.Secret != nil:
		return fmt.Sprintf("secret %s already exists", req.Secret.Name)
	case req.Config != nil:
		return fmt.Sprintf("config %s already exists", req.Config.Name)
	case req.Network != nil && req.Network.Ingress && c.now.Ingress() != nil:
		return fmt.Sprintf("ingress network (%s) is already present", c.id(spec.Object{Network: c.now.Ingress()}))
	}
	return "name conflicts with an existing object"
}

func (c *call) whyInUse(o spec.Object) string {
	var users []string
	for s := range c.now.Services() {
		id := c.id(spec.Object{Service: s})
		switch {
		case o.Network != nil && o.Network.Spec.Ingress && hasIngressPort(&s.Spec):
			return fmt.Sprintf("ingress network cannot be removed because service %s depends on it", id)
		case !uses(&s.Spec, o.Ref()):
		case o.Network != nil:
			return fmt.Sprintf("network %s is in use by service %s", c.id(o), id)
		default:
			users = append(users, s.Spec.Name)
		}
	}
	slices.Sort(users)
	switch {
	case len(users) == 1:
		return fmt.Sprintf("%s '%s' is in use by the following service: %s", o.Ref().Kind, o.Name(), users[0])
	case len(users) > 1:
		return fmt.Sprintf("%s '%s' is in use by the following services: %s", o.Ref().Kind, o.Name(), strings.Join(users, ", "))
	case o.Node != nil && !c.now.Managers.Has(o.Node.ID):
		return fmt.Sprintf("node %s is not down and can't be removed", o.Node.ID)
	case o.Volume != nil:
		return "volume is still in use"
	case o.Network != nil:
		for _, task := range c.now.List(spec.KindTask) {
			on := func(a spec.Attachment) bool { return a.Network == o.Network.ID }
			if task.Task.State <= spec.TaskRunning && slices.ContainsFunc(task.Task.Attachments, on) {
				return fmt.Sprintf("network %s is in use by task %s", c.id(o), c.id(task))
			}
		}
	}
	return ""
}

func uses(s *spec.ServiceSpec, ref spec.Ref) bool {
	switch ref.Kind {
	case spec.KindNetwork:
		networks := slices.Concat(s.Task.Networks, s.LegacyNetworks)
		return slices.ContainsFunc(networks, func(r spec.NetworkRef) bool { return spec.ID(r.Network) == ref.ID })
	case spec.KindSecret:
		return slices.ContainsFunc(s.Task.Secrets, func(r spec.SecretRef) bool { return spec.ID(r.Secret) == ref.ID })
	case spec.KindConfig:
		return slices.ContainsFunc(s.Task.Configs, func(r spec.ConfigRef) bool { return spec.ID(r.Config) == ref.ID })
	}
	return false
}

var (
	dnsName  = regexp.MustCompile(`^[a-zA-Z0-9]([-\w]*[a-zA-Z0-9])?$`)
	fileName = regexp.MustCompile(`^[a-zA-Z0-9]([-.\w]{0,62}[a-zA-Z0-9])?$`)
)

func whyNoDNSName(name string) string {
	switch {
	case name == "":
		return "meta: name must be provided"
	case !dnsName.MatchString(name):
		return "name must be valid as a DNS name component"
	case len(name) > 63:
		return "name must be 63 characters or fewer"
	}
	return ""
}

func whyNoFile(kind spec.Kind, name string, data spec.Payload, limit int) string {
	switch {
	case name == "":
		return "name must be provided"
	case !fileName.MatchString(name):
		return "invalid name, only 64 [a-zA-Z0-9-_.] characters allowed, and the start and end character must be [a-zA-Z0-9]"
	case len(data.Bytes) == 0 || len(data.Bytes) >= limit:
		return fmt.Sprintf("%s data must be larger than 0 and less than %d bytes", kind, limit)
	}
	return ""
}
