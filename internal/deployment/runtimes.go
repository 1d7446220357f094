package deployment

import (
	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/harness"
)

// Runtimes are the ways in which an Agent can run.
type Runtimes struct {
	OpenClaw harness.Harness
	// FrontedCodex is Codex with an OpenClaw gateway in front of it.
	Codex, FrontedCodex harness.Runtime
	// BrowserOrigin is nil unless the Installation has browser chat.
	BrowserOrigin func(agentID string) string
}

// layout names one of the [Runtimes]. It is stored with a launch.
type layout string

const (
	embedded     layout = "embedded"
	bareCodex    layout = "codex"
	frontedCodex layout = "fronted-codex"
)

// layoutOf spares a Codex Agent the gateway unless it asks for something of the gateway's.
func (r Runtimes) layoutOf(s Snapshot) layout {
	switch {
	case s.ExecutionMode != compute.Dedicated:
		return embedded
	case r.hasBrowserChat(s) || configuration.NeedsGateway(s.Values):
		return frontedCodex
	}
	return bareCodex
}

func (r Runtimes) hasBrowserChat(s Snapshot) bool { return s.NativeAdmin && r.BrowserOrigin != nil }

func (r Runtimes) runtimeOf(l layout) harness.Runtime {
	return map[layout]harness.Runtime{embedded: r.OpenClaw, bareCodex: r.Codex, frontedCodex: r.FrontedCodex}[l]
}

// Releases lists what an Agent can be deployed with now.
func (r Runtimes) Releases() (releases []string) {
	for _, runtime := range []harness.Runtime{r.OpenClaw, r.Codex, r.FrontedCodex} {
		if runtime != nil {
			releases = append(releases, runtime.Release())
		}
	}
	return releases
}
