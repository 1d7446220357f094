package remote_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/db"
	"berth/internal/gitproxy/gittest"
	"berth/internal/remote"
	"berth/internal/secret"
	"berth/web/webtest"
)

func TestASecretComesOnlyFromStandardInput(t *testing.T) {
	s := serve(t)
	valueOf := func(id string) string {
		value, _, err := s.Secrets.Unseal(t.Context(), s.Namespace, id)
		require.NoError(t, err)
		return value
	}
	const pem = "-----BEGIN-----\nabc\n-----END-----\n"

	assert.NotContains(t, s.piped(pem, "secret", "create", "--json", "--", "-rf"), "BEGIN")
	id := s.json("secret", "list").Get("0.id").String()
	assert.Equal(t, pem, valueOf(id))
	s.fails(remote.ExitInvalid, "secret", "create", "Key", "a-value")
	for _, bad := range []string{"", "caf\xe9", "sk-…41", strings.Repeat("x", 1<<20)} {
		s.start(strings.NewReader(bad), "secret", "set", id).exits(remote.ExitInvalid)
	}
	assert.Equal(t, pem, valueOf(id))

	p, keyboard := s.atTerminal("secret", "set", id)
	p.answer(keyboard, "(hidden)", "sk-typed")
	p.exits(0)
	assert.Equal(t, "sk-typed", valueOf(id))

	s.run("secret", "rename", id, "翻译")
	s.Agent("Wren")
	assert.Regexp(t, `^NAME {9}UPDATED.*\nKey of Wren  \S.*\n翻译 {9}\S.*\n$`, s.run("secret", "list"))
	assert.Contains(t, s.run("secret", "get", "key of wren"), "Agent “Wren”")
	s.fails(remote.ExitConflict, "secret", "delete", "key of wren", "-y")
	s.fails(remote.ExitUnconfirmed, "secret", "delete", "翻译")
	s.run("secret", "delete", "翻译", "--yes")
	s.fails(remote.ExitNotFound, "secret", "get", id)
}

func TestListsAndLookUpsReadEveryPage(t *testing.T) {
	s := serve(t)
	require.NoError(t, s.DB.Write(t.Context(), func(ctx context.Context) (err error) {
		for i := range db.MaxLimit {
			_, refusal := s.Secrets.Create(ctx, s.Admin, s.Namespace, secret.Input{Name: fmt.Sprintf("%d key", i), Value: "value"})
			err = errors.Join(err, refusal)
		}
		return err
	}))
	last := s.Secret("Key", "value")

	assert.Len(t, s.json("secret", "list").Array(), db.MaxLimit+1)
	assert.Equal(t, last.ID, s.json("secret", "get", "key").Get("id").String())
}

func TestTheNamespaceDefaultsSensibly(t *testing.T) {
	s := serve(t)
	team := s.json("namespace", "create", "Team").Get("id").String()
	s.piped("value", "secret", "create", "Theirs", "-n", "team")
	s.Secret("Ours", "value")
	names := func(s site, flags ...string) string {
		return s.json(append([]string{"secret", "list"}, flags...)...).Get("#.name").Raw
	}

	assert.Equal(t, `["Ours"]`, names(s))
	assert.Equal(t, `["Theirs"]`, names(s, "--namespace", team))
	member := s.as(s.Actor("Member", access.NamespaceAdmin, access.Namespace(team)))
	assert.Equal(t, `["Theirs"]`, names(member))
	member.fails(remote.ExitNotFound, "secret", "list", "-n", "default")
	member.fails(remote.ExitDenied, "namespace", "create", "Mine")
	s.as(s.Nobody("Nobody")).fails(remote.ExitDenied, "secret", "list")

	s.run("namespace", "rename", "default", "Ops")
	assert.Contains(t, s.fails(remote.ExitInvalid, "secret", "list"), "--namespace")
	s.fails(remote.ExitConflict, "namespace", "delete", "team", "-y")
	s.run("secret", "delete", "theirs", "-y", "-n", "team")
	s.run("namespace", "delete", "team", "-y")
	assert.Equal(t, `["Ours"]`, names(s))
}

func TestAWrongAddressOrKeyIsExplained(t *testing.T) {
	s := serve(t)
	at := func(url string) site {
		return site{Site: &webtest.Site{URL: url}, t: t, key: s.key}
	}
	withKey := func(key string) site { return site{Site: s.Site, t: t, key: key} }
	var followed bool
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, "/login", http.StatusFound)
		case r.URL.Path == "/login":
			followed = true
		default:
			_, _ = w.Write([]byte(`{"data": []}`))
		}
	}))
	t.Cleanup(proxy.Close)

	at(s.URL+"/console/").run("agent", "list")
	withKey(" "+s.key+"\r\n").run("agent", "list")
	assert.Contains(t, withKey("").fails(remote.ExitDenied, "agent", "list"), "Set BERTH_API_KEY")
	assert.NotContains(t, withKey(s.key+"x").fails(remote.ExitDenied, "agent", "list"), s.key)
	assert.Contains(t, at("berth.internal").fails(remote.ExitInvalid, "agent", "list"), "http or https")
	assert.Contains(t, at(proxy.URL).fails(remote.ExitUnavailable, "agent", "list"), "not as Berth does")
	assert.Contains(t, at(proxy.URL+"/moved").fails(remote.ExitUnavailable, "agent", "list"), "redirects to /login")
	proxy.Close()
	assert.False(t, followed, "the key went along with a redirect")
	assert.Contains(t, at(proxy.URL).fails(remote.ExitUnavailable, "agent", "list"), "did not answer at "+proxy.URL)
}

func TestWorkInAWorktreeIsLostOnlyByForce(t *testing.T) {
	s := serve(t)
	s.piped(gittest.Token, "secret", "create", "Token")
	s.run("repo", "create", "api", gittest.New(t).Repo("api").URL, "--secret", "token", "--profiles", "git-read,git-write")
	assert.Contains(t, s.run("repo", "test", "API"), "Default branch: main")
	id := s.json("agent", "create", "Wren", "--repo", "api", "--profile", "git-write").Get("id").String()
	assert.Contains(t, s.run("repo", "get", "api"), "Agent “Wren”")
	assert.Contains(t, s.run("agent", "get", "wren"), "api (Contribute)")

	card := s.json("worktree", "create", "wren", "fix-login")
	assert.Contains(t, s.run("worktree", "list", "wren"), card.Get("branch").String())
	assert.Equal(t, "You said: Hello\n", s.run("worktree", "chat", "wren", "fix-login", "Hello"))
	s.run("worktree", "stop", "wren", "fix-login")
	s.Shell(id, `echo draft > "$1/notes"`, card.Get("directory").String())

	assert.Contains(t, s.fails(remote.ExitConflict, "agent", "delete", "wren", "-y"), "fix-login: 1 uncommitted change")
	assert.Contains(t, s.fails(remote.ExitConflict, "worktree", "delete", "wren", "fix-login", "-y"), "add --force")
	s.fails(remote.ExitUnconfirmed, "worktree", "delete", "wren", "fix-login", "--force")
	s.run("worktree", "delete", "wren", "fix-login", "--force", "-y")
	assert.NoDirExists(t, s.InWorkspace(id, card.Get("directory").String()))

	mend := s.driver.Fail(apptest.BeforeTrash, errors.New("the disk is read-only"))
	assert.Contains(t, s.fails(remote.ExitWorkFailed, "agent", "delete", "wren", "-y"), "Still there")
	mend()
	s.run("agent", "delete", "wren", "-y")
}
