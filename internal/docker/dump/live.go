package dump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/moby/moby/api/types/network"

	"github.com/swarmspec/swarmspec/internal/docker/dial"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// maxPasses ends the reading of a swarm that is never still.
const maxPasses = 5

// Read lists everything until two passes agree. If none do, the dump says which
// objects changed at the last.
func (e *Engine) Read(ctx context.Context) (*Dump, error) {
	defer e.http.CloseIdleConnections()
	var last *collector
	changed, err := dial.UntilStill(func() (_ map[string]string, err error) {
		if last, err = e.pass(ctx); err != nil {
			return nil, err
		}
		return last.versions(), nil
	}, func(passes int) bool { return passes < maxPasses && dial.Sleep(ctx, e.pause) == nil })
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return nil, fmt.Errorf("%s: %w", e.host, err)
	}
	last.Changed, last.Source = changed, e.host
	return last.finish()
}

func (e *Engine) pass(ctx context.Context) (*collector, error) {
	c := newCollector()
	// The clock is read first, so that nothing seems older than it is.
	if _, err := e.getIfAllowed(ctx, c, "/info"); err != nil {
		return nil, err
	}
	if err := e.get(ctx, c, "/services"); err != nil {
		return nil, err
	}
	c.list(spec.KindService)
	for _, kind := range slices.DeleteFunc(spec.Kinds(), c.listed) {
		allowed, err := e.getIfAllowed(ctx, c, "/"+string(kind)+"s")
		if err != nil {
			return nil, err
		}
		if allowed {
			c.list(kind)
		}
	}
	c.Unfiltered = true
	return c, e.addressUsers(ctx, c)
}

// addressUsers asks for what the lists leave out: the containers on attachable
// networks, and the counts of addresses. The swarm's count comes only for a
// network's name and scope: by ID it is the node's own, and by name alone it is
// dropped while any network is unallocated.
func (e *Engine) addressUsers(ctx context.Context, c *collector) (err error) {
	if slices.ContainsFunc(c.Networks, func(n network.Inspect) bool { return n.Attachable }) {
		c.Standalone, err = e.getIfAllowed(ctx, c, "/tasks?filters="+url.QueryEscape(`{"runtime":{"attachment":true}}`))
		if err != nil {
			return err
		}
	}
	for i := range len(c.Networks) {
		if n := c.Networks[i]; !translate.IsOverlay(n.Network) || n.Driver == "" {
			continue
		}
		err := e.get(ctx, c, "/networks/"+url.PathEscape(c.Networks[i].Name)+"?scope=swarm")
		if _, refused := errors.AsType[*translate.Error](err); refused {
			continue // It is gone.
		}
		if err != nil || c.Networks[i].Status == nil && c.Networks[i].IPAM.Driver == translate.DefaultIPAM {
			return err // An engine that counts none counts no other.
		}
	}
	return nil
}

// getIfAllowed passes over what a socket proxy forbids, or an engine lacks.
func (e *Engine) getIfAllowed(ctx context.Context, c *collector, path string) (allowed bool, err error) {
	err = e.get(ctx, c, path)
	refusal, refused := errors.AsType[*translate.Error](err)
	if refused && slices.Contains([]int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusNotImplemented}, refusal.Status) {
		c.Notes = append(c.Notes, "the engine refused "+refusal.Message)
		return false, nil
	}
	return err == nil, err
}

// versions has, for each ID, something that changes with its object.
func (c *collector) versions() map[string]string {
	v := make(map[string]string, len(c.kept))
	for ref, object := range c.kept {
		v[string(ref.ID)] = strconv.FormatUint(object.version, 10)
	}
	for _, n := range c.Networks {
		if translate.IsOverlay(n.Network) {
			v[n.ID] = fmt.Sprint(n.Driver, n.Status)
		} else {
			delete(v, n.ID)
		}
	}
	return v
}
