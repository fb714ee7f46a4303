package scenario

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// These values have a short form and, as in Docker, a long one of
// comma-separated key=value fields.

// Port is a published port: 80, 8080:80/udp, or target=80,mode=host.
type Port spec.Port

// PortRange is a run of tcp ingress ports, each published under its own number:
// 30000-30099.
type PortRange struct{ First, Last uint32 }

// Attachment is a place on a network: back, or name=back,alias=db,ip=10.1.0.2.
type Attachment struct {
	Network string
	Aliases []string
	Address netip.Addr
}

// Mount is a secret or config in a file: db, or source=db,target=password.
type Mount struct {
	Source string
	// Target, if empty, is the source's name.
	Target string
}

func (p Port) String() string {
	if p.Name == "" && p.Mode == spec.PublishIngress {
		s := Count(p.Target).String()
		if p.Published != 0 {
			s = Count(p.Published).String() + ":" + s
		}
		if p.Protocol != spec.TCP {
			s += "/" + p.Protocol.String()
		}
		return s
	}
	var f fields
	f.add(p.Published != 0, "published", Count(p.Published))
	f.add(true, "target", Count(p.Target))
	f.add(p.Protocol != spec.TCP, "protocol", p.Protocol)
	f.add(p.Mode != spec.PublishIngress, "mode", p.Mode)
	f.add(p.Name != "", "name", Text(p.Name))
	return strings.Join(f, ",")
}

func parsePort(s string) (Port, error) {
	if !strings.Contains(s, "=") {
		numbers, protocol, hasProtocol := strings.Cut(s, "/")
		s = "target=" + numbers
		if published, target, ok := strings.Cut(numbers, ":"); ok {
			s = "published=" + published + ",target=" + target
		}
		if hasProtocol {
			s += ",protocol=" + protocol
		}
	}
	var p Port
	number := func(n *uint32) func(string) error {
		return func(s string) error {
			count, err := parseCount(s, 0, math.MaxUint32)
			*n = uint32(count)
			return err
		}
	}
	err := parseFields(s,
		field{"target", number(&p.Target)},
		field{"published", number(&p.Published)},
		field{"protocol", func(s string) error { return p.Protocol.UnmarshalText([]byte(strings.ToLower(s))) }},
		field{"mode", func(s string) error { return p.Mode.UnmarshalText([]byte(strings.ToLower(s))) }},
		textField("name", &p.Name))
	return p, err
}

func (r PortRange) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }

func parsePortRange(s string) (PortRange, error) {
	from, to, _ := strings.Cut(s, "-")
	first, badFirst := parseCount(from, 1, math.MaxUint16)
	last, badLast := parseCount(to, first, min(first+maxPortRange-1, math.MaxUint16))
	if badFirst != nil || badLast != nil {
		return PortRange{}, fmt.Errorf("want FIRST-LAST, up to %d ports from 1 to %d", maxPortRange, math.MaxUint16)
	}
	return PortRange{uint32(first), uint32(last)}, nil
}

func (a Attachment) String() string {
	if len(a.Aliases) == 0 && !a.Address.IsValid() && !strings.Contains(a.Network, "=") {
		return a.Network
	}
	f := fields{"name=" + a.Network}
	for _, alias := range a.Aliases {
		f.add(true, "alias", Text(alias))
	}
	f.add(a.Address.IsValid(), "ip", a.Address)
	return strings.Join(f, ",")
}

func parseAttachment(s string) (Attachment, error) {
	if !strings.Contains(s, "=") {
		return Attachment{Network: s}, nil
	}
	var a Attachment
	err := parseFields(s,
		textField("name", &a.Network),
		field{"alias", func(s string) error {
			a.Aliases = append(a.Aliases, s)
			return nil
		}},
		field{"ip", func(s string) (err error) {
			if a.Address, err = netip.ParseAddr(s); err != nil || !a.Address.Is4() {
				return errors.New("want an IPv4 address")
			}
			return nil
		}})
	return a, err
}

func (m Mount) String() string {
	if m.Target == "" && !strings.Contains(m.Source, "=") {
		return m.Source
	}
	f := fields{"source=" + m.Source}
	f.add(m.Target != "", "target", Text(m.Target))
	return strings.Join(f, ",")
}

// File is the name of the mount's file.
func (m Mount) File() string {
	if m.Target == "" {
		return m.Source
	}
	return m.Target
}

func parseMount(s string) (Mount, error) {
	if !strings.Contains(s, "=") {
		return Mount{Source: s}, nil
	}
	var m Mount
	err := parseFields(s, textField("source", &m.Source), textField("target", &m.Target))
	return m, err
}

type fields []string

func (f *fields) add(present bool, key string, value Value) {
	if present {
		*f = append(*f, key+"="+value.String())
	}
}

type field struct {
	key string
	set func(string) error
}

func textField(key string, text *string) field {
	return field{key, func(s string) error {
		*text = s
		return nil
	}}
}

// parseFields reads a long form. The first of the known fields is required.
func parseFields(s string, known ...field) error {
	complete := false
next:
	for pair := range strings.SplitSeq(s, ",") {
		key, value, _ := strings.Cut(pair, "=")
		keys := make([]string, len(known))
		for i, f := range known {
			if strings.EqualFold(key, f.key) {
				if err := f.set(value); err != nil {
					return fmt.Errorf("%s: %w", f.key, err)
				}
				complete = complete || i == 0
				continue next
			}
			keys[i] = f.key
		}
		return fmt.Errorf("unknown field %s: want one of %s", excerpt(key), strings.Join(keys, ", "))
	}
	if !complete {
		return fmt.Errorf("%s= is missing", known[0].key)
	}
	return nil
}
