package spec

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
}

// DriverAnswer is what a secret driver answers from now on, for every secret
// and task. A driver that was never given an answer fails.
type DriverAnswer struct {
	Driver     string  `json:"driver"`
	Value      Payload `json:"value,omitzero"`
	DoNotReuse bool    `json:"do_not_reuse,omitempty"`
	Fail       bool    `json:"fail,omitempty"`
}
