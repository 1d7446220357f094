// Package connection tries a model and a key for real, on someone's behalf.
// It decides how far that person's typed addresses may reach, and names the
// field that each failure points at.
package connection

import (
	"context"
	"errors"
	"strings"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/outbound"
	"berth/internal/provider"
	"berth/internal/secret"
)

// The fields that a failure can name, as paths into an Agent and its Configuration.
const (
	KeyPath   = "/harnessAuth"
	ModelPath = "/configuration/values/agents/defaults/model"
)

// Service holds the operations that call providers.
type Service struct {
	Access    *access.Control
	Secrets   *secret.Service
	Providers *provider.Client
}

// Credential is a key to try: a stored Secret, a typed key, or neither.
type Credential struct {
	SecretID string
	Typed    string
}

// Test makes one minimal model call for someone who may create Agents. It
// stores nothing.
func (s *Service) Test(ctx context.Context, actor access.Actor, namespaceID string, target provider.Target, credential Credential) error {
	key, err := s.KeyFor(ctx, actor, namespaceID, credential)
	if err != nil {
		return err
	}
	return s.Try(ctx, actor, target, key)
}

// ListModels asks an OpenAI-compatible endpoint what it serves, for someone who
// may create Agents.
func (s *Service) ListModels(ctx context.Context, actor access.Actor, namespaceID string, target provider.Target, credential Credential) ([]string, error) {
	key, err := s.KeyFor(ctx, actor, namespaceID, credential)
	if err != nil {
		return nil, err
	}
	reach, err := s.reachOf(ctx, actor)
	if err != nil {
		return nil, err
	}
	models, err := s.Providers.ListModels(ctx, target, key, reach)
	return models, atField(target, err)
}

// Try is the model call of an operation that has already opened the key. If the
// call proved nothing, the code is [fault.DependencyUnavailable].
func (s *Service) Try(ctx context.Context, actor access.Actor, target provider.Target, key string) error {
	if err := RequireKey(target, key != ""); err != nil {
		return err
	}
	if strings.Contains(key, "\n") {
		return fault.Invalid(KeyPath, "This Secret has several lines, so it is not an API key. Choose another")
	}
	reach, err := s.reachOf(ctx, actor)
	if err != nil {
		return err
	}
	return atField(target, s.Providers.Try(ctx, target, key, reach))
}

// Permit refuses, without connecting, an address that actor may not reach.
func (s *Service) Permit(ctx context.Context, actor access.Actor, target provider.Target) error {
	reach, err := s.reachOf(ctx, actor)
	if err != nil {
		return err
	}
	return fault.Under(AddressPath(target), s.Providers.Permit(ctx, target, reach))
}

// RequireKey refuses going without a key where the provider needs one.
func RequireKey(target provider.Target, hasKey bool) error {
	if target.Kind.NeedsKey() && !hasKey {
		return fault.Invalid(KeyPath, "%s needs an API key. Enter one or choose a Secret", target.Kind.Label())
	}
	return nil
}

// CleanKey applies the rules for a Secret's value to a key typed into a form.
func CleanKey(typed string) (string, error) {
	key, err := secret.Clean("API key", typed)
	return key, fault.Under(KeyPath, err)
}

// KeyFor opens a key that someone who may create Agents wants to try.
func (s *Service) KeyFor(ctx context.Context, actor access.Actor, namespaceID string, credential Credential) (string, error) {
	if err := s.Access.Require(ctx, actor, access.Create, access.Agent(namespaceID, "")); err != nil {
		return "", err
	}
	switch {
	case credential.Typed != "":
		return CleanKey(credential.Typed)
	case credential.SecretID != "":
		key, _, err := s.Secrets.Open(ctx, actor, namespaceID, credential.SecretID)
		return key, fault.Under(KeyPath, err)
	}
	return "", nil
}

func (s *Service) reachOf(ctx context.Context, actor access.Actor) (outbound.Reach, error) {
	isAdmin, err := s.Access.Allows(ctx, actor, access.Administer, access.Installation())
	if isAdmin {
		return outbound.Private, err
	}
	return outbound.Public, err
}

func atField(target provider.Target, err error) error {
	failure, ok := errors.AsType[*provider.Failure](err)
	if !ok {
		return err
	}
	switch {
	case failure.Cause == provider.KeyRejected:
		return fault.Under(KeyPath, err)
	case failure.Cause == provider.ModelUnknown:
		return fault.Under(ModelPath, err)
	case target.Kind == provider.Compatible:
		return fault.Under(AddressPath(target), err)
	}
	return err
}

// AddressPath is the field that holds a typed address.
func AddressPath(target provider.Target) string {
	return fault.Pointer("configuration", "values", "models", "providers", target.Name, "baseUrl")
}
