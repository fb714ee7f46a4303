package spec

import "slices"

// A secret or config of this many bytes is too large.
const (
	SecretSizeLimit = 500 << 10
	ConfigSizeLimit = 1000 << 10
)

// Secret is data that only the nodes that need it may see. Replies and commits
// may leave its data out.
type Secret struct {
	ID      SecretID   `json:"id"`
	Version Version    `json:"version,omitempty"`
	Spec    SecretSpec `json:"spec,omitzero"`
	// Internal marks, in a stream, one task's own copy of a driver secret.
	Internal bool `json:"internal,omitempty"`
}

// SecretSpec holds a secret's data, or names the driver that does.
type SecretSpec struct {
	Name   string  `json:"name,omitempty"`
	Driver string  `json:"driver,omitempty"`
	Data   Payload `json:"data,omitzero"`
}

// Config is a file for tasks that is no secret.
type Config struct {
	ID      ConfigID   `json:"id"`
	Version Version    `json:"version,omitempty"`
	Spec    ConfigSpec `json:"spec,omitzero"`
}

// ConfigSpec holds a config's data.
type ConfigSpec struct {
	Name string  `json:"name,omitempty"`
	Data Payload `json:"data,omitzero"`
}

// Payload is the content of a secret or config. A system only ever sees and
// sends Bytes. The tester replaces them with Size and Digest before anything
// is judged or saved, so an [Event] never holds a value.
type Payload struct {
	Bytes  []byte `json:"bytes,omitempty"`
	Size   int    `json:"size,omitempty"`
	Digest string `json:"digest,omitempty"`
	// For is the task that a driver made the value for, if the value says so.
	// Size and Digest are then those of the part before [ForTask].
	For TaskID `json:"for,omitempty"`
}

// DriverAnswer is what a secret driver answers from now on, for every secret.
// A driver that was never given an answer fails.
type DriverAnswer struct {
	Driver     string  `json:"driver"`
	Value      Payload `json:"value,omitzero"`
	DoNotReuse bool    `json:"do_not_reuse,omitempty"`
	Fail       bool    `json:"fail,omitempty"`
	// PerTask makes the value differ for each task that asks.
	PerTask bool `json:"per_task,omitempty"`
}

// ForTask stands between a driver's value and the ID of the task that it is for.
const ForTask = " for task "

// ValueFor is what the driver gives when it is asked on behalf of a task. With
// PerTask, that is the value, [ForTask] and the task's ID. A value that is
// empty, or half the size limit or more, is always given as it is.
func (a DriverAnswer) ValueFor(task TaskID) []byte {
	value := a.Value.Bytes
	if !a.PerTask || len(value) == 0 || len(value) >= SecretSizeLimit/2 {
		return value
	}
	return slices.Concat(value, []byte(ForTask), []byte(task))
}
