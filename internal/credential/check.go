package credential

import (
	"context"
	"net/url"
	"slices"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/provider"
	"berth/internal/secret"
)

// The fields that a refusal can name, besides /name and /type.
const (
	AddressPath = "/config/baseUrl"
	SecretsPath = "/secrets"
)

func (t Type) check() error {
	switch {
	case t == ChatGPT:
		return fault.Invalid("/type", "A ChatGPT source is made by signing in to ChatGPT. Do that, or choose another type")
	case !slices.Contains(Types(), t):
		return fault.Invalid("/type", "Type must be “%s”, “%s”, “%s” or “%s”", OpenAI, Anthropic, Compatible, Bearer)
	}
	return nil
}

// address settles a typed address: a base URL, or for a bearer token its host alone.
func (t Type) address(typed string, api provider.API) (string, error) {
	base, err := provider.NormalizeBaseURL(typed, api)
	if err != nil || t != Bearer {
		return base, err
	}
	parsed, err := url.Parse(base)
	if err != nil {
		return "", err
	}
	return parsed.Scheme + "://" + parsed.Host, nil
}

// reachable returns the address to store, if actor may send Berth there.
func (s *Service) reachable(ctx context.Context, actor access.Actor, t Type, config Config) (string, error) {
	if !t.HasAddress() {
		if config.BaseURL != "" && slices.Contains(Types(), t) {
			return "", fault.Invalid(AddressPath, "The type %s has its own address. Leave the base URL empty, or choose %s", t.Label(), Compatible.Label())
		}
		return "", nil
	}
	address, err := t.address(config.BaseURL, provider.ChatCompletions)
	if err == nil {
		err = s.Connections.Permit(ctx, actor, provider.Target{Kind: provider.Compatible, BaseURL: address})
	}
	return address, fault.Move(err, func(string) string { return AddressPath })
}

// usableSecret returns the one Secret of an input, whatever its field is called.
func (s *Service) usableSecret(ctx context.Context, actor access.Actor, namespaceID string, secrets map[string]secret.Ref) (id string, err error) {
	if len(secrets) > 1 {
		return "", fault.Invalid(SecretsPath, "A Credential Source has one Secret. Leave out the others")
	}
	for field, ref := range secrets {
		return ref.ID, s.Secrets.RequireUsable(ctx, actor, namespaceID, SecretsPath+fault.Pointer(field), ref)
	}
	return "", fault.Invalid(SecretsPath, "Choose the Secret that holds the key")
}
