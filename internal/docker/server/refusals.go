package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// The target alone decides what is refused, and the model says why. This file
// has Docker's words for the model's reasons, since scripts look for those words.

var errOutOfSequence = translate.WriteRefusal(spec.OutOfSequence, translate.OutOfSequence)

// reasons are those that Docker has words for, in the order in which it finds them.
func (c *call) reasons(req *spec.Request) []model.Refusal {
	all := slices.DeleteFunc(model.Refusals(c.sim.Hello, c.now.Cluster, req), func(r model.Refusal) bool {
		// Docker does not look at the spec that a rollback restores.
		return r.Kind == 0 || r.Rule == spec.RuleAPIRollbackChecked
	})
	slices.SortStableFunc(all, func(a, b model.Refusal) int { return cmp.Compare(a.Kind, b.Kind) })
	return all
}

// refusal words a refusal. Where the model knows no reason for it, the target's own words stand.
func (c *call) refusal(req *spec.Request, reply spec.Reply) error {
	reasons := c.reasons(req)
	explained := slices.ContainsFunc(reasons, func(r model.Refusal) bool { return r.Permits(reply.Code) })
	switch {
	case explained && (req.Kind != spec.KindNode || !c.now.Managers.Has(spec.NodeID(req.Object))):
		return c.worded(req, reasons)
	case reply.Code == spec.OutOfSequence:
		return errOutOfSequence
	case reply.Code == spec.NotFound:
		return translate.WriteRefusal(reply.Code, "%s %s not found", req.Kind, c.tr.WriteID(spec.Ref{Kind: req.Kind, ID: req.Object}))
	}
	return translate.WriteRefusal(reply.Code, "%s", cmp.Or(reply.Error, string(reply.Code)))
}

func (c *call) worded(req *spec.Request, reasons []model.Refusal) error {
	r := reasons[0]
	code, words := r.Code, fixedWords[r.Kind]
	switch {
	case r.Kind == model.BadConstraint:
		code = spec.Internal // Docker gives these no code.
	case r.Kind == model.UsedBy && req.Kind != spec.KindNetwork:
		words = c.usersOfFile(req, reasons)
	}
	return translate.WriteRefusal(code, "%s", cmp.Or(words, specWords(req, r), c.clusterWords(req, r)))
}

var fixedWords = map[model.RefusalKind]string{
	model.JobWithUpdate:    "Jobs may not have an update config",
	model.DNSRRWithIngress: "EndpointSpec: port published with ingress mode can't be used with dnsrr mode",
	model.SamePort:         "EndpointSpec: duplicate published ports provided",
	model.NoIngress:        "service needs ingress network, but no ingress network is present",
	model.ModeChanged:      "service mode change is not allowed",
	model.Renamed:          "renaming services is not supported",
	model.StillPublished:   "volume is still in use",
	model.Stale:            translate.OutOfSequence,
}

// specWords are for what is wrong with a spec, whatever the cluster holds.
func specWords(req *spec.Request, r model.Refusal) string {
	const longestName = 63
	switch kind, empty := r.Kind, r.Subject == ""; {
	case kind == model.BadName && empty:
		return "meta: name must be provided"
	case kind == model.BadName && len(r.Subject) > longestName:
		return "name must be 63 characters or fewer"
	case kind == model.BadName:
		return "name must be valid as a DNS name component"
	case kind == model.BadFileName && empty:
		return "name must be provided"
	case kind == model.BadFileName:
		return "invalid name, only 64 [a-zA-Z0-9-_.] characters allowed, and the start and end character must be [a-zA-Z0-9]"
	case kind == model.BadPayload && req.Secret != nil:
		return fmt.Sprintf("secret data must be larger than 0 and less than %d bytes", spec.SecretSizeLimit)
	case kind == model.BadPayload:
		return fmt.Sprintf("config data must be larger than 0 and less than %d bytes", spec.ConfigSizeLimit)
	case kind == model.SmallReservation:
		return translate.ResourceProblem(req.Service.Task.Reservations)
	case kind == model.NegativeRestart && req.Service.Task.Restart.Window < 0:
		return "TaskSpec: restart-window cannot be negative"
	case kind == model.NegativeRestart:
		return "TaskSpec: restart-delay cannot be negative"
	case kind == model.BadConstraint:
		return constraintWords(r.Subject)
	case kind == model.SameFile:
		return fmt.Sprintf("references have a conflicting target: '%s'", r.Subject)
	case kind == model.BadImage && empty:
		return "ContainerSpec: image reference must be provided"
	case kind == model.BadImage:
		return fmt.Sprintf("ContainerSpec: %q is not a valid repository/tag", r.Subject)
	case kind == model.BadUpdate:
		return updateWords(req.Service.Update)
	}
	return ""
}

