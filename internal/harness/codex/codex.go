// Package codex runs Agents on Codex's app-server, a process of its own.
//
// Everything that Berth knows about Codex is here: how it is installed, the
// settings that it starts with, and its JSON-RPC protocol. Berth keeps nothing
// about a conversation: it finds Codex's thread by name for each turn. A running
// app-server is the Agent's territory, so whatever it sends is bounded and none
// of its error text is passed on.
package codex

import (
	"sync/atomic"

	"berth/internal/harness"
	"berth/internal/toolchain"
)

// Harness is the pinned Codex. It is safe for concurrent use.
type Harness struct {
	cache *toolchain.Cache
	// seenInstalled spares each page of the form a walk through the cache.
	seenInstalled atomic.Bool
}

var _ harness.Runtime = (*Harness)(nil)

// New returns the Harness that installs into, and runs from, cache.
func New(cache *toolchain.Cache) *Harness {
	return &Harness{cache: cache}
}

type object = map[string]any
