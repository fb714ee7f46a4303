// Package stdio carries the calls of a [spec.System] as JSON lines: [Serve] is
// the target's end, and [Client] the tester's. docs/protocol.md describes what
// passes between them.
package stdio

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// Serve answers the requests on in until it ends, which is no error. It stops
// early if ctx is done, a line is no request, or the system returns an error.
//
// Calls overlap only if the system declared [spec.Concurrent] and the last
// reset announced that they would. Otherwise one goroutine makes them all.
func Serve(ctx context.Context, system spec.System, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &server{system: system, out: out}

	// Nothing interrupts a read, so the loop must not be what returns.
	go func() { stop(s.serve(ctx, stop, wire.NewLines(in))) }()
	<-ctx.Done()
	if err := context.Cause(ctx); err != io.EOF { //nolint:errorlint // A wrapped EOF is the system's failure.
		return err
	}
	return nil
}

// longestReply is the length past which notices are split over replies.
var longestReply = wire.MaxLine

type server struct {
	system spec.System

	// mu guards the fields below.
	mu  sync.Mutex
	out io.Writer
	// held is a reply with the notices that did not fit, for the polls to come.
	held spec.Reply
}

// serve returns io.EOF once every request is answered.
func (s *server) serve(ctx context.Context, fail func(error), lines *wire.Lines) error {
	var (
		declared, overlap bool
		inFlight          sync.WaitGroup
	)
	for ctx.Err() == nil {
		req, err := nextRequest(lines)
		if err != nil {
			inFlight.Wait()
			return err
		}
		if overlap && req.Op != spec.OpReset && req.Op != spec.OpHello {
			inFlight.Go(func() {
				if _, err := s.answer(ctx, req); err != nil {
					fail(err)
				}
			})
			continue
		}
		inFlight.Wait()
		reply, err := s.answer(ctx, req)
		switch {
		case err != nil:
			return err
		case reply.Hello != nil:
			declared = reply.Hello.Can(spec.Concurrent)
		case req.Op == spec.OpReset:
			overlap = declared && req.Cluster != nil && req.Cluster.Concurrent
		}
	}
	return ctx.Err()
}

func nextRequest(lines *wire.Lines) (*spec.Request, error) {
	line, err := lines.Next()
	ended := errors.Is(err, io.EOF)
	if ended && len(line) == 0 {
		return nil, io.EOF
	}
	req := new(spec.Request)
	if err == nil || ended {
		err = wire.DecodeKnown(line, req)
	}
	if err != nil {
		return nil, fmt.Errorf("line %d is no request: %w: %s", lines.Number(), err, wire.Quote(line))
	}
	return req, nil
}

func (s *server) answer(ctx context.Context, req *spec.Request) (spec.Reply, error) {
	reply, isHeld := s.takeHeld(req)
	if !isHeld {
		var err error
		if reply, err = s.system.Call(ctx, *req); err != nil {
			return reply, fmt.Errorf("%s: %w", describe(req), err)
		}
	}
	return reply, s.write(reply)
}

func (s *server) takeHeld(req *spec.Request) (reply spec.Reply, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if req.Op == spec.OpPoll || req.Op == spec.OpReset {
		reply, s.held = s.held, spec.Reply{}
	}
	reply.ID = req.ID
	return reply, req.Op == spec.OpPoll && len(reply.Notices) > 0
}

// write sends a reply, with as many of its notices as fit on a line.
func (s *server) write(whole spec.Reply) error {
	part := whole
	line, err := encode(&part)
	for err == nil && len(line) > longestReply && len(part.Notices) > 1 {
		// Notices differ in size, so aim well below the limit.
		fitting := len(part.Notices) / (1 + 2*len(line)/longestReply)
		part.Notices, part.More = part.Notices[:max(1, fitting)], true
		line, err = encode(&part)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if sent := len(part.Notices); sent < len(whole.Notices) {
		s.held = whole
		s.held.Notices = whole.Notices[sent:]
	}
	_, err = s.out.Write(line)
	return err
}

func encode(reply *spec.Reply) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(reply)
	return line.Bytes(), err
}

func describe(req *spec.Request) string {
	what := string(req.Op)
	if req.Kind != "" {
		what += " " + string(req.Kind)
	}
	return fmt.Sprintf("request %d (%s)", req.ID, wire.Printable(what))
}
