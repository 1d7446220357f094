package account_test

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/argon2"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/fault/faulttest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	email    = "ada@example.com"
	password = "crème brûlée for two"
	address  = "192.0.2.1"
)

type fixture struct {
	*apptest.Berth
	t *testing.T
}

func unclaimed(t *testing.T) fixture {
	t.Helper()
	return fixture{apptest.New(t, apptest.Options{WithoutSchema: true}), t}
}

// claimed also returns the first administrator's session.
func claimed(t *testing.T) (fixture, string) {
	t.Helper()
	f := unclaimed(t)
	session, err := f.redeem(f.link(), email, password)
	require.NoError(t, err)
	return f, session
}

func (f fixture) link() string {
	f.t.Helper()
	token, err := f.Accounts.IssueLink(f.t.Context(), "")
	require.NoError(f.t, err)
	return token
}

func (f fixture) redeem(link, email, password string) (string, error) {
	return f.Accounts.RedeemLink(f.t.Context(), link, account.NewCredentials{Email: email, Password: password})
}

func (f fixture) signIn(email, password string) (string, error) {
	return f.Accounts.SignIn(f.t.Context(), account.Credentials{Email: email, Password: password}, address)
}

func (f fixture) requireEnded(session string) {
	f.t.Helper()
	_, err := f.Accounts.SessionActor(f.t.Context(), session)
	faulttest.Require(f.t, err, fault.Unauthenticated)
}

func TestTheFirstLinkMakesAnAdministratorOnce(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	link := f.link()
	_, err := f.redeem(link, "ada", "short")
	faulttest.Require(t, err, fault.InvalidRequest, "/email", "/password")

	session, err := f.redeem(link, " "+email, password)
	require.NoError(t, err)

	person, err := f.Accounts.SessionActor(t.Context(), session)
	require.NoError(t, err)
	assert.Equal(t, email, person.Name)
	require.NoError(t, f.Access.Require(t.Context(), person, access.Administer, access.Installation()))
	_, err = f.redeem(link, "eve@example.com", password)
	faulttest.Require(t, err, fault.NotFound)
}

func TestOnlyOneOfSeveralSimultaneousClaimsSucceeds(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	first, second := f.link(), f.link()
	var claims sync.WaitGroup
	var won atomic.Int32
	for i, link := range []string{first, first, second, second} {
		claims.Go(func() {
			if _, err := f.redeem(link, strconv.Itoa(i)+email, password); err == nil {
				won.Add(1)
			} else {
				assert.True(t, fault.Is(err, fault.NotFound), err)
			}
		})
	}
	claims.Wait()

	assert.EqualValues(t, 1, won.Load())
	assert.Equal(t, 1, f.Count(`people`))
}

func TestALaterLinkReplacesThePasswordAndEndsEverySession(t *testing.T) {
	t.Parallel()
	f, session := claimed(t)
	link, spare := f.link(), f.link()

	_, err := f.redeem(link, "eve@example.com", "a different password")
	require.NoError(t, err)

	f.requireEnded(session)
	_, err = f.Accounts.LinkHolder(t.Context(), spare)
	faulttest.Require(t, err, fault.NotFound)
	_, err = f.signIn(email, password)
	faulttest.Require(t, err, fault.Unauthenticated)
	_, err = f.signIn(email, "a different password")
	require.NoError(t, err)
	_, err = f.Accounts.IssueLink(t.Context(), "eve@example.com")
	faulttest.Require(t, err, fault.NotFound, "/email")
}

func TestSigningInIgnoresTheEmailsCaseAndHowAccentsAreComposed(t *testing.T) {
	t.Parallel()
	f, _ := claimed(t)

	_, err := f.signIn(" ADA@example.com ", "cre\u0300me bru\u0302le\u0301e for two")

	assert.NoError(t, err)
}

func TestKnownAndUnknownEmailsAreRefusedAndThrottledAlike(t *testing.T) {
	t.Parallel()
	f, _ := claimed(t)
	answers := func(email string) (all []string) {
		for range 6 {
			_, err := f.signIn(email, "a wrong password")
			all = append(all, string(fault.From(err).Code)+": "+fault.From(err).Message)
		}
		return all
	}

	known := answers(email)

	assert.Equal(t, known, answers("eve@example.com"))
	assert.Contains(t, known[4], fault.Unauthenticated)
	assert.Contains(t, known[5], fault.RateLimited)
	_, err := f.signIn(email, password)
	faulttest.Require(t, err, fault.RateLimited)
	assert.Equal(t, 10, f.Count(`audit_events WHERE action = 'sign-in' AND outcome = 'refused'`))
}

