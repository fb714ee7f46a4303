package server

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/api/types/registry"
	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Every image exists and is empty, but for the one that agents reject.

// keptImages is how many of the images that were pulled are listed.
const keptImages = 1000

// imageTag is a name as "docker images" shows it, with a tag and no digest.
func imageTag(name string) (string, error) {
	name, _, _ = strings.Cut(name, "@")
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return "", badRequest("%v", err)
	}
	return reference.FamiliarString(reference.TagNameOnly(named)), nil
}

func imageID(name string) string {
	tag, _ := imageTag(name) // A target that takes a malformed name gives them all one ID.
	return "sha256:" + hexID(tag)
}

// images are those that were pulled, and those of the services.
func (c *call) images() []string {
	c.mu.Lock()
	tags := slices.Clone(c.pulled)
	c.mu.Unlock()
	for s := range c.now.Services() {
		if tag, err := imageTag(s.Spec.Task.Image); err == nil && scenario.Fate(tag) != spec.TaskRejected {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

func (c *call) findImage(text string) (string, error) {
	for _, tag := range c.images() {
		if len(text) >= 12 && strings.HasPrefix(hexID(tag), strings.TrimPrefix(text, "sha256:")) {
			return tag, nil
		}
	}
	tag, err := imageTag(text)
	if err == nil && scenario.Fate(tag) == spec.TaskRejected {
		err = notFound("No such image: %s", tag)
	}
	return tag, err
}

func (c *call) pullImage() error {
	name, version := c.query.Get("fromImage"), c.query.Get("tag")
	if name == "" {
		return c.unsupported()
	}
	if version != "" && !strings.Contains(version, ":") {
		name = strings.TrimSuffix(name, ":"+version) + ":" + version
	}
	tag, err := c.findImage(name)
	if err != nil {
		return err
	}
	c.mu.Lock()
	if !slices.Contains(c.pulled, tag) {
		c.pulled = append(c.pulled[max(0, len(c.pulled)+1-keptImages):], tag)
	}
	c.mu.Unlock()
	c.w.Header().Set("Content-Type", jsonType)
	// Clients look for these lines, and each must come by itself.
	for _, status := range []string{"Digest: " + imageID(tag), "Status: Downloaded newer image for " + tag} {
		_ = json.NewEncoder(c.w).Encode(jsonstream.Message{Status: status})
		_ = http.NewResponseController(c.w).Flush()
	}
	return nil
}

func (c *call) inspectImage() error {
	name, ok := strings.CutSuffix(c.r.PathValue("image"), "/json")
	if !ok {
		return c.unsupported()
	}
	tag, err := c.findImage(name)
	if err != nil {
		return err
	}
	// "docker inspect NAME" asks for an image first, so one that nobody pulled or
	// runs must not hide the object that is meant.
	if !slices.Contains(c.images(), tag) && c.namesAnObject(name) {
		return notFound("No such image: %s", tag)
	}
	return reply(c, http.StatusOK, struct {
		image.InspectResponse
		Config struct{ Labels map[string]string }
	}{InspectResponse: image.InspectResponse{
		ID: imageID(tag), RepoTags: []string{tag}, RepoDigests: []string{}, Created: c.started.Format(time.RFC3339Nano),
		Os: "linux", Architecture: "amd64", RootFS: image.RootFS{Type: "layers"},
	}})
}

func (c *call) namesAnObject(text string) bool {
	// A node's own networks are no objects of the swarm.
	if _, err := c.findNetwork(text); err == nil {
		return true
	}
	return slices.ContainsFunc(spec.Kinds(), func(kind spec.Kind) bool {
		_, err := c.find(kind, text)
		return err == nil
	})
}

func (c *call) listImages() error {
	f, err := c.filters("reference", "label", "dangling")
	if err != nil {
		return err
	}
	listed := []image.Summary{}
	for _, tag := range c.images() {
		named := func(name string) bool { return name == tag || strings.HasPrefix(tag, name+":") }
		if f.test("reference", named) && f.labels("label", nil) && f.is("dangling", "false") {
			listed = append(listed, image.Summary{
				ID: imageID(tag), RepoTags: []string{tag}, RepoDigests: []string{}, Created: c.started.Unix(),
			})
		}
	}
	return reply(c, http.StatusOK, listed)
}

func (c *call) removeImage() error {
	tag, err := c.findImage(c.r.PathValue("image"))
	if err != nil {
		return err
	}
	c.mu.Lock()
	c.pulled = slices.DeleteFunc(c.pulled, func(other string) bool { return other == tag })
	c.mu.Unlock()
	return reply(c, http.StatusOK, []image.DeleteResponse{{Untagged: tag}})
}

// inspectDistribution stands in for the registries of a swarm that was copied.
func (c *call) inspectDistribution() error {
	name, _, _ := strings.Cut(strings.TrimSuffix(c.r.PathValue("image"), "/json"), "@")
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return c.unsupported()
	}
	image, known := c.sim.Images[reference.TagNameOnly(named).String()]
	if !known {
		return c.unsupported()
	}
	said := registry.DistributionInspect{Descriptor: oci.Descriptor{Digest: digest.Digest(image.Digest)}}
	for _, p := range image.Platforms {
		said.Platforms = append(said.Platforms, oci.Platform{OS: p.OS, Architecture: p.Architecture})
	}
	return reply(c, http.StatusOK, said)
}
