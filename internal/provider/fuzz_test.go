package provider_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/fault"
	"berth/internal/provider"
)

func FuzzANormalBaseURLTakesARouteAndStaysAsItIs(f *testing.F) {
	for _, typed := range []string{"localhost:11434", "HTTPS://Example.com/v1/v1/chat/completions/#x", "//[::1]:443/a%2Fb/../models", "http:/x", "user:key@host?q"} {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, api := range []provider.API{provider.ChatCompletions, provider.Messages} {
			normal, err := provider.NormalizeBaseURL(typed, api)
			if err != nil {
				require.Equal(t, fault.InvalidRequest, fault.From(err).Code)
				continue
			}
			again, err := provider.NormalizeBaseURL(normal, api)
			require.NoError(t, err, normal)
			require.Equal(t, normal, again)
			route, err := url.Parse(normal + "/models")
			require.NoError(t, err)
			require.Regexp(t, `/models$`, route.Path)
			require.Nil(t, route.User)
		}
	})
}
