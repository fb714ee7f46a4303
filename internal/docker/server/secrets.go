package server

import (
	"bytes"
	"net/http"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

func (c *call) showSecret(o spec.Object) swarm.Secret {
	d := c.tr.WriteSecret(o.Secret)
	c.stamp(&d.Meta, o)
	return d
}

func (c *call) showConfig(o spec.Object) swarm.Config {
	d := c.tr.WriteConfig(o.Config)
	c.stamp(&d.Meta, o)
	return d
}

func (c *call) listSecrets() error {
	f, err := c.filters("name", "names", "id", "label")
	if err != nil {
		return err
	}
	passes := func(o spec.Object) bool {
		return c.passes(f, o, c.showSecret(o).Spec.Labels) && f.is("names", o.Name())
	}
	return replyList(c, shown(c.now.List(spec.KindSecret), passes, c.showSecret))
}

func (c *call) listConfigs() error {
	f, err := c.filters("name", "id", "label")
	if err != nil {
		return err
	}
	passes := func(o spec.Object) bool { return c.passes(f, o, c.showConfig(o).Spec.Labels) }
	return replyList(c, shown(c.now.List(spec.KindConfig), passes, c.showConfig))
}

func (c *call) inspectSecret() error { return inspect(c, spec.KindSecret, c.showSecret) }

func (c *call) inspectConfig() error { return inspect(c, spec.KindConfig, c.showConfig) }

func (c *call) createSecret() error {
	d, err := decode[swarm.SecretSpec](c)
	if err != nil {
		return err
	}
	req := spec.Request{Op: spec.OpCreate, Kind: spec.KindSecret, Secret: new(translate.ReadSecretSpec(d))}
	if req.Secret.Driver != "" && !c.sim.Hello.Can(spec.SecretDrivers) {
		return notSupported("a secret driver", "the target does not declare that it has any")
	}
	id, err := c.write(req, func(o spec.Object) {
		c.tr.ReadSecret(swarm.Secret{ID: c.id(o), Spec: d})
		c.tr.KeepSecretData(o.Secret.ID, d.Data)
	})
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, swarm.SecretCreateResponse{ID: id})
}

func (c *call) createConfig() error {
	d, err := decode[swarm.ConfigSpec](c)
	if err != nil {
		return err
	}
	req := spec.Request{Op: spec.OpCreate, Kind: spec.KindConfig, Config: new(translate.ReadConfigSpec(d))}
	id, err := c.write(req, func(o spec.Object) { c.tr.ReadConfig(swarm.Config{ID: c.id(o), Spec: d}) })
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, swarm.ConfigCreateResponse{ID: id})
}

// Only the labels of a secret or config can be updated. A target knows nothing
// of them, so these two calls end at the translator.

var errOnlyLabels = translate.WriteRefusal(spec.InvalidArgument, "only updates to Labels are allowed")

func (c *call) updateSecret() error {
	d, err := decode[swarm.SecretSpec](c)
	if err != nil {
		return err
	}
	return c.relabel(spec.KindSecret, func(o spec.Object, version spec.Version) error {
		secret := c.showSecret(o)
		if d.Name != secret.Spec.Name || c.tr.IsNewSecretData(o.Secret.ID, d.Data) {
			return errOnlyLabels
		}
		if err := c.revise(&secret.Meta, version); err != nil {
			return err
		}
		secret.Spec.Labels = d.Labels
		c.tr.ReadSecret(secret)
		return nil
	})
}

func (c *call) updateConfig() error {
	d, err := decode[swarm.ConfigSpec](c)
	if err != nil {
		return err
	}
	return c.relabel(spec.KindConfig, func(o spec.Object, version spec.Version) error {
		config := c.showConfig(o)
		if d.Name != config.Spec.Name || len(d.Data) > 0 && !bytes.Equal(d.Data, config.Spec.Data) {
			return errOnlyLabels
		}
		if err := c.revise(&config.Meta, version); err != nil {
			return err
		}
		config.Spec.Labels = d.Labels
		c.tr.ReadConfig(config)
		return nil
	})
}

func (c *call) relabel(kind spec.Kind, change func(spec.Object, spec.Version) error) error {
	req, o, err := c.update(kind)
	if err != nil {
		return err
	}
	return change(o, req.Version)
}

func (c *call) removeSecret() error { return c.remove(spec.KindSecret, false, http.StatusNoContent) }

func (c *call) removeConfig() error { return c.remove(spec.KindConfig, false, http.StatusNoContent) }
