// Package fields changes each field of a value in turn, for tests which
// require a comparison to notice every one, also those added later.
package fields

import (
	"fmt"
	"net/netip"
	"reflect"
)

// Variation differs from [Full] at one place.
type Variation[T any] struct {
	// Path names the place, as in ".Task.Restart*.Delay".
	Path  string
	Value T
}

// Full returns a T in which every field is set, and every list and map has
// one element. No two results share memory.
func Full[T any]() (full T) {
	(&builder{}).fill(reflect.ValueOf(&full).Elem(), "")
	return full
}

// Variations returns a T for each place in one: with another value there or,
// for a block, list or map, with none.
func Variations[T any]() []Variation[T] {
	var full T
	survey := builder{}
	survey.fill(reflect.ValueOf(&full).Elem(), "")

	variations := make([]Variation[T], len(survey.paths))
	for i, path := range survey.paths {
		variations[i].Path = path
		(&builder{changed: path}).fill(reflect.ValueOf(&variations[i].Value).Elem(), "")
	}
	return variations
}

// Two values each of the types whose fields cannot be set.
var samples = map[reflect.Type][2]any{
	reflect.TypeFor[netip.Addr]():   {netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")},
	reflect.TypeFor[netip.Prefix](): {netip.MustParsePrefix("10.0.1.0/24"), netip.MustParsePrefix("10.0.2.0/24")},
}

type builder struct {
	changed string
	paths   []string
}

func (b *builder) fill(v reflect.Value, path string) {
	sample, sampled := samples[v.Type()]
	if v.Kind() == reflect.Struct && !sampled {
		for field, value := range v.Fields() {
			b.fill(value, path+"."+field.Name)
		}
		return
	}

	b.paths = append(b.paths, path)
	changed, n := path == b.changed, 1
	if changed {
		n = 2
	}
	switch v.Kind() {
	case reflect.Struct:
		v.Set(reflect.ValueOf(sample[n-1]))
	case reflect.Bool:
		v.SetBool(!changed)
	case reflect.String:
		v.SetString(fmt.Sprint(n))
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !changed {
			b.fillOneElement(v, path)
		}
	default:
		v.Set(reflect.ValueOf(n).Convert(v.Type()))
	}
}

func (b *builder) fillOneElement(v reflect.Value, path string) {
	element := reflect.New(v.Type().Elem())
	switch v.Kind() {
	case reflect.Pointer:
		b.fill(element.Elem(), path+"*")
		v.Set(element)
	case reflect.Slice:
		b.fill(element.Elem(), path+"[0]")
		v.Set(reflect.Append(v, element.Elem()))
	default:
		key := reflect.New(v.Type().Key()).Elem()
		b.fill(key, path+"[key]")
		b.fill(element.Elem(), path+"[value]")
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, element.Elem())
	}
}
