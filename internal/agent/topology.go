package agent

import (
	"context"
	"encoding/json"
	"errors"

	"berth/internal/compute"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/provider"
)

// ModePath is the field that holds the execution mode.
const ModePath = "/executionMode"

// CheckTopology returns nil if an Agent's plugins, Harness, mode and authentication
// method go together, and the Installation and the Namespace allow them.
func (s *Service) CheckTopology(ctx context.Context, namespaceID string, values json.RawMessage, o Options) error {
	id := configuration.Harness(values)
	// An Agent may be saved before it has a model.
	target, _ := configuration.Model(values)
	return fault.Join(
		s.checkPlugins(values, o),
		checkManager(values, o),
		s.checkMode(id, o),
		o.HarnessAuth.checkShape(),
		s.checkMethod(id, target, o.HarnessAuth),
		s.checkKeyPolicy(ctx, namespaceID, o.HarnessAuth),
		s.checkBrowserChat(o),
	)
}

// RequiresGateway reports whether a Namespace forbids handing a key to a runtime.
func (s *Service) RequiresGateway(ctx context.Context, namespaceID string) (bool, error) {
	return db.Get(ctx, s.DB.Reusing(), nil, db.Column[bool], `SELECT requires_gateway FROM namespaces WHERE id = ?`, namespaceID)
}

func (s *Service) checkMode(id harness.ID, o Options) error {
	if o.ExecutionMode != "" && o.ExecutionMode != id.Mode() {
		return fault.Invalid(ModePath, "The Configuration's Harness is %s, so Execution mode must be “%s”", id.Label(), id.Mode())
	}
	advice := ", or choose OpenClaw, which runs Embedded"
	if o.HarnessFixed {
		advice = ""
	}
	return placed(ModePath, advice, s.Driver.CheckPlacement(compute.Demand{Mode: id.Mode()}))
}

func (s *Service) checkMethod(id harness.ID, target provider.Target, auth *HarnessAuth) error {
	switch {
	case target.Model == "":
	case auth.Is(MethodAccessToken) && (id != harness.Codex || target.Kind != provider.OpenAI):
		return fault.Invalid(MethodPath, "A service account token works only for Codex with OpenAI. Use an API key")
	case auth.Is(MethodOperator) && id != harness.OpenClaw:
		return fault.Invalid(MethodPath, "An operator-managed key works only for Embedded OpenClaw. Use an API key")
	case auth.Is(MethodOperator):
		return placed(MethodPath, "", s.Driver.CheckPlacement(compute.Demand{Mode: id.Mode(), OperatorKey: target.Kind}))
	}
	return nil
}

func (s *Service) checkKeyPolicy(ctx context.Context, namespaceID string, auth *HarnessAuth) error {
	if auth == nil || auth.Is(MethodSource) {
		return nil
	}
	required, err := s.RequiresGateway(ctx, namespaceID)
	if required {
		return fault.Invalid(MethodPath, "This Namespace keeps keys from its Agents. Use a Credential Source")
	}
	return err
}

func (s *Service) checkBrowserChat(o Options) error {
	if o.NativeAdmin && !s.HasBrowserChat {
		return fault.Invalid("/nativeAdmin", "This Installation has no browser chat. Turn it off, or ask an administrator to set it up")
	}
	return nil
}

// placed words a driver's refusal, with the setting that would lift it.
func placed(path, advice string, err error) error {
	if refusal, ok := errors.AsType[*compute.Refusal](err); ok {
		return fault.Invalid(path, "%s. Ask an administrator to change %s%s", refusal.Reason, refusal.Setting, advice)
	}
	return err
}