// constraintWords blames the value if the key would do with another.
func constraintWords(constraint string) string {
	key, value, found := strings.Cut(strings.Replace(constraint, "!=", "==", 1), "==")
	if !found {
		return "constraint expected one operator from ==, !="
	}
	probe := &spec.ServiceSpec{Task: spec.TaskSpec{Placement: &spec.Placement{Constraints: []string{key + "==a"}}}}
	req := &spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: probe}
	reasons := model.Refusals(spec.Hello{}, model.Cluster{}, req)
	if slices.ContainsFunc(reasons, func(r model.Refusal) bool { return r.Kind == model.BadConstraint }) {
		return fmt.Sprintf("key '%s' is invalid", strings.TrimSpace(key))
	}
	return fmt.Sprintf("value '%s' is invalid", strings.TrimSpace(value))
}

func updateWords(u *spec.UpdateConfig) string {
	switch {
	case u.Delay < 0:
		return "TaskSpec: update-delay cannot be negative"
	case u.Monitor != nil && *u.Monitor < 0:
		return "TaskSpec: update-monitor cannot be negative"
	}
	return "TaskSpec: update-maxfailureratio cannot be less than 0 or bigger than 1"
}

// clusterWords are for what stands against a request in the cluster.
func (c *call) clusterWords(req *spec.Request, r model.Refusal) string {
	other, _ := c.now.Get(r.With)
	id, otherID := c.tr.WriteID(spec.Ref{Kind: req.Kind, ID: req.Object}), c.tr.WriteID(r.With)
	switch r.Kind {
	case model.JoinsIngress:
		return fmt.Sprintf("Service cannot be explicitly attached to the ingress network %q", other.Name())
	case model.PortTaken:
		return fmt.Sprintf("port '%d' is already in use by service '%s' (%s) as %s",
			r.Port.Published, other.Name(), otherID, howPublished(other.Service, r.Port))
	case model.SecondIngress:
		return fmt.Sprintf("ingress network (%s) is already present", otherID)
	case model.Missing:
		return fmt.Sprintf("%s not found: %s", r.With.Kind, r.Subject)
	case model.NameTaken:
		return nameTakenWords(other)
	case model.NoPrevious:
		return fmt.Sprintf("service %s does not have a previous spec", id)
	case model.NeededByService:
		return fmt.Sprintf("ingress network cannot be removed because service %s depends on it", otherID)
	case model.UsedBy:
		return fmt.Sprintf("network %s is in use by %s %s", id, r.With.Kind, otherID)
	case model.NodeIsUp:
		return fmt.Sprintf("node %s is not down and can't be removed", id)
	default:
		return r.Reason
	}
}

func howPublished(s *spec.Service, wanted spec.Port) string {
	for _, p := range cmp.Or(s.Spec.Endpoint, &spec.EndpointSpec{}).Ports {
		if p.Published == wanted.Published && p.Protocol == wanted.Protocol && p.Mode == spec.PublishHost {
			return "a host-published port"
		}
	}
	return "an ingress port"
}

func nameTakenWords(o spec.Object) string {
	switch {
	case o.Service != nil:
		return fmt.Sprintf("name conflicts with an existing object: service %s already exists", o.Name())
	case o.Secret != nil, o.Config != nil:
		return fmt.Sprintf("%s %s already exists", o.Ref().Kind, o.Name())
	}
	return "name conflicts with an existing object"
}

func (c *call) usersOfFile(req *spec.Request, reasons []model.Refusal) string {
	var users []string
	for _, r := range reasons {
		user, _ := c.now.Get(r.With)
		users = append(users, user.Name())
	}
	slices.Sort(users)
	noun := "service"
	if len(users) > 1 {
		noun = "services"
	}
	file, _ := c.now.Get(spec.Ref{Kind: req.Kind, ID: req.Object})
	return fmt.Sprintf("%s '%s' is in use by the following %s: %s", req.Kind, file.Name(), noun, strings.Join(users, ", "))
}
