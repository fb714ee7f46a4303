package translate

import (
	"crypto/sha256"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// ReadSecret reads a secret, and keeps its rest but for the data.
func (t *Translator) ReadSecret(d swarm.Secret) *spec.Secret {
	d.Spec.Data = nil
	s := &spec.Secret{ID: spec.SecretID(t.ReadID(d.ID)), Version: spec.Version(d.Version.Index), Spec: ReadSecretSpec(d.Spec)}
	t.secrets.set(s.ID, d)
	return s
}

// KeepSecretData keeps enough of a secret's data to know it again.
func (t *Translator) KeepSecretData(id spec.SecretID, data []byte) {
	t.secretSums.set(id, sha256.Sum256(data))
}

// IsNewSecretData reports whether data is known to differ from a secret's. That of
// a secret that was copied is not known, and "stack deploy" sends it again.
func (t *Translator) IsNewSecretData(id spec.SecretID, data []byte) bool {
	sum, known := t.secretSums.find(id)
	return known && len(data) > 0 && sum != sha256.Sum256(data)
}

// WriteSecret writes a secret. Its labels are part of the rest, so the rest may
// have the later version.
func (t *Translator) WriteSecret(s *spec.Secret) swarm.Secret {
	d := t.secrets.get(s.ID)
	d.ID, d.Version.Index = writeID(t, spec.KindSecret, s.ID), max(d.Version.Index, uint64(s.Version))
	d.Spec.Annotations = annotations(s.Spec.Name, d.Spec.Labels)
	if d.Spec.Driver == nil {
		d.Spec.Driver = WriteSecretSpec(s.Spec).Driver
	}
	return d
}

// ReadSecretSpec reads a request for a secret, with its data.
func ReadSecretSpec(d swarm.SecretSpec) spec.SecretSpec {
	return spec.SecretSpec{Name: d.Name, Driver: orZero(d.Driver).Name, Data: spec.Payload{Bytes: d.Data}}
}

// WriteSecretSpec writes the request for a secret.
func WriteSecretSpec(s spec.SecretSpec) swarm.SecretSpec {
	d := swarm.SecretSpec{Annotations: annotations(s.Name, nil), Data: s.Data.Bytes}
	if s.Driver != "" {
		d.Driver = &swarm.Driver{Name: s.Driver}
	}
	return d
}

// ReadConfig reads a config, and keeps its rest. The result has only the size
// of the data.
func (t *Translator) ReadConfig(d swarm.Config) *spec.Config {
	c := &spec.Config{
		ID: spec.ConfigID(t.ReadID(d.ID)), Version: spec.Version(d.Version.Index),
		Spec: spec.ConfigSpec{Name: d.Spec.Name, Data: spec.Payload{Size: len(d.Spec.Data)}},
	}
	t.configs.set(c.ID, d)
	return c
}

// WriteConfig writes a config. As with a secret, the rest may have the later
// version.
func (t *Translator) WriteConfig(c *spec.Config) swarm.Config {
	d := t.configs.get(c.ID)
	d.ID, d.Version.Index = writeID(t, spec.KindConfig, c.ID), max(d.Version.Index, uint64(c.Version))
	d.Spec.Annotations = annotations(c.Spec.Name, d.Spec.Labels)
	return d
}

// ReadConfigSpec reads a request for a config, with its data.
func ReadConfigSpec(d swarm.ConfigSpec) spec.ConfigSpec {
	return spec.ConfigSpec{Name: d.Name, Data: spec.Payload{Bytes: d.Data}}
}

// WriteConfigSpec writes the request for a config.
func WriteConfigSpec(s spec.ConfigSpec) swarm.ConfigSpec {
	return swarm.ConfigSpec{Annotations: annotations(s.Name, nil), Data: s.Data.Bytes}
}
