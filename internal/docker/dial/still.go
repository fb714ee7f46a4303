package dial

import (
	"context"
	"slices"
	"time"
)

// UntilStill takes passes over a swarm until two in a row find the same version of
// each object, since no call lists all kinds at one moment. Versions only rise,
// so the swarm was then just so at the moment between the two.
//
// Before each further pass it asks again. If that says no, it returns the IDs
// that changed at the last.
func UntilStill[V comparable](pass func() (map[string]V, error), again func(passes int) bool) (changed []string, err error) {
	var before map[string]V
	for passes := 1; ; passes++ {
		now, err := pass()
		if err != nil {
			return nil, err
		}
		changed = differing(before, now)
		if passes > 1 && len(changed) == 0 || !again(passes) {
			return changed, nil
		}
		before = now
	}
}

func differing[V comparable](before, now map[string]V) (ids []string) {
	for id, version := range now {
		if old, seen := before[id]; !seen || old != version {
			ids = append(ids, id)
		}
	}
	for id := range before {
		if _, kept := now[id]; !kept {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
