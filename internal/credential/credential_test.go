package credential_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/provider"
	"berth/internal/secret"
)

func TestMain(m *testing.M) { apptest.Main(m) }

var (
	openAI    = provider.Target{Kind: provider.OpenAI, Name: "openai", Model: apptest.OpenAIModel()}
	anthropic = provider.Target{Kind: provider.Anthropic, Name: "anthropic", Model: apptest.Model}
)

func compatible(baseURL string) provider.Target {
	return provider.Target{Kind: provider.Compatible, Name: "own", Model: apptest.Model, BaseURL: baseURL, API: provider.ChatCompletions}
}

func start(t *testing.T) *apptest.Berth {
	t.Helper()
	return apptest.New(t, apptest.Options{WithoutSchema: true})
}

func member(b *apptest.Berth, name string) access.Actor {
	return b.Actor(name, access.Member, access.Namespace(b.Namespace))
}

// memberWithKey is a Member with whom one Secret is shared.
func memberWithKey(t *testing.T, b *apptest.Berth) (access.Actor, secret.Secret) {
	t.Helper()
	actor, key := member(b, "Ada"), b.Secret("Team key", apptest.Key)
	require.NoError(t, b.Access.Bind(t.Context(), actor.ID, access.SecretUser, access.Secret(b.Namespace, key.ID)))
	return actor, key
}

func usableNames(t *testing.T, b *apptest.Berth, actor access.Actor, target provider.Target) (names []string) {
	t.Helper()
	sources, err := b.Sources.Usable(t.Context(), actor, b.Namespace, target)
	require.NoError(t, err)
	for _, source := range sources {
		names = append(names, source.Name)
	}
	return names
}

func TestOperatingASecretIsEnoughToRegisterAndOwnItsSource(t *testing.T) {
	t.Parallel()
	b := start(t)
	ada, key := memberWithKey(t, b)
	in := credential.ForKey("Team", openAI, key.Ref)

	_, err := b.Sources.Create(t.Context(), member(b, "Bo"), b.Namespace, in)
	faulttest.Require(t, err, fault.Forbidden, "/secrets/api_key")
	source, err := b.Sources.Create(t.Context(), ada, b.Namespace, in)

	require.NoError(t, err)
	assert.Equal(t, key.ID, source.SecretID())
	assert.Equal(t, credential.Ready, source.State)
	assert.Equal(t, 1, b.Count("audit_events WHERE action = 'create' AND target_kind = 'credential_source' AND target_name = 'Team' AND outcome = 'succeeded'"))
	renamed, err := b.Sources.Update(t.Context(), ada, b.Namespace, source.ID, credential.Patch{Name: new("翻译 <b>")})
	require.NoError(t, err)
	found, err := b.Sources.List(t.Context(), ada, b.Namespace, "<B>", db.Range{})
	require.NoError(t, err)
	assert.Equal(t, []credential.Source{renamed}, found.Items)
}

func TestARefusedSourceNamesItsFields(t *testing.T) {
	t.Parallel()
	b := start(t)
	key := b.Source("Taken", openAI).Secrets
	foreign := credential.OpenAI.Holding(secret.RefTo("ns_other", "sec_1"))
	address := credential.Config{BaseURL: b.Provider.URL}
	for name, c := range map[string]struct {
		in    credential.Input
		code  fault.Code
		paths []string
	}{
		"nothing":           {credential.Input{}, fault.InvalidRequest, []string{"/name", "/type", "/secrets"}},
		"a taken name":      {credential.Input{Name: "taken", Type: credential.OpenAI, Secrets: key}, fault.ResourceConflict, []string{"/name"}},
		"no address":        {credential.Input{Name: "A", Type: credential.Bearer, Secrets: key}, fault.InvalidRequest, []string{credential.AddressPath}},
		"a needless one":    {credential.Input{Name: "A", Type: credential.OpenAI, Config: address, Secrets: key}, fault.InvalidRequest, []string{credential.AddressPath}},
		"ChatGPT":           {credential.Input{Name: "A", Type: credential.ChatGPT, Secrets: key}, fault.InvalidRequest, []string{"/type"}},
		"another Namespace": {credential.Input{Name: "A", Type: credential.OpenAI, Secrets: foreign}, fault.InvalidRequest, []string{"/secrets/api_key/namespaceId"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := b.Sources.Create(t.Context(), b.Admin, b.Namespace, c.in)
			faulttest.Require(t, err, c.code, c.paths...)
		})
	}
	assert.Equal(t, 1, b.Count("credential_sources"))
}

func TestASourceServesOnlyItsOwnProvider(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.Source("OpenAI", openAI)
	b.Source("Anthropic", anthropic)
	own := b.Source("Own", compatible(b.Provider.URL+"/v1/chat/completions"))
	b.Source("Beside", compatible(b.Provider.URL+"/beside/v1"))
	_, err := b.Sources.Create(t.Context(), b.Admin, b.Namespace, credential.Input{Name: "Host", Type: credential.Bearer, Config: own.Config, Secrets: own.Secrets})
	require.NoError(t, err)
	messages := compatible(b.Provider.URL)
	messages.API = provider.Messages

	assert.Equal(t, []string{"OpenAI"}, usableNames(t, b, b.Admin, openAI))
	assert.Equal(t, []string{"Anthropic"}, usableNames(t, b, b.Admin, anthropic))
	assert.Equal(t, []string{"Host", "Own"}, usableNames(t, b, b.Admin, compatible(b.Provider.URL+"/v1/")))
	assert.Equal(t, []string{"Own"}, usableNames(t, b, b.Admin, messages))
	assert.Empty(t, usableNames(t, b, b.Admin, compatible("")))
	assert.Empty(t, usableNames(t, b, b.Admin, provider.Target{Kind: provider.Echo}))
	assert.Empty(t, usableNames(t, b, member(b, "Bo"), openAI))
	faulttest.Require(t, b.Sources.Try(t.Context(), b.Admin, b.Namespace, own.ID, compatible(b.Provider.URL+"/beside/v1")), fault.InvalidRequest, connection.KeyPath)
	assert.Empty(t, b.Provider.Requests())
}

