package wire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// The words that the protocol knows, beside those that spec lists.
var (
	Codes = []spec.Code{
		spec.InvalidArgument, spec.NotFound, spec.AlreadyExists, spec.FailedPrecondition, spec.PermissionDenied,
		spec.Unimplemented, spec.OutOfSequence, spec.Unavailable, spec.Internal,
	}
	Ops = []spec.Op{
		spec.OpHello, spec.OpReset, spec.OpCreate, spec.OpGet, spec.OpList, spec.OpUpdate, spec.OpRemove,
		spec.OpJoin, spec.OpLose, spec.OpReport, spec.OpConnect, spec.OpDisconnect, spec.OpDriver,
		spec.OpPublish, spec.OpUnpublished, spec.OpPoll, spec.OpStep, spec.OpSettle, spec.OpAdvance,
		spec.OpTouch, spec.OpStop, spec.OpStart, spec.OpFail,
		spec.OpConfigure, spec.OpAttach, spec.OpDetach,
	}
	MessageTypes = []spec.MessageType{spec.Complete, spec.Incremental, spec.Closed}

	barriers = []spec.Barrier{spec.Settled, spec.Converged, spec.Restless, spec.Probing}
)

func known[W ~string](what string, word W, words []W) error {
	if slices.Contains(words, word) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: want one of %v", what, clip(string(word), 40), words)
}

func count(present ...bool) (n int) {
	for _, p := range present {
		if p {
			n++
		}
	}
	return n
}

// each checks the elements of a JSON array, and says which one is at fault.
func each[T any](field string, list []T, check func(*T) error) error {
	for i := range list {
		if err := check(&list[i]); err != nil {
			return fmt.Errorf("%s[%d]: %w", field, i, err)
		}
	}
	return nil
}

// CheckEvent reports what makes an event malformed.
func CheckEvent(e *spec.Event) error {
	if n := count(e.Hello != nil, e.Call != nil, e.Reply != nil, e.Commit != nil, e.Message != nil,
		e.Log != nil, e.Snapshot != nil, e.Barrier != "", e.Crash != nil); n != 1 {
		return fmt.Errorf("an event has exactly one field, and this has %d", n)
	}
	switch {
	case e.Hello != nil:
		return checkHello(e.Hello)
	case e.Call != nil:
		return checkCall(e.Call)
	case e.Reply != nil:
		return CheckReply(e.Reply)
	case e.Commit != nil:
		return checkCommit(e.Commit)
	case e.Message != nil:
		return checkMessage(e.Message)
	case e.Snapshot != nil:
		return each("objects", e.Snapshot.Objects, checkObject)
	case e.Barrier != "":
		return known("barrier", e.Barrier, barriers)
	}
	return nil
}

func checkCall(req *spec.Request) error {
	switch {
	case req.ID == 0:
		return errors.New("the request has no id")
	case req.Op == spec.OpReset && req.Cluster == nil:
		return errors.New("the reset has no cluster")
	}
	return known("op", req.Op, Ops)
}

// CheckReply reports what makes a reply malformed, whatever it answers.
func CheckReply(r *spec.Reply) error {
	if r.ID == 0 {
		return errors.New("the reply has no id")
	}
	if r.Code != spec.Accepted {
		if err := known("code", r.Code, Codes); err != nil {
			return err
		}
	}
	if r.Code == spec.Accepted && r.Error != "" {
		return errors.New("the reply has an error and no code: a refusal needs one")
	}
	if r.More && len(r.Notices) == 0 {
		return errors.New("a reply that says more carries at least one notice")
	}
	if r.Hello != nil {
		if err := checkHello(r.Hello); err != nil {
			return err
		}
	}
	if err := each("objects", r.Objects, checkObject); err != nil {
		return err
	}
	return each("notices", r.Notices, checkNotice)
}

