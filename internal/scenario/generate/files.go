package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Secrets, configs and their drivers.

var driverNames = []string{"vault", "kms"}

// size is mostly the default, and otherwise at the edge of what is allowed.
func (g *Generator) size(limit scenario.Count) scenario.Args {
	switch {
	case g.sometimes(oddPayloads, 3):
		return scenario.Args{scenario.Size.Is(pick(g, 0, 1, limit-1, limit))}
	case g.sometimes(invalid, 8):
		return scenario.Args{scenario.Size.Is(0)}
	}
	return nil
}

func (g *Generator) createSecret() {
	name, ok := g.fresh(spec.KindSecret)
	switch {
	case !ok:
	case g.has(drivers) && !g.oneIn(3):
		driver := pick(g, driverNames...)
		if g.shared == nil && !g.oneIn(8) {
			g.setDriver(driver)
		}
		g.add(scenario.SecretCreate, name, scenario.Driver.Is(scenario.Text(driver)))
	default:
		g.add(scenario.SecretCreate, name, g.size(spec.SecretSizeLimit)...)
	}
}

func (g *Generator) createConfig() {
	if name, ok := g.fresh(spec.KindConfig); ok {
		g.add(scenario.ConfigCreate, name, g.size(spec.ConfigSizeLimit)...)
	}
}

func (g *Generator) changeDriver() { g.setDriver(pick(g, driverNames...)) }

func (g *Generator) setDriver(name string) {
	args := g.size(spec.SecretSizeLimit)
	if g.oneIn(2) {
		args = append(args, scenario.DoNotReuse.Is(yes))
	}
	if g.hello.Can(spec.TaskSecrets) && !g.oneIn(3) {
		args = append(args, scenario.PerTask.Is(yes))
	}
	switch g.IntN(12) {
	case 10:
		args = append(args, scenario.Fail.Is(yes))
	case 11:
		args = append(args, scenario.Size.Is(0))
	}
	g.add(scenario.DriverSet, name, args...)
}

func (g *Generator) addSecrets(d *draft) {
	for range pick(g, 1, 1, 2) {
		g.addFile(d, spec.KindSecret, scenario.Secret, scenario.SecretResource)
	}
}

func (g *Generator) addConfig(d *draft) {
	g.addFile(d, spec.KindConfig, scenario.Config, scenario.ConfigResource)
}

func (g *Generator) addFile(d *draft, kind spec.Kind, mounted *scenario.Option[scenario.File], resource *scenario.Option[scenario.Text]) {
	name, ok := g.usable(kind)
	switch {
	case !ok:
	case g.sometimes(resources, 2):
		d.set(resource.Is(scenario.Text(name)))
	case d.hasFile(name):
		d.set(mounted.Is(scenario.File{Source: name, Target: name + "-" + g.count(2, 9).String()}))
	default:
		d.set(mounted.Is(scenario.File{Source: name}))
	}
}

// hasFile reports whether the service already has a file of this name.
func (d *draft) hasFile(name string) bool {
	task := &d.spec().Task
	return slices.ContainsFunc(task.Secrets, func(r spec.SecretRef) bool { return r.File == name }) ||
		slices.ContainsFunc(task.Configs, func(r spec.ConfigRef) bool { return r.File == name }) ||
		slices.ContainsFunc(d.args, func(a scenario.Arg) bool {
			m, ok := scenario.Secret.Of(a)
			return ok && m.Source == name
		})
}

func (g *Generator) dropFile(d *draft) {
	task := &d.spec().Task
	mounted := len(task.Secrets) + len(task.Configs)
	if mounted+len(task.Resources) == 0 {
		return
	}
	switch i := g.IntN(mounted + len(task.Resources)); {
	case i < len(task.Secrets):
		d.drop(scenario.SecretDrop, spec.KindSecret, task.Secrets[i].Name)
	case i < mounted:
		d.drop(scenario.ConfigDrop, spec.KindConfig, task.Configs[i-len(task.Secrets)].Name)
	default:
		ref, flag := task.Resources[i-mounted], scenario.SecretResourceDrop
		if ref.Kind == spec.KindConfig {
			flag = scenario.ConfigResourceDrop
		}
		d.drop(flag, ref.Kind, nameOf(g, ref.Kind, ref.ID))
	}
}

// sameFile sends two secrets or configs to one file. One of each may share it.
func (g *Generator) sameFile(d *draft) {
	for range 2 {
		kind, flag := spec.KindSecret, scenario.Secret
		if !g.has(secrets) || g.sometimes(configs, 2) {
			kind, flag = spec.KindConfig, scenario.Config
		}
		if name, ok := g.usable(kind); ok && g.has(secrets, configs) {
			d.set(flag.Is(scenario.File{Source: name, Target: "shared"}))
		}
	}
}