func TestASourceLendsNothingOnceItsRegistrantHasLostTheSecret(t *testing.T) {
	t.Parallel()
	b := start(t)
	ada, key := memberWithKey(t, b)
	source, err := b.Sources.Create(t.Context(), ada, b.Namespace, credential.ForKey("Team", openAI, key.Ref))
	require.NoError(t, err)
	friend := member(b, "Bo")
	_, err = b.IAM.Grant(t.Context(), ada, access.Source(b.Namespace, source.ID), friend.ID, access.SecretUser)
	require.NoError(t, err)
	require.Equal(t, []string{"Team"}, usableNames(t, b, friend, openAI))

	require.NoError(t, b.Access.Unbind(t.Context(), ada.ID, key.ID))

	for _, actor := range []access.Actor{ada, friend} {
		_, err := b.Sources.RequireUsable(t.Context(), actor, b.Namespace, "/sourceId", source.ID)
		assert.Contains(t, faulttest.Require(t, err, fault.Forbidden, "/sourceId"), "Secret permission “operate”")
		assert.Empty(t, usableNames(t, b, actor, openAI))
	}
	assert.Equal(t, []string{"Team"}, usableNames(t, b, b.Admin, openAI))
	_, err = b.Sources.Update(t.Context(), b.Admin, b.Namespace, source.ID, credential.Patch{Secrets: source.Secrets})
	require.NoError(t, err)
	assert.Equal(t, []string{"Team"}, usableNames(t, b, friend, openAI), "registered anew")
}

func TestChangingTheAddressNeedsTheSecret(t *testing.T) {
	t.Parallel()
	b := start(t)
	source := b.Source("Own", compatible(b.Provider.URL))
	owner := b.Actor("Owner", access.Owner, access.Source(b.Namespace, source.ID))
	require.NoError(t, b.Access.Bind(t.Context(), owner.ID, access.InstallationAdmin, access.Installation()))
	moved := credential.Patch{Config: &credential.Config{BaseURL: b.Provider.URL + "/moved"}}
	updated, err := b.Sources.Update(t.Context(), owner, b.Namespace, source.ID, moved)
	require.NoError(t, err)
	require.Equal(t, *moved.Config, updated.Config)
	require.NoError(t, b.Access.Unbind(t.Context(), owner.ID, access.Installation().ID))

	_, err = b.Sources.Update(t.Context(), owner, b.Namespace, source.ID, credential.Patch{Config: &source.Config})

	faulttest.Require(t, err, fault.Forbidden, "/secrets/api_key")
	assert.Equal(t, 1, b.Count("credential_sources WHERE base_url = ?", updated.Config.BaseURL))
}

func TestAMemberCannotRegisterAnAddressBeyondTheirReach(t *testing.T) {
	t.Parallel()
	b := start(t)
	ada, key := memberWithKey(t, b)

	_, err := b.Sources.Create(t.Context(), ada, b.Namespace, credential.ForKey("Local", compatible(b.Provider.URL), key.Ref))

	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, credential.AddressPath), "--allow-host")
}

func TestTryingASourceNeedsNoRightToItsSecretOrAddress(t *testing.T) {
	t.Parallel()
	b := start(t)
	target := compatible(b.Provider.URL + "/v1")
	source := b.Source("Own", target)
	user := b.Actor("User", access.AgentGrant, access.Source(b.Namespace, source.ID))

	require.NoError(t, b.Sources.Try(t.Context(), user, b.Namespace, source.ID, target))
	assert.Equal(t, apptest.Key, b.Provider.LastRequest().Key)

	faulttest.Require(t, b.Sources.Try(t.Context(), member(b, "Bo"), b.Namespace, source.ID, target), fault.Forbidden)
	b.Provider.SetKey("sk-another-key")
	err := b.Sources.Try(t.Context(), user, b.Namespace, source.ID, target)
	assert.NotContains(t, faulttest.Require(t, err, fault.InvalidRequest, connection.KeyPath), apptest.Key)
}

func TestASourceHoldsItsSecretUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	b := start(t)
	source := b.Source("Team", openAI)
	err := b.Secrets.Delete(t.Context(), b.Admin, b.Namespace, source.SecretID())
	assert.Contains(t, faulttest.Require(t, err, fault.ResourceConflict), "Credential Source “Team”")

	require.NoError(t, b.Sources.Delete(t.Context(), access.Cleanup, b.Namespace, source.ID))

	assert.Zero(t, b.Count("access_bindings WHERE scope_id = ?", source.ID))
	assert.NoError(t, b.Secrets.Delete(t.Context(), b.Admin, b.Namespace, source.SecretID()))
}

func TestTheSourceForAKeyIsStoredAsItWasSent(t *testing.T) {
	t.Parallel()
	b := apptest.New(t, apptest.Options{WithoutSchema: true})
	target := provider.Target{Kind: provider.Compatible, BaseURL: b.Provider.URL, API: provider.Messages}
	sent := credential.ForKey("Claude", target, b.Secret("Key", apptest.Key).Ref)

	stored, err := b.Sources.Create(t.Context(), b.Admin, b.Namespace, sent)

	require.NoError(t, err)
	assert.Equal(t, sent.Config, stored.Config)
	require.NoError(t, stored.Serves(target))
}