// CheckAnswer reports what a reply lacks as the answer to an op on a kind.
func CheckAnswer(op spec.Op, kind spec.Kind, r *spec.Reply) error {
	if r.Code != spec.Accepted {
		return nil
	}
	switch op {
	case spec.OpCreate, spec.OpGet, spec.OpUpdate:
		if len(r.Objects) != 1 {
			return fmt.Errorf("an accepted %s has one object in objects, and this has %d", op, len(r.Objects))
		}
	case spec.OpList:
	default:
		return nil
	}
	return each("objects", r.Objects, func(o *spec.Object) error {
		if got := o.Ref().Kind; got != kind {
			return fmt.Errorf("a %s where a %s was asked for", got, Printable(string(kind)))
		}
		return nil
	})
}

func checkHello(h *spec.Hello) error {
	if h.Protocol != spec.ProtocolVersion {
		return fmt.Errorf("protocol version %d, where this swarmspec speaks version %d", h.Protocol, spec.ProtocolVersion)
	}
	if err := each("areas", h.Areas, func(a *spec.Area) error { return known("area", *a, spec.Areas()) }); err != nil {
		return err
	}
	if err := each("abilities", h.Abilities, func(a *spec.Ability) error { return known("ability", *a, spec.Abilities()) }); err != nil {
		return err
	}
	if err := each("without", h.Without, func(f *spec.Feature) error { return known("feature", *f, spec.Features()) }); err != nil {
		return err
	}
	if h.Defaults.Monitor < 0 {
		return errors.New("defaults: the monitor is negative")
	}
	if h.Defaults.Reaction < 0 {
		return errors.New("defaults: the reaction is negative")
	}
	return each("areas", h.Areas, func(a *spec.Area) error { return checkNeeds(h, *a) })
}

func checkNeeds(h *spec.Hello, area spec.Area) error {
	areas, abilities := area.Needs()
	for _, needed := range areas {
		if !h.Covers(needed) {
			return fmt.Errorf("the area %s needs the area %s", area, needed)
		}
	}
	for _, needed := range abilities {
		if !h.Can(needed) {
			return fmt.Errorf("the area %s needs the ability %s", area, needed)
		}
	}
	return nil
}

func checkNotice(n *spec.Notice) error {
	switch {
	case count(n.Commit != nil, n.Message != nil, n.Log != nil) != 1:
		return errors.New("a notice holds either a commit or a message or a log line")
	case n.Commit != nil:
		return checkCommit(n.Commit)
	case n.Message != nil:
		return checkMessage(n.Message)
	}
	return nil
}

func checkCommit(c *spec.Commit) error {
	if c.Revision == 0 && !c.Failed {
		return errors.New("the commit has no revision")
	}
	return each("changes", c.Changes, func(c *spec.Change) error { return checkHeld(&c.Object, c.Deleted) })
}

func checkMessage(m *spec.Message) error {
	if m.Node == "" || m.Stream == 0 {
		return errors.New("the message does not name its node and its stream")
	}
	if err := known("message type", m.Type, MessageTypes); err != nil {
		return err
	}
	return each("assignments", m.Assignments, func(a *spec.Assignment) error {
		o := spec.Object{Task: a.Task, Secret: a.Secret, Config: a.Config}
		if a.Volume != nil {
			o.Volume = &spec.Volume{ID: a.Volume.ID}
		}
		return checkHeld(&o, a.Removed)
	})
}

func checkObject(o *spec.Object) error { return checkHeld(o, false) }

// checkHeld checks an object. One that is gone needs only its ID.
func checkHeld(o *spec.Object, gone bool) error {
	n := count(o.Service != nil, o.Network != nil, o.Task != nil, o.Node != nil,
		o.Secret != nil, o.Config != nil, o.Volume != nil)
	switch {
	case n == 0:
		return errors.New(`no object: want one under its kind, as in {"service":{...}}`)
	case n > 1:
		return fmt.Errorf("%d objects where one belongs", n)
	case o.Ref().ID == "":
		return fmt.Errorf("the %s has no id", o.Ref().Kind)
	case gone:
		return nil
	case o.Task != nil && o.Task.Spec == nil:
		return errors.New("the task has no spec")
	case o.Network != nil:
		return each("subnets", o.Network.Subnets, checkSubnet)
	}
	return nil
}

func checkSubnet(s *spec.Subnet) error {
	if !s.Prefix.IsValid() {
		return errors.New("the subnet has no prefix")
	}
	return nil
}
