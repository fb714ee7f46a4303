package stdio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// DefaultTimeout is how long a target may take over one call.
const DefaultTimeout = 10 * time.Second

// Options adjust a [Client]. The zero value is ready to use.
type Options struct {
	// Timeout is the real time after which an unanswered call is a hang. Zero
	// means [DefaultTimeout].
	Timeout time.Duration
	// StartTimeout is the same for the first reply. Zero means three times
	// Timeout, since a command may have to compile first.
	StartTimeout time.Duration
	// Env is added to the tester's own environment, as KEY=value.
	Env []string
}

// Client is a [spec.System] that runs in a child process. It is safe for
// concurrent use. After one [CrashError] or [ProtocolError] the child is gone,
// and every call returns that error.
type Client struct {
	child   *child
	timeout time.Duration
	hello   spec.Hello

	writeMu sync.Mutex

	mu       sync.Mutex
	pending  map[spec.RequestID]*call
	answered int
	secrets  secrets

	closing chan struct{}
	done    chan struct{} // closed once it is gone, and err is set
	err     error
}

// call is a request in flight. It stays pending if its caller gives up, so
// that a late reply is no surprise.
type call struct {
	req     spec.Request
	reply   chan spec.Reply
	began   time.Time
	timeout time.Duration
	// overdue says that the watchdog has given up on it.
	overdue bool
}

var errClosed = errors.New("the target was closed")

// Start runs a command and has it say hello. If that fails, the error is a
// [ProtocolError], or that of ctx. The child, and all that it starts, lives
// until [Client.Close] or until ctx is done.
func Start(ctx context.Context, command []string, opts Options) (*Client, error) {
	child, err := startChild(command, opts.Env)
	if err != nil {
		return nil, &ProtocolError{Problem: "cannot be started: " + wire.Printable(err.Error()), Hint: hintCommand}
	}
	c := &Client{
		child:   child,
		timeout: cmp.Or(opts.Timeout, DefaultTimeout),
		pending: map[spec.RequestID]*call{},
		closing: make(chan struct{}, 1),
		done:    make(chan struct{}),
	}
	go c.supervise(ctx)

	reply, err := c.call(ctx, spec.Request{ID: 1, Op: spec.OpHello}, cmp.Or(opts.StartTimeout, 3*c.timeout))
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	c.hello = *reply.Hello
	return c, nil
}

// Hello is what the target declared when it started.
func (c *Client) Hello() spec.Hello { return c.hello }

// Call sends a request and waits for its reply. An error is a [CrashError], a
// [ProtocolError], or that of a context.
func (c *Client) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	return c.call(ctx, req, c.timeout)
}

// Close ends the child and all that it started, and waits for that. It may be
// called at any time, and more than once. It never fails.
func (c *Client) Close() error {
	select {
	case c.closing <- struct{}{}:
	default:
	}
	<-c.done
	return nil
}

func (c *Client) call(ctx context.Context, req spec.Request, timeout time.Duration) (spec.Reply, error) {
	select {
	case <-c.done:
		return spec.Reply{}, c.err
	case <-ctx.Done():
		return spec.Reply{}, ctx.Err()
	default:
	}
	line, err := json.Marshal(&req)
	if err != nil {
		return spec.Reply{}, fmt.Errorf("%s: %w", describe(&req), err)
	}
	sent, err := c.register(&req, timeout)
	if err != nil {
		return spec.Reply{}, err
	}
	c.writeMu.Lock()
	// A write fails only if the child is going, which the supervisor explains.
	_, _ = c.child.stdin.Write(append(line, '\n'))
	c.writeMu.Unlock()

	select {
	case reply := <-sent.reply:
		return reply, nil
	case <-ctx.Done():
		return spec.Reply{}, ctx.Err()
	case <-c.done:
		if len(sent.reply) > 0 {
			return <-sent.reply, nil
		}
		return spec.Reply{}, c.err
	}
}

func (c *Client) register(req *spec.Request, timeout time.Duration) (*call, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending[req.ID] != nil {
		return nil, fmt.Errorf("%s: its ID is still in flight", describe(req))
	}
	sent := &call{
		req:   spec.Request{ID: req.ID, Op: req.Op, Kind: req.Kind},
		reply: make(chan spec.Reply, 1), began: time.Now(), timeout: timeout,
	}
	c.pending[req.ID] = sent
	c.secrets.note(req)
	return sent, nil
}

// deliver hands a line of the target's output to the call that it answers.
func (c *Client) deliver(line []byte) *ProtocolError {
	var reply spec.Reply
	err := wire.Decode(line, &reply)
	if err == nil {
		err = wire.CheckReply(&reply)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		return c.malformed(line, err)
	}
	sent := c.pending[reply.ID]
	if sent == nil {
		return c.refuse(line, fmt.Sprintf("answered request %d, which is not in flight%s", reply.ID, strings.Replace(c.during(), " ", ", ", 1)), hintID)
	}
	if sent.req.Op == spec.OpHello && reply.Hello == nil {
		return c.refuse(line, "did not say hello", hintHello)
	}
	if err := wire.CheckAnswer(sent.req.Op, sent.req.Kind, &reply); err != nil {
		return c.refuse(line, fmt.Sprintf("sent a malformed reply to %s: %v", describe(&sent.req), err), hintShape)
	}
	if sent.overdue {
		return nil // Too late: the supervisor is about to report a hang.
	}
	for _, notice := range reply.Notices {
		if notice.Log != nil {
			notice.Log.Text = c.secrets.hide(notice.Log.Text)
		}
	}
	delete(c.pending, reply.ID)
	c.answered++
	sent.reply <- reply
	return nil
}
