package console

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/db"
	"berth/internal/iam"
	"berth/templates/sharing"
)

// The parts that the pages of people, groups and service principals share.

// answer is what a post adds to such a page when it is drawn again.
type answer struct {
	roleRefusal, keyRefusal error
	issued                  account.IssuedKey
}

func revokeKey(r *request) error {
	if err := r.app.Accounts.RevokeKey(r.ctx, r.actor, r.id()); err != nil {
		return err
	}
	return r.done("Revoked the key", r.back())
}

// holdings loads a principal's Roles for the page at path.
func (r *request) holdings(principalID, path string) (sharing.Holdings, error) {
	listing, place := r.listing(path)
	page, err := r.app.IAM.Holdings(r.ctx, r.actor, principalID, place)
	listing.Next = page.Next
	return sharing.Holdings{Listing: listing, PrincipalID: principalID, Items: page.Items}, err
}

// keptHoldings is [request.holdings] for an administrator, who can change them.
func (r *request) keptHoldings(principalID, path string, refusal error) (sharing.Holdings, error) {
	view, err := r.holdings(principalID, path)
	if err != nil {
		return view, err
	}
	choice, err := r.roleChoice(refusal)
	view.Choice = &choice
	return view, err
}

func (r *request) roleChoice(refusal error) (sharing.RoleChoice, error) {
	offer, err := r.app.IAM.Offer(r.ctx, r.actor, r.home())
	return sharing.RoleChoice{
		Roles: offer.Roles, AnyPlace: r.ofInstallation,
		Where: r.posted("where"), Role: r.posted("roleId"), Problems: r.problemsOf(refusal),
	}, err
}

// chosenRole reads a posted [sharing.RoleChoice].
func (r *request) chosenRole() (access.Role, access.Resource) {
	role, where := access.Role(r.posted("roleId")), r.posted("where")
	if !r.ofInstallation || where == sharing.Everywhere || role == access.InstallationAdmin {
		return role, r.home()
	}
	return role, access.Namespace(where)
}

func (r *request) giveChosenRole(ctx context.Context, principalID string) (iam.Binding, error) {
	role, scope := r.chosenRole()
	return r.app.IAM.Grant(ctx, r.actor, scope, principalID, role)
}

// keys loads a principal's API keys for the page at path.
func (r *request) keys(principalID, path string, a answer) (sharing.Keys, error) {
	page, err := r.app.Accounts.Keys(r.ctx, r.actor, principalID, db.Range{Limit: db.MaxLimit})
	view := sharing.Keys{Path: path, PrincipalID: principalID, Items: page.Items, Issued: a.issued, Problems: r.problemsOf(a.keyRefusal)}
	if a.keyRefusal != nil {
		view.Name, view.ExpiresIn = r.posted("name"), r.posted("expiresIn")
	}
	return view, err
}

func (r *request) postedKey() account.KeyInput {
	in := account.KeyInput{Name: strings.TrimSpace(r.posted("name"))}
	if lifetime := r.posted("expiresIn"); lifetime != sharing.Never {
		// What is not a number becomes zero, which the operation refuses.
		seconds, _ := strconv.ParseInt(lifetime, 10, 64)
		in.ExpiresIn = &seconds
	}
	return in
}

// denial returns the refusal if no correction to the form can mend it.
func (a answer) denial() error {
	if refusal := cmp.Or(a.roleRefusal, a.keyRefusal); isDenial(refusal) {
		return refusal
	}
	return nil
}
