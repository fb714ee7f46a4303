// Package engine drives a real swarm through Docker's Engine API, as a
// [spec.System] with real raft, agents, containers and time.
//
// It takes over only a swarm that holds nothing, labels all that it makes, and
// puts back what it changes: see claim.go.
package engine

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs/pkg/errhttp"
	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/spec"
)

// DefaultImage is small, and has a shell.
const DefaultImage = "busybox"

const (
	// patience is how long an engine may take over anything before the run is
	// given up as too slow to judge.
	patience = time.Minute
	// pollGap is the time between two looks at something that is awaited.
	pollGap        = 40 * time.Millisecond
	longestPollGap = 500 * time.Millisecond
)

// Options say which swarm to drive.
type Options struct {
	// Hosts are managers of one swarm. Calls go to the first. With two or more
	// the leader can be changed, since a demoted manager cannot promote itself.
	Hosts []string
	// Image has a shell, and is on every node or can be pulled.
	Image string
	// Without names the areas and features that the engine lacks.
	Without []string
}

// Engine is a swarm that has been taken over. It serves one call at a time.
type Engine struct {
	// manager is the one that gets the calls.
	manager
	clock    clock
	opts     Options
	hello    spec.Hello
	managers []manager
	found    original
	// claimed says that the engine has been written to, and so must be put back.
	claimed bool
	// runsCommands is false for an engine that only pretends to run containers.
	runsCommands bool
	// wantsNewLeader lasts from a hello to the next reset. The tester says hello
	// again after a violation, since the leader may have leaked or lost something.
	wantsNewLeader bool
	// localNames are those of the networks that the engine has for itself.
	localNames []string

	cluster
}

// cluster is what lasts from one reset to the next.
type cluster struct {
	began    time.Time
	slowStop bool
	marker   marker
	docker   *translate.Translator
	// askedFor has each network's spec, which the API does not show again.
	askedFor map[spec.NetworkID]spec.NetworkSpec
	// services has the IDs of those that the run has made. Other tasks are a
	// marker's, or an earlier run's.
	services map[string]bool
	// removed has the IDs of removed networks. An engine goes on listing its own
	// copy of one while a container is on it.
	removed map[string]bool
	// settled is what is still to be listed of the last settle's snapshot.
	settled map[spec.Kind][]spec.Object
}

// Open takes a swarm over, or makes one. It leaves one that is in use alone, and
// says what it saw there.
func Open(ctx context.Context, opts Options) (_ *Engine, err error) {
	e := &Engine{opts: opts}
	e.begin()
	if e.hello, err = declare(opts.Without); err != nil {
		return nil, err
	}
	err = e.takeOver(ctx)
	if err == nil {
		return e, nil
	}
	undone := e.Close()
	switch {
	case ctx.Err() == nil:
		return nil, errors.Join(err, undone)
	case undone != nil:
		return nil, fmt.Errorf("interrupted: %w", undone)
	}
	return nil, fmt.Errorf("interrupted before the first run; the engine at %s is as it was found", opts.Hosts[0])
}

func (e *Engine) takeOver(ctx context.Context) error {
	if err := e.connect(ctx); err != nil {
		return err
	}
	if err := e.claim(ctx); err != nil {
		return err
	}
	return e.tryImage(ctx)
}

func (e *Engine) begin() {
	e.cluster = cluster{
		began: e.clock.last, docker: &translate.Translator{},
		askedFor: map[spec.NetworkID]spec.NetworkSpec{}, services: map[string]bool{}, removed: map[string]bool{},
	}
}

// declare is the hello of an engine that lacks these areas and features.
func declare(without []string) (spec.Hello, error) {
	hello := spec.Hello{Protocol: spec.ProtocolVersion, Abilities: []spec.Ability{
		spec.OpaqueSpecs, spec.GenericResources, spec.Plugins, spec.StatusMessages,
	}}
	// Cluster volumes need a storage plugin.
	lacking := []spec.Area{spec.AreaMounts}
	for _, word := range without {
		switch word = strings.ToLower(strings.TrimSpace(word)); {
		case slices.Contains(spec.Features(), spec.Feature(word)):
			hello.Without = append(hello.Without, spec.Feature(word))
		case slices.Contains(spec.Areas(), spec.Area(word)):
			lacking = append(lacking, spec.Area(word))
		default:
			return hello, fmt.Errorf("--without %q: want a feature of %v, or an area of %v", word, spec.Features(), spec.Areas())
		}
	}
	lacks := func(a spec.Area) bool { return slices.Contains(lacking, a) }
	for _, area := range spec.Areas() {
		if needed, _ := area.Needs(); !lacks(area) && !slices.ContainsFunc(needed, lacks) {
			hello.Areas = append(hello.Areas, area)
		}
	}
	return hello, nil
}

