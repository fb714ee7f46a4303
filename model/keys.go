package model

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// The trees of the model, by what they are keyed with.
type (
	table[K ~string, V any]    = tree[K, V, textKeys[K]]
	set[K ~string]             = table[K, struct{}]
	numbered[K ~uint64, V any] = tree[K, V, numberKeys[K]]
	numberSet[K ~uint64]       = numbered[K, struct{}]
	bySlot[V any]              = tree[slotID, V, slotKeys]
	byRef[V any]               = tree[spec.Ref, V, refKeys]
	byAddress[V any]           = tree[netip.Addr, V, addressKeys]
)

// key is the form that every key takes inside a tree.
type key struct {
	number uint64
	text   string
}

type keyOrder struct{}

func (keyOrder) Compare(a, b key) int {
	if a.number != b.number {
		return cmp.Compare(a.number, b.number)
	}
	return strings.Compare(a.text, b.text)
}

type codec[K any] interface {
	encode(K) key
	decode(key) K
}

type textKeys[K ~string] struct{}

func (textKeys[K]) encode(k K) key { return key{text: string(k)} }
func (textKeys[K]) decode(k key) K { return K(k.text) }

type numberKeys[K ~uint64] struct{}

func (numberKeys[K]) encode(k K) key { return key{number: uint64(k)} }
func (numberKeys[K]) decode(k key) K { return K(k.number) }

type slotKeys struct{}

func (slotKeys) encode(s slotID) key { return key{s.number, string(s.node)} }
func (slotKeys) decode(k key) slotID { return slotID{k.number, spec.NodeID(k.text)} }

// refKeys read an unknown kind back as none.
type refKeys struct{}

var kindOrder = []spec.Kind{
	"", spec.KindConfig, spec.KindNetwork, spec.KindNode, spec.KindSecret, spec.KindService, spec.KindTask, spec.KindVolume,
}

func (refKeys) encode(r spec.Ref) key {
	return key{uint64(max(0, slices.Index(kindOrder, r.Kind))), string(r.ID)}
}
func (refKeys) decode(k key) spec.Ref {
	return spec.Ref{Kind: kindOrder[k.number], ID: spec.ID(k.text)}
}

func compareRefs(a, b spec.Ref) int {
	return keyOrder{}.Compare(refKeys{}.encode(a), refKeys{}.encode(b))
}

type addressKeys struct{}

func (addressKeys) encode(a netip.Addr) key {
	if !a.Is4() {
		return key{text: a.String()}
	}
	b := a.As4()
	return key{number: uint64(binary.BigEndian.Uint32(b[:]))}
}

func (addressKeys) decode(k key) netip.Addr {
	if k.text != "" {
		a, _ := netip.ParseAddr(k.text)
		return a
	}
	var b [4]byte
	binary.BigEndian.PutUint32(b[:], uint32(k.number))
	return netip.AddrFrom4(b)
}
