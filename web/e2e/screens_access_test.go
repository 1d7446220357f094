package e2e

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/capability"
	"berth/internal/creation"
	"berth/web/console"
	"berth/web/webtest"
)

const longEmail = "maximiliana.featherstonehaugh@payments.eu.example.com"

func TestScreensOfPeopleAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	site.Enroll(site.Nobody(longEmail))
	p := signedIn(t, site, site.URL, "/installation/people")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.expectStatus(http.StatusInternalServerError)
	p.click("Invite")
	p.fill("Email", "grace")
	p.pressEnter()
	p.see("Nobody was invited")
	p.inspect("invite-refused")
	p.fill("Email", colleague)
	p.pressEnter()
	p.shownOnce("one-time-link", "")
	p.inspect("person-invited")

	p.click("People")
	p.click(longEmail)
	p.click("Disable")
	p.click("Disable person")
	p.see("no effect while")
	p.inspect("person-disabled")
	p.click("People")
	p.see("Last sign-in")
	p.inspect("people")

	p.click("Groups")
	p.click("Add group")
	p.fill("Group name", "platform-engineering")
	p.pressEnter()
	p.see("Nobody in this group")
	p.inspect("group")
	p.click("Installation")
	p.click("Who has access")
	p.see("holds in every Namespace")
	p.inspect("access-installation")

	site.Exec(`UPDATE people SET created_at = 'damaged'`)
	p.click("People")
	p.see("This page could not be loaded")
	p.inspect("people-failing")
}

func TestScreensOfRolesAndKeysAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	p := signedIn(t, site, site.URL, "/access/roles/new")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.click("deploy")
	p.click("operate")
	p.click("Save Role")
	p.see("The Role was not saved")
	p.inspect("role-refused")
	p.fill("Role name", "Releaser")
	p.click("Save Role")
	p.see("Agent: chat, read logs and stop · deploy")
	p.inspect("roles")
	p.click("Member")
	p.see("A built-in Role")
	p.inspect("role-built-in")

	p.click("Access")
	p.click("Service principals")
	p.see("No service principals")
	p.inspect("principals-empty")
	p.click("Create service principal")
	p.fill("Name", "Release pipeline")
	p.pressEnter()
	p.click("Create API key")
	p.fill("Key name", "Nightly build")
	p.pressEnter()
	p.shownOnce("issued-key", "")
	p.inspect("principal-key")
	p.click("Revoke")
	p.inspect("key-revoke")
	p.click("Cancel")
	p.click("Service principals")
	p.see("An identity for a script")
	p.inspect("principals")
}

func TestScreensOfSharingAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	a := site.Agent("Release notes")
	site.Enroll(site.Actor(longEmail, access.Builder, access.Namespace(site.Namespace)))
	grace := site.Enroll(site.Actor(colleague, access.Member, access.Namespace(site.Namespace)))
	p := signedIn(t, site, site.URL, "/access")
	p.expectStatus(http.StatusUnprocessableEntity)
	p.inspect("access-namespace")

	p.open(site.URL + "/console/agents/" + a.ID + "/access")
	p.click("Share")
	p.fill("Who", "grace")
	p.pressEnter()
	p.see("No access was given")
	p.inspect("share-refused")
	p.fill("Who", colleague)
	p.pressEnter()
	p.see("Gave the Role “Operator”")
	p.inspect("agent-access")

	p.open(site.URL + "/console/secrets/" + a.HarnessAuth.SecretID())
	p.click("Share")
	p.fill("Who", colleague)
	p.pressEnter()
	p.see("Gave the Role")
	p.inspect("secret-holders")

	site.APIKey(grace)
	p.open(site.URL + "/console/installation/people/" + grace.ID)
	p.inspect("person")
}

// unreadPermissions is the form's reads while that of permissions fails.
type unreadPermissions struct {
	creation.Reads
	failing atomic.Bool
}

func (r *unreadPermissions) Permissions(ctx context.Context, actor access.Actor, namespaceID string) (capability.Permissions, error) {
	if r.failing.Load() {
		return capability.Permissions{}, errors.New("injected fault")
	}
	return r.Reads.Permissions(ctx, actor, namespaceID)
}

func TestScreensOfAMemberAreAccessible(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{})
	reads := &unreadPermissions{Reads: site.Creations.Reads}
	site.Creations.Reads = reads
	grace := site.Enroll(site.Actor(colleague, access.Member, access.Namespace(site.Namespace)))
	link, err := site.Accounts.NewLink(t.Context(), site.Admin, grace.ID)
	require.NoError(t, err)
	p := newPage(t)
	p.expectStatus(http.StatusUnprocessableEntity)
	p.expectStatus(http.StatusForbidden)
	p.open(site.URL + console.WelcomePath(link.Token))
	p.fill("Password", password)
	p.pressEnter()
	p.startAgent()
	p.see("no Secrets here yet")
	p.inspect("member-form-empty")

	site.Secret("Payroll key", "sk-payroll-5521")
	require.NoError(t, site.Access.Bind(t.Context(), grace.ID, access.SecretUser, access.Secret(site.Namespace, site.Secret("Team key", apptest.Key).ID)))
	p.fill("Agent name", "Triage")
	p.click("Team key")
	p.seeIn("#summary", "Team key")
	p.inspect("member-form")
	form := p.url()

	p.click(colleague)
	p.fill("Current password", "not the password")
	p.fill("New password", password)
	p.pressEnter()
	p.see("Your password was not changed")
	require.Equal(t, password, p.value("New password"))
	p.inspect("account-refused")

	reads.failing.Store(true)
	p.open(form)
	p.see("is unchecked")
	p.inspect("member-form-unchecked")
	reads.failing.Store(false)
	site.Exec(`UPDATE access_bindings SET role_id = ? WHERE role_id = ?`, access.Viewer, access.Member)
	p.click("Retry permission check")
	p.see("is refused")
	p.inspect("member-form-refused")
}