// Close removes all that was made, and puts the swarm back as it was found.
func (e *Engine) Close() error {
	if !e.claimed {
		return e.disconnect()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience)
	defer cancel()
	err := e.release(ctx)
	if err != nil {
		err = fmt.Errorf("the swarm at %s could not be put back as it was, which the next start will do: %w", e.host, err)
	}
	return errors.Join(err, e.disconnect())
}

// Call performs one request.
func (e *Engine) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	limited, cancel := context.WithTimeout(ctx, 2*patience+req.Duration)
	defer cancel()
	objects, err := e.perform(limited, &req)
	reply := spec.Reply{ID: req.ID, Objects: objects, Time: e.clock.last.Sub(e.began)}
	if req.Op == spec.OpHello {
		reply.Hello = &e.hello
	}

	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case errors.As(err, new(run.Unsendable)), errors.As(err, new(run.Unsure)),
		errors.As(err, new(run.Unseen)), errors.As(err, new(run.Unreachable)):
		return reply, err
	case limited.Err() != nil:
		return reply, run.Unsure(fmt.Sprintf("the engine took over %v for %s", 2*patience, req.Op))
	case unreachable(err):
		return reply, run.Unreachable(fmt.Sprintf("the engine at %s stopped answering, during %s", e.host, req.Op))
	}
	refusal := translate.Error{Status: errhttp.ToHTTP(err), Message: strings.TrimPrefix(err.Error(), "Error response from daemon: ")}
	reply.Code, reply.Error = translate.ReadRefusal(refusal), refusal.Message
	if reply.Code == spec.Unavailable || raftGaveUp.MatchString(refusal.Message) || !isControl(req.Op) {
		return reply, run.Unsure(fmt.Sprintf("the engine could not %s: %s", req.Op, refusal.Message))
	}
	return reply, nil
}

// raftGaveUp matches the errors of a call that a slow or leaderless raft has not
// answered. They come with the status of any internal error, and are no refusal.
var raftGaveUp = regexp.MustCompile(`code = (DeadlineExceeded|Canceled)|context deadline exceeded|lost leader|does not have a leader`)

func unreachable(err error) bool {
	_, inTransport := errors.AsType[*url.Error](err)
	return inTransport || client.IsErrConnectionFailed(err)
}

func ifUnreachable(err error) error {
	if unreachable(err) {
		return err
	}
	return nil
}

func isControl(op spec.Op) bool {
	return slices.Contains([]spec.Op{spec.OpCreate, spec.OpGet, spec.OpUpdate, spec.OpRemove}, op)
}

func (e *Engine) perform(ctx context.Context, req *spec.Request) ([]spec.Object, error) {
	if req.Op != spec.OpList {
		e.settled = nil
	}
	switch req.Op {
	case spec.OpHello:
		e.wantsNewLeader = true
		return nil, nil
	case spec.OpStart:
		return nil, nil
	case spec.OpReset:
		return nil, e.reset(ctx, req.Cluster)
	case spec.OpStop:
		// Another manager takes over at once, so there is nothing left to start.
		return nil, e.changeLeader(ctx)
	case spec.OpSettle:
		return nil, e.settle(ctx)
	case spec.OpTouch:
		return nil, e.dropMarker(ctx)
	case spec.OpAdvance:
		return nil, e.advance(ctx, req.Duration)
	case spec.OpList:
		return e.list(ctx, req.Kind)
	case spec.OpRemove:
		return nil, e.remove(ctx, req.Kind, string(req.Object))
	case spec.OpGet:
		return one(e.get(ctx, req.Kind, string(req.Object)))
	case spec.OpCreate:
		return one(e.create(ctx, req))
	case spec.OpUpdate:
		return one(e.update(ctx, req))
	default:
		return nil, run.Unsendable("the Engine API has no " + req.Op)
	}
}

func one(o spec.Object, err error) ([]spec.Object, error) {
	if err != nil {
		return nil, err
	}
	return []spec.Object{o}, nil
}
