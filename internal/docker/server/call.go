package server

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// maxBody is the largest request, in bytes. The largest config needs a third of it.
const maxBody = 4 << 20

const jsonType = "application/json"

// call is one request, and the swarm as it was when the request came.
type call struct {
	*daemon
	w     http.ResponseWriter
	r     *http.Request
	query url.Values
	body  []byte
	now   *simulator.Snapshot
}

var errTooLarge = translate.Errorf(http.StatusRequestEntityTooLarge, "the request's body is over the limit of %d bytes", maxBody)

func (c *call) readBody() (err error) {
	if c.r.ContentLength > maxBody {
		return errTooLarge
	}
	c.body, err = io.ReadAll(http.MaxBytesReader(c.w, c.r.Body, maxBody))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return errTooLarge
	} else if err != nil {
		return badRequest("%v", err)
	}
	return nil
}

func decode[Body any](c *call) (body Body, err error) {
	// A web page may post other types to a local port without asking.
	contentType := c.r.Header.Get("Content-Type")
	if media, _, _ := mime.ParseMediaType(contentType); media != jsonType && len(c.body) > 0 {
		return body, badRequest("unsupported Content-Type header (%s): must be '%s'", contentType, jsonType)
	}
	if err := json.Unmarshal(c.body, &body); err != nil {
		return body, badRequest("invalid JSON: %v", err)
	}
	return body, nil
}

// flag reads a switch in the query as the daemon does.
func (c *call) flag(name string) bool {
	return !slices.Contains([]string{"", "0", "no", "false", "none"}, strings.ToLower(strings.TrimSpace(c.query.Get(name))))
}

// quotedVersion is the version that an update says it has read.
func (c *call) quotedVersion(kind spec.Kind) (spec.Version, error) {
	text := c.query.Get("version")
	version, err := strconv.ParseUint(text, 10, 64)
	switch {
	case err != nil:
		return 0, badRequest("invalid %s version '%s': %v", kind, text, err)
	case version == 0:
		// To a target, zero would be no version at all.
		return 0, errOutOfSequence
	}
	return spec.Version(version), nil
}

// revise checks the version of an update that no target sees, and counts it.
func (c *call) revise(meta *swarm.Meta, quoted spec.Version) error {
	if uint64(quoted) != meta.Version.Index {
		return errOutOfSequence
	}
	meta.Version.Index++
	meta.UpdatedAt = c.now.Now
	return nil
}

// writeJSON drops the error of a client that has gone.
func writeJSON[Body any](w http.ResponseWriter, status int, body Body) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func reply[Body any](c *call, status int, body Body) error {
	writeJSON(c.w, status, body)
	return nil
}

// replyList writes each item as it comes, so that a long list takes no memory.
func replyList[Item any](c *call, items iter.Seq[Item]) error {
	c.w.Header().Set("Content-Type", jsonType)
	out := bufio.NewWriterSize(c.w, 64<<10)
	encoder, separator := json.NewEncoder(out), ""
	_ = out.WriteByte('[')
	for item := range items {
		_, _ = out.WriteString(separator)
		if separator = ","; encoder.Encode(item) != nil {
			break
		}
	}
	_, _ = out.WriteString("]\n")
	_ = out.Flush()
	return nil
}

// shown yields the objects that pass a test, in Docker's form.
func shown[Item any](objects []spec.Object, passes func(spec.Object) bool, show func(spec.Object) Item) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for _, o := range objects {
			if passes(o) && !yield(show(o)) {
				return
			}
		}
	}
}

func inspect[Item any](c *call, kind spec.Kind, show func(spec.Object) Item) error {
	o, err := c.find(kind, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, show(o))
}

func (c *call) id(o spec.Object) string { return c.tr.WriteID(o.Ref()) }

// stamp adds an object's times. The translator may know better ones.
func (c *call) stamp(meta *swarm.Meta, o spec.Object) {
	times := c.now.Times(o.Ref())
	if meta.CreatedAt.IsZero() {
		meta.CreatedAt = times.Created
	}
	if meta.UpdatedAt.Before(times.Updated) {
		meta.UpdatedAt = times.Updated
	}
}

// find takes an ID, or else a name, or else the start of an ID.
func (c *call) find(kind spec.Kind, text string) (spec.Object, error) {
	if o, ok := c.now.Get(spec.Ref{Kind: kind, ID: c.tr.ReadID(text)}); ok && c.id(o) == text {
		return o, nil
	}
	if o, ok := c.now.Named(kind, text); ok {
		return o, nil
	}
	matches := slices.DeleteFunc(c.now.List(kind), func(o spec.Object) bool {
		return !strings.HasPrefix(c.id(o), text) && (o.Task == nil || c.taskName(o) != text)
	})
	switch len(matches) {
	case 0:
		return spec.Object{}, notFound("%s %s not found", kind, text)
	case 1:
		return matches[0], nil
	}
	return spec.Object{}, badRequest("%s %s is ambiguous (%d matches found)", kind, text, len(matches))
}

// write makes a control call, and returns the ID of the object in its reply.
// Keep, if given, gets that object before any other client can see it.
func (c *call) write(req spec.Request, keep func(spec.Object)) (id string, err error) {
	if err := c.lacks(req.Kind); err != nil {
		return "", err
	}
	answer, err := c.sim.Write(req, keep)
	switch {
	case err != nil:
		return "", fromSimulator(err)
	case answer.Code != spec.Accepted:
		c.now = c.sim.Snapshot()
		return "", c.refusal(&req, answer)
	case len(answer.Objects) > 0:
		id = c.id(answer.Objects[0])
	}
	return id, nil
}

// remove removes the object that the path names, and answers with a status.
func (c *call) remove(kind spec.Kind, force bool, status int) error {
	o, err := c.find(kind, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	if _, err := c.write(spec.Request{Op: spec.OpRemove, Kind: kind, Object: o.Ref().ID, Force: force}, nil); err != nil {
		return err
	}
	c.w.WriteHeader(status)
	return nil
}

// update starts the request that updates the object that the path names.
func (c *call) update(kind spec.Kind) (spec.Request, spec.Object, error) {
	o, err := c.find(kind, c.r.PathValue("id"))
	if err != nil {
		return spec.Request{}, o, err
	}
	version, err := c.quotedVersion(kind)
	return spec.Request{Op: spec.OpUpdate, Kind: kind, Object: o.Ref().ID, Version: version}, o, err
}