func TestSuccessfulSignInsAreNotThrottled(t *testing.T) {
	t.Parallel()
	f, _ := claimed(t)
	for range 6 {
		_, err := f.signIn(email, password)
		require.NoError(t, err)
	}
}

func TestSigningOutEndsOnlyThatSession(t *testing.T) {
	t.Parallel()
	f, laptop := claimed(t)
	phone, err := f.signIn(email, password)
	require.NoError(t, err)
	person, err := f.Accounts.SessionActor(t.Context(), phone)
	require.NoError(t, err)

	require.NoError(t, f.Accounts.SignOut(t.Context(), person, phone))

	f.requireEnded(phone)
	_, err = f.Accounts.SessionActor(t.Context(), laptop)
	assert.NoError(t, err)
}

func TestSessionsLinksAndKeysExpire(t *testing.T) {
	t.Parallel()
	f, session := claimed(t)
	link := f.link()
	key, err := f.Accounts.IssueAdminKey(t.Context(), account.KeyInput{Name: "CI", ExpiresIn: new(int64(3600))})
	require.NoError(t, err)
	_, err = f.Accounts.KeyActor(t.Context(), key.Value)
	require.NoError(t, err)

	for _, table := range []string{"sessions", "sign_in_links", "api_keys"} {
		f.Exec(`UPDATE `+table+` SET expires_at = ?`, time.Now().Add(-time.Second))
	}

	f.requireEnded(session)
	_, err = f.redeem(link, email, password)
	faulttest.Require(t, err, fault.NotFound)
	_, err = f.Accounts.KeyActor(t.Context(), key.Value)
	faulttest.Require(t, err, fault.Unauthenticated)
	require.NoError(t, f.Accounts.Expire(t.Context()))
	assert.Zero(t, f.Count(`sessions`)+f.Count(`sign_in_links`))
}

func TestAKeyAdministersUntilAnAdministratorRevokesIt(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	issued, err := f.Accounts.IssueAdminKey(t.Context(), account.KeyInput{Name: "CI"})
	require.NoError(t, err)
	token := issued.Value
	assert.Zero(t, f.Count(`api_keys WHERE instr(CAST(token_hash AS TEXT), ?)`, token))
	holder, err := f.Accounts.KeyActor(t.Context(), token+"\n")
	require.NoError(t, err)
	keys, err := f.Accounts.Keys(t.Context(), holder, "", db.Range{})
	require.NoError(t, err)
	require.Len(t, keys.Items, 1)
	id := keys.Items[0].ID

	localAdmin := f.Actor("Local admin", access.NamespaceAdmin, access.Namespace(f.Namespace))
	faulttest.Require(t, f.Accounts.RevokeKey(t.Context(), localAdmin, id), fault.Forbidden)
	require.NoError(t, f.Accounts.RevokeKey(t.Context(), f.Admin, id))

	_, err = f.Accounts.KeyActor(t.Context(), token)
	faulttest.Require(t, err, fault.Unauthenticated)
	faulttest.Require(t, f.Accounts.RevokeKey(t.Context(), f.Admin, id), fault.NotFound)
}

func TestNoKeyOutlastsTheKeyThatMadeIt(t *testing.T) {
	t.Parallel()
	f := unclaimed(t)
	first, err := f.Accounts.IssueAdminKey(t.Context(), account.KeyInput{Name: "CI", ExpiresIn: new(int64(3600))})
	require.NoError(t, err)
	holder, err := f.Accounts.KeyActor(t.Context(), first.Value)
	require.NoError(t, err)
	expiry := func(seconds *int64) *time.Time {
		next, err := f.Accounts.IssueServiceKey(t.Context(), holder, holder.ID, account.KeyInput{Name: "Next", ExpiresIn: seconds})
		require.NoError(t, err)
		return next.ExpiresAt
	}

	assert.Equal(t, first.ExpiresAt, expiry(nil))
	assert.Equal(t, first.ExpiresAt, expiry(new(int64(7200))))
	assert.Less(t, *expiry(new(int64(60))), *first.ExpiresAt)
}

func TestAPasswordIsStoredAsItsArgon2idHash(t *testing.T) {
	t.Parallel()
	f, _ := claimed(t)
	stored, err := db.Get(t.Context(), f.Installation.DB, nil, db.Column[string], `SELECT password_hash FROM people WHERE password_hash <> ''`)
	require.NoError(t, err)
	var salt, key []byte
	_, err = fmt.Sscanf(stored, "argon2id m=19456 t=2 salt=%x key=%x", &salt, &key)
	require.NoError(t, err)

	assert.Equal(t, argon2.IDKey([]byte(password), salt, 2, 19456, 1, 32), key)
}
