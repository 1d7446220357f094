// Package openclaw runs Agents on OpenClaw, embedded in its gateway process.
//
// Everything that Berth knows about OpenClaw is here: how it is installed, what
// its schema admits, which settings Berth lays over a Configuration, and the
// gateway's WebSocket protocol. A running gateway is the Agent's territory, so
// whatever it sends is bounded and none of its error text is passed on.
package openclaw

import (
	"sync"
	"sync/atomic"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"berth/internal/harness"
	"berth/internal/toolchain"
)

// Harness is the pinned OpenClaw. It is safe for concurrent use.
type Harness struct {
	cache *toolchain.Cache
	// seenInstalled spares each page of the form a walk through the cache.
	seenInstalled atomic.Bool
	bundled       atomic.Pointer[[]manifest] // nil until first read

	compiling sync.Mutex
	compiled  *jsonschema.Schema // nil until the first Admit
}

var _ harness.Harness = (*Harness)(nil)

// New returns the Harness that installs into, and runs from, cache.
func New(cache *toolchain.Cache) *Harness {
	return &Harness{cache: cache}
}
