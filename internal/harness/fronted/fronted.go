// Package fronted runs an OpenClaw gateway in front of a Dedicated Codex, for
// an Agent that wants what only the gateway gives, such as a channel.
//
// The gateway is the Agent's process and Codex is its companion. Berth talks to
// the gateway, the gateway to Codex, and Codex alone to the model's provider.
package fronted

import (
	"context"

	"berth/internal/compute"
	"berth/internal/harness"
	"berth/internal/harness/openclaw"
)

// codexProvider is the ID under which Codex is told of the Agent's provider.
const codexProvider = "berth"

// Runtime implements [harness.Runtime]. It is safe for concurrent use.
type Runtime struct {
	gateway *openclaw.Harness
	backend harness.Runtime
}

var _ harness.Runtime = (*Runtime)(nil)

// New puts gateway in front of backend, which must launch a Codex app-server
// that takes the Spec's Token.
func New(gateway *openclaw.Harness, backend harness.Runtime) *Runtime {
	return &Runtime{gateway: gateway, backend: backend}
}

// Release implements [harness.Runtime].
func (r *Runtime) Release() string { return r.backend.Release() + " with " + r.gateway.Release() }

// Install implements [harness.Runtime].
func (r *Runtime) Install(ctx context.Context, progress func(string)) error {
	if err := r.gateway.InstallFront(ctx, progress); err != nil {
		return err
	}
	return r.backend.Install(ctx, progress)
}

// Launch implements [harness.Runtime].
func (r *Runtime) Launch(spec harness.Spec, at compute.Placement) (compute.Process, error) {
	gateway, err := r.gateway.LaunchFront(spec, at, codexProvider)
	if err != nil {
		return compute.Process{}, err
	}
	behind := at
	behind.Port = at.CompanionPort
	backend, err := r.backend.Launch(spec, behind)
	if err != nil {
		return compute.Process{}, err
	}
	if backend.Command, err = heedingTheGateway(backend.Command, at); err != nil {
		return compute.Process{}, err
	}
	gateway.Companion = &backend
	return gateway, nil
}

// Converse implements [harness.Runtime].
func (r *Runtime) Converse(ctx context.Context, to harness.Endpoint, turn harness.Turn, emit func(harness.Event)) error {
	return r.gateway.Converse(ctx, to, turn, emit)
}
