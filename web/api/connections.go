package api

import (
	"context"
	"encoding/json"
	"strings"

	"berth/internal/access"
	"berth/internal/configuration"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/provider"
	"berth/internal/secret"
)

// TrialKey is the key for one call to a provider: stored, given here, or neither.
type TrialKey struct {
	SecretRef *secret.Ref `json:"secretRef,omitempty"`
	APIKey    string      `json:"apiKey,omitempty" doc:"Used for this call and never stored."`
}

type connectionTest struct {
	Values json.RawMessage `json:"values" doc:"A Configuration's values. Their primary model is the one tried."`
	TrialKey
}

type modelQuery struct {
	BaseURL string `json:"baseUrl" doc:"The address of an OpenAI-compatible endpoint."`
	TrialKey
}

type listedModel struct {
	ID string `json:"id"`
}

func (s *server) connectionRoutes() {
	none(s, route{pattern: "POST " + agentsPath + "/test-connection", id: "testConnection", summary: "Try a model and a key with one real call"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[connectionTest]) error {
			target, targetErr := configuration.Model(in.Body.Values)
			credential, keyErr := in.Body.credential(in.NamespaceID)
			if err := fault.Join(targetErr, keyErr); err != nil {
				return err
			}
			err := s.Connections.Test(ctx, actor, in.NamespaceID, target, credential)
			return in.Body.locate(err, func(path string) string { return strings.TrimPrefix(path, "/configuration") })
		})

	one(s, route{pattern: "POST " + agentsPath + "/models", id: "listModels", summary: "Ask an endpoint which models it serves"},
		func(ctx context.Context, actor access.Actor, in *namespaceRequest[modelQuery]) ([]listedModel, error) {
			baseURL, addressErr := provider.NormalizeBaseURL(in.Body.BaseURL, provider.ChatCompletions)
			credential, keyErr := in.Body.credential(in.NamespaceID)
			if err := fault.Join(fault.Under("/baseUrl", addressErr), keyErr); err != nil {
				return nil, err
			}
			endpoint := provider.Target{Kind: provider.Compatible, BaseURL: baseURL, API: provider.ChatCompletions}
			ids, err := s.Connections.ListModels(ctx, actor, in.NamespaceID, endpoint, credential)
			models := make([]listedModel, len(ids))
			for i, id := range ids {
				models[i].ID = id
			}
			return models, in.Body.locate(err, func(string) string { return "/baseUrl" })
		})
}

func (k TrialKey) credential(namespaceID string) (connection.Credential, error) {
	switch {
	case k.SecretRef == nil:
		return connection.Credential{Typed: k.APIKey}, nil
	case k.APIKey != "":
		return connection.Credential{}, fault.Invalid("/apiKey", "Send either “apiKey” or “secretRef”, not both")
	}
	return connection.Credential{SecretID: k.SecretRef.ID}, k.SecretRef.Check("/secretRef", namespaceID)
}

// locate moves a failure from the fields of an Agent, which the operation names,
// to those of this request. other places whatever is not about the key.
func (k TrialKey) locate(err error, other func(path string) string) error {
	return fault.Move(err, func(path string) string {
		switch {
		case path == "":
			return path
		case !strings.HasPrefix(path, connection.KeyPath):
			return other(path)
		case k.SecretRef != nil:
			return "/secretRef"
		}
		return "/apiKey"
	})
}
