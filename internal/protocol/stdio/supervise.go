package stdio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// watchInterval is how often the watchdog looks. A timer for each call would
// wake the runtime's poller each time.
const watchInterval = 100 * time.Millisecond

// output is how the child's stdout ended.
type output struct {
	refused *ProtocolError
	// unfinished is a last line that had no newline.
	unfinished []byte
	// first is the first whole line.
	first []byte
}

// supervise reads replies until there is a reason to stop, ends the child, and
// only then, with all that it printed at hand, says what went wrong.
func (c *Client) supervise(ctx context.Context) {
	defer close(c.done)
	var out output
	read := make(chan struct{})
	go func() {
		defer close(read)
		out = c.readReplies()
	}()

	overdue, closed := c.watch(ctx, read)
	c.mu.Lock()
	greeted, busy := c.answered > 0, len(c.pending) > 0
	c.mu.Unlock()

	if overdue != nil && greeted {
		c.child.askForDump()
	} else {
		// This is the polite way to stop, and makes buffered output appear.
		_ = c.child.stdin.Close()
	}
	grace := usualGrace
	if ctx.Err() != nil || closed && busy {
		grace = shortGrace
	}
	byItself := c.child.stop(read, grace)

	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		c.err = ctx.Err()
	case closed:
		c.err = errClosed
	case out.refused != nil:
		c.err = out.refused
	case overdue != nil:
		c.err = c.hang(overdue, out)
	default:
		c.err = c.exit(byItself, out)
	}
}

// watch waits for a reason to end the child.
func (c *Client) watch(ctx context.Context, read <-chan struct{}) (overdue *call, closed bool) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for overdue == nil {
		select {
		case <-ticker.C:
			overdue = c.findOverdue()
		case <-c.closing:
			return nil, true
		case <-ctx.Done():
			return nil, false
		case <-read:
			return nil, false
		case <-c.child.exited:
			return nil, false
		}
	}
	return overdue, false
}

func (c *Client) findOverdue() (oldest *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, sent := range c.pending {
		sent.overdue = time.Since(sent.began) > sent.timeout
		if sent.overdue && (oldest == nil || sent.began.Before(oldest.began)) {
			oldest = sent
		}
	}
	return oldest
}

func (c *Client) readReplies() (out output) {
	lines := wire.NewLines(c.child.stdout)
	for {
		line, err := lines.Next()
		switch {
		case errors.Is(err, wire.ErrLongLine):
			c.mu.Lock()
			defer c.mu.Unlock()
			return output{refused: c.refuse(line, fmt.Sprintf("sent a line past the limit of %d MiB", wire.MaxLine>>20), hintLong)}
		case err != nil:
			out.unfinished = line
			return out
		case out.first == nil:
			out.first = line
		}
		if out.refused = c.deliver(line); out.refused != nil {
			return out
		}
	}
}

// The methods below word an error. They need c.mu.

func (c *Client) refuse(line []byte, problem, hint string) *ProtocolError {
	return &ProtocolError{Problem: c.secrets.hide(problem), Output: c.quote(line), Hint: hint}
}

// during names the oldest call in flight, if any.
func (c *Client) during() string {
	if len(c.pending) == 0 {
		return ""
	}
	return " during " + describe(&c.pending[slices.Min(slices.Collect(maps.Keys(c.pending)))].req)
}

func (c *Client) quote(line []byte) string {
	// Secrets go before the line is cut, or half of one could stay.
	return wire.Quote([]byte(c.secrets.hide(string(line[:min(len(line), 1<<20)]))))
}

func (c *Client) stderr() string { return wire.Printable(c.child.stderr.summary(c.secrets.hide)) }

func (c *Client) malformed(line []byte, err error) *ProtocolError {
	var loose struct {
		ID    json.RawMessage
		Op    spec.Op
		Hello *struct{ Protocol int }
	}
	_ = json.Unmarshal(line, &loose) // What it cannot fill in stays zero.
	switch {
	case line[0] != '{':
		return c.refuse(line, "wrote a line that is not a JSON object", hintLogs)
	case !json.Valid(line):
		return c.refuse(line, "wrote a line that is not valid JSON: "+err.Error(), hintOneLine)
	case loose.Op != "":
		return c.refuse(line, "wrote a request where a reply belongs", hintEcho)
	case loose.ID == nil:
		return c.refuse(line, "wrote a line with no request id", "it leaves out the id, or "+hintLogs)
	case loose.Hello != nil && loose.Hello.Protocol != spec.ProtocolVersion:
		return c.refuse(line, fmt.Sprintf("speaks protocol version %d, and this swarmspec version %d",
			loose.Hello.Protocol, spec.ProtocolVersion), hintProtocol)
	}
	return c.refuse(line, "sent a malformed reply"+c.during()+": "+err.Error(), hintShape)
}

func (c *Client) hang(overdue *call, out output) error {
	problem := fmt.Sprintf("did not answer %s within %s", describe(&overdue.req), overdue.timeout)
	switch {
	case len(out.unfinished) > 0:
		hint := hintNewline
		if len(out.unfinished) > 1<<20 {
			hint = hintLong
		}
		return c.refuse(out.unfinished, fmt.Sprintf("%s, and left a line unfinished after %d bytes", problem, len(out.unfinished)), hint)
	case c.answered > 0:
		return &CrashError{Reason: problem, Stderr: c.stderr(), Hung: true}
	case out.first != nil:
		return c.refuse(out.first, problem+", but did once its stdin was closed", hintFlush)
	}
	return &ProtocolError{Problem: problem, Stderr: c.stderr(), Hint: hintSilent}
}

func (c *Client) exit(byItself bool, out output) error {
	problem := "closed its stdout"
	if byItself {
		problem = c.child.fate()
	}
	problem += c.during()
	clean := byItself && c.child.cmd.ProcessState.Success()
	switch {
	case c.answered == 0:
		return &ProtocolError{Problem: problem, Output: c.quote(out.unfinished), Stderr: c.stderr(), Hint: hintEarly}
	case c.answered == 1 && clean:
		return &ProtocolError{Problem: problem, Output: c.quote(out.unfinished), Stderr: c.stderr(), Hint: hintOneShot}
	case len(out.unfinished) > 0:
		problem += ", halfway through the line " + c.quote(out.unfinished)
	case clean:
		problem += "; it must go on reading stdin until that closes"
	}
	return &CrashError{Reason: problem, Stderr: c.stderr()}
}
