package main

import (
	"cmp"
	"fmt"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// surface is a set of names, with every type of the module that they lead to.
type surface struct {
	packages []*types.Package
	held     map[types.Object]bool
	lines    []string
	// aliases has the public name of each internal type that has one.
	aliases map[string]string
}

func newSurface(packages []*types.Package) *surface {
	s := &surface{packages: packages, held: map[types.Object]bool{}, aliases: map[string]string{}}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if t, ok := p.Scope().Lookup(name).(*types.TypeName); ok && t.IsAlias() {
				s.aliases[spell(types.Unalias(t.Type()))] = p.Name() + "." + name
			}
		}
	}
	return s
}

func spell(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }

func (s *surface) say(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *surface) add(o types.Object) {
	if s.held[o] || !o.Exported() || !s.isOurs(o.Pkg()) {
		return
	}
	s.held[o] = true
	switch name := o.Pkg().Name() + "." + o.Name(); o := o.(type) {
	case *types.Const:
		s.say("%s: const %s = %s", name, s.use(o.Type()), o.Val().ExactString())
	case *types.TypeName:
		if o.IsAlias() {
			s.use(types.Unalias(o.Type()))
		} else {
			s.addType(name, o.Type())
		}
	default:
		s.say("%s: %s", name, s.use(o.Type()))
	}
}

func (s *surface) isOurs(p *types.Package) bool {
	first := s.packages[0]
	return p != nil && strings.HasPrefix(p.Path(), strings.TrimSuffix(first.Path(), first.Name()))
}

func (s *surface) addType(name string, t types.Type) {
	switch under := t.Underlying().(type) {
	case *types.Struct:
		s.say("%s: type struct", name)
		for field := range under.Fields() {
			if field.Exported() {
				s.say("%s.%s: %s", name, field.Name(), s.use(field.Type()))
			}
		}
	case *types.Interface:
		// One more method would break whoever implements it, so all are on one line.
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name()+" "+s.use(m.Type()))
		}
		s.say("%s: type interface { %s }", name, strings.Join(methods, "; "))
	default:
		s.say("%s: type %s", name, s.use(under))
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m.Obj().Exported() {
			s.say("%s.%s: %s", name, m.Obj().Name(), s.use(m.Obj().Type()))
		}
	}
}

// use adds the types within a type, and spells it without the names of parameters.
func (s *surface) use(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		variadic := ""
		if t.Variadic() {
			variadic = "..."
		}
		return strings.TrimSuffix(fmt.Sprintf("func(%s%s) (%s)", s.useAll(t.Params()), variadic, s.useAll(t.Results())), " ()")
	case *types.Named:
		s.add(t.Obj())
		for argument := range t.TypeArgs().Types() {
			s.use(argument)
		}
	case *types.TypeParam:
		return s.use(t.Constraint())
	case *types.Map:
		s.use(t.Key())
		s.use(t.Elem())
	case interface{ Elem() types.Type }:
		s.use(t.Elem())
	}
	return spell(t)
}

func (s *surface) useAll(list *types.Tuple) string {
	var all []string
	for v := range list.Variables() {
		all = append(all, s.use(v.Type()))
	}
	return strings.Join(all, ", ")
}

var qualified = regexp.MustCompile(`\b[a-z]+\.[A-Z]\w*`)

// facts ends the surface. A type is of no use without its constants, so those
// are added, and so are the plain constants of each package that is in use.
func (s *surface) facts() []string {
	for _, p := range s.packages {
		inUse := slices.ContainsFunc(slices.Collect(maps.Keys(s.held)), func(o types.Object) bool { return o.Pkg() == p })
		for _, name := range p.Scope().Names() {
			if c, ok := p.Scope().Lookup(name).(*types.Const); ok {
				if t, named := types.Unalias(c.Type()).(*types.Named); named && s.held[t.Obj()] || !named && inUse {
					s.add(c)
				}
			}
		}
	}
	for i, line := range s.lines {
		s.lines[i] = qualified.ReplaceAllStringFunc(line, func(name string) string { return cmp.Or(s.aliases[name], name) })
	}
	slices.Sort(s.lines)
	return s.lines
}
