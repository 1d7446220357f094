package credential_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/chatgpt/chatgpttest"
	"berth/internal/connection"
	"berth/internal/credential"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
	"berth/internal/provider/providertest"
)

func begin(t *testing.T, b *apptest.Berth, actor access.Actor) credential.SignIn {
	t.Helper()
	signIn, err := b.Sources.BeginSignIn(t.Context(), actor, b.Namespace)
	require.NoError(t, err)
	return signIn
}

func poll(t *testing.T, b *apptest.Berth, actor access.Actor, id string) credential.SignIn {
	t.Helper()
	signIn, err := b.Sources.PollSignIn(t.Context(), actor, b.Namespace, id)
	assert.NoError(t, err)
	return signIn
}

func TestAnApprovedSignInMakesOneSourceThatItsAuthorOwns(t *testing.T) {
	t.Parallel()
	b := start(t)
	author := member(b, "Ada")
	begun := begin(t, b, author)
	b.ChatGPT.Approve(begun.UserCode)

	var polls sync.WaitGroup
	for range 4 {
		polls.Go(func() { assert.Equal(t, credential.SignInDone, poll(t, b, author, begun.ID).State) })
	}
	polls.Wait()

	done := poll(t, b, author, begun.ID)
	assert.Equal(t, chatgpttest.Email, done.Email)
	assert.Equal(t, 1, b.Count("credential_sources"))
	require.NoError(t, b.Sources.Try(t.Context(), author, b.Namespace, done.SourceID, openAI))
	_, err := b.Sources.RequireUsable(t.Context(), member(b, "Bo"), b.Namespace, "/sourceId", done.SourceID)
	faulttest.Require(t, err, fault.Forbidden)
	assert.Equal(t, chatgpttest.Email+" ChatGPT 2", b.ChatGPTSource().Name)
	require.NoError(t, b.Sources.Delete(t.Context(), author, b.Namespace, done.SourceID))
}

func TestASignInEndsWithItsReason(t *testing.T) {
	t.Parallel()
	b := start(t)
	for want, end := range map[credential.SignInState]func(string){credential.SignInExpired: b.ChatGPT.Expire, credential.SignInFailed: b.ChatGPT.Deny} {
		begun := begin(t, b, b.Admin)
		end(begun.UserCode)

		ended := poll(t, b, b.Admin, begun.ID)

		assert.Equal(t, want, ended.State)
		assert.Contains(t, ended.Reason, "Sign in again")
	}
	assert.Zero(t, b.Count("credential_sources"))
}

func TestChatGPTIsNotAskedAgainBeforeItsInterval(t *testing.T) {
	t.Parallel()
	b := start(t)
	begun := begin(t, b, b.Admin)
	b.ChatGPT.SetDown(true)
	began := time.Now()
	still, err := b.Sources.PollSignIn(t.Context(), b.Admin, b.Namespace, begun.ID)
	faulttest.Require(t, err, fault.DependencyUnavailable)
	assert.Equal(t, begun, still)
	b.ChatGPT.SetDown(false)
	b.ChatGPT.Approve(begun.UserCode)

	require.Eventually(t, func() bool { return poll(t, b, b.Admin, begun.ID).State == credential.SignInDone }, time.Minute, 50*time.Millisecond)

	// A lower bound, which a slow machine cannot break.
	assert.GreaterOrEqual(t, time.Since(began), time.Second)
}

func TestASignInIsItsAuthorsAloneAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	b := start(t)
	author := member(b, "Ada")
	begun := begin(t, b, author)
	b.ChatGPT.Approve(begun.UserCode)

	_, err := b.Sources.PollSignIn(t.Context(), b.Admin, b.Namespace, begun.ID)
	faulttest.Require(t, err, fault.NotFound)
	faulttest.Require(t, b.Sources.CancelSignIn(t.Context(), b.Admin, b.Namespace, begun.ID), fault.NotFound)
	require.NoError(t, b.Sources.CancelSignIn(t.Context(), author, b.Namespace, begun.ID))

	_, err = b.Sources.PollSignIn(t.Context(), author, b.Namespace, begun.ID)
	faulttest.Require(t, err, fault.NotFound)
	assert.Zero(t, b.Count("credential_sources"))
}

func TestASignInIsSealedAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	first := start(t)
	begun := begin(t, first, first.Admin)
	assert.Zero(t, first.Count("chatgpt_sign_ins WHERE instr(sealed_attempt, ?)", []byte(begun.UserCode)))
	first.Shutdown()
	second := apptest.New(t, apptest.Options{
		WithoutSchema: true, DataDir: first.Installation.Dir,
		Adjust: func(parts *app.Parts) { parts.ChatGPT = *first.ChatGPT.Client() },
	})

	first.ChatGPT.Approve(begun.UserCode)

	assert.Equal(t, credential.SignInDone, poll(t, second, first.Admin, begun.ID).State)
}

func TestOnlyOldSignInsAreForgotten(t *testing.T) {
	t.Parallel()
	b := start(t)
	old, recent := begin(t, b, b.Admin), begin(t, b, b.Admin)
	b.Exec(`UPDATE chatgpt_sign_ins SET expires_at = ? WHERE id = ?`, time.Now().AddDate(0, 0, -2), old.ID)

	require.NoError(t, b.Tidy(t.Context()))

	assert.Equal(t, 1, b.Count("chatgpt_sign_ins"))
	assert.Equal(t, credential.SignInPending, poll(t, b, b.Admin, recent.ID).State)
}

func TestTokensAreRefreshedOnceHoweverManyNeedThem(t *testing.T) {
	t.Parallel()
	for name, staleSource := range map[string]func(*apptest.Berth) credential.Source{
		"about to expire": func(b *apptest.Berth) credential.Source {
			b.ChatGPT.SetLifetime(time.Minute)
			defer b.ChatGPT.SetLifetime(time.Hour)
			return b.ChatGPTSource()
		},
		"ended early": func(b *apptest.Berth) credential.Source {
			defer b.ChatGPT.RevokeAccess()
			return b.ChatGPTSource()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := start(t)
			source := staleSource(b)

			var calls sync.WaitGroup
			for range 6 {
				calls.Go(func() { assert.NoError(t, b.Sources.Try(t.Context(), b.Admin, b.Namespace, source.ID, openAI)) })
			}
			calls.Wait()

			assert.Equal(t, 1, b.ChatGPT.Refreshes())
		})
	}
}

func TestATokenThatStillWorksOutlastsAnOutageOfTheSignInService(t *testing.T) {
	t.Parallel()
	b := start(t)
	b.ChatGPT.SetLifetime(4 * time.Minute)
	source := b.ChatGPTSource()
	b.ChatGPT.SetDown(true)

	assert.NoError(t, b.Sources.Try(t.Context(), b.Admin, b.Namespace, source.ID, openAI))
}

func TestAnEndedSignInIsMarkedAndNoLongerOffered(t *testing.T) {
	t.Parallel()
	b := start(t)
	source := b.ChatGPTSource()
	b.ChatGPT.SignOut()

	err := b.Sources.Try(t.Context(), b.Admin, b.Namespace, source.ID, openAI)

	assert.Contains(t, faulttest.Require(t, err, fault.InvalidRequest, connection.KeyPath), "Sign in to ChatGPT again")
	source, err = b.Sources.Get(t.Context(), b.Admin, b.Namespace, source.ID)
	require.NoError(t, err)
	assert.Equal(t, credential.SignedOut, source.State)
	assert.Empty(t, usableNames(t, b, b.Admin, openAI))
}

func TestTryingChatGPTNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	b := start(t)
	source := b.ChatGPTSource()
	b.ChatGPT.Model.Script(providertest.Status(403), providertest.Status(429), providertest.Status(503))
	try := func() error { return b.Sources.Try(t.Context(), b.Admin, b.Namespace, source.ID, openAI) }

	faulttest.Require(t, try(), fault.InvalidRequest, connection.KeyPath)
	assert.Contains(t, faulttest.Require(t, try(), fault.DependencyUnavailable), "usage limit")
	assert.Contains(t, faulttest.Require(t, try(), fault.DependencyUnavailable), "503")
}
