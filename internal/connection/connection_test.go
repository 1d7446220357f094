package connection_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/connection"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/provider"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func start(t *testing.T) (*apptest.Berth, provider.Target) {
	t.Helper()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	return b, provider.Target{Kind: provider.Compatible, Name: "lab", Model: apptest.Model, BaseURL: b.Provider.URL + "/v1", API: provider.ChatCompletions}
}

func TestAPastedKeyAndTheModelIDReachTheProviderExactly(t *testing.T) {
	t.Parallel()
	b, target := start(t)

	require.NoError(t, b.Connections.Test(t.Context(), b.Admin, b.Namespace, target, connection.Credential{Typed: " " + apptest.Key + "\r\n"}))

	received := b.Provider.Requests()[0]
	assert.Equal(t, apptest.Key, received.Key)
	assert.Equal(t, apptest.Model, received.Model)
}

func TestARefusedTestSendsNothing(t *testing.T) {
	t.Parallel()
	b, target := start(t)
	stored := connection.Credential{SecretID: b.Secret("Key", apptest.Key).ID}
	try := func(role access.Role, credential connection.Credential) error {
		return b.Connections.Test(t.Context(), b.Actor("Tester", role, access.Namespace(b.Namespace)), b.Namespace, target, credential)
	}

	faulttest.Require(t, try(access.Viewer, connection.Credential{Typed: apptest.Key}), fault.Forbidden)
	faulttest.Require(t, try(access.Member, stored), fault.Forbidden, connection.KeyPath)
	faulttest.Require(t, try(access.Builder, connection.Credential{Typed: "two\nlines"}), fault.InvalidRequest, connection.KeyPath)
	// The stand-in is on loopback, which only an Installation admin may reach.
	faulttest.Require(t, try(access.Builder, stored), fault.InvalidRequest, connection.AddressPath(target))

	assert.Empty(t, b.Provider.Requests())
}
