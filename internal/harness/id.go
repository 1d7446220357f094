package harness

import (
	"berth/internal/compute"
	"berth/internal/provider"
)

// ID names a Harness, as a Configuration does in agentRuntime.id.
type ID string

// The Harnesses.
const (
	OpenClaw ID = "openclaw"
	Codex    ID = "codex"
)

// For lists the Harnesses that can call a provider, with the default first.
func For(kind provider.Kind) []ID {
	if kind == provider.Anthropic {
		return []ID{OpenClaw}
	}
	return []ID{OpenClaw, Codex}
}

// Label is the Harness's name for people.
func (id ID) Label() string {
	if id == Codex {
		return "Codex"
	}
	return "OpenClaw"
}

// Mode is the one execution mode that the Harness has.
func (id ID) Mode() compute.Mode {
	if id == Codex {
		return compute.Dedicated
	}
	return compute.Embedded
}

// Calling returns target as the Harness will call it. Codex speaks one API only.
func Calling(id ID, target provider.Target) provider.Target {
	if id == Codex {
		target.API = provider.Responses
	}
	return target
}
