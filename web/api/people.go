package api

import (
	"context"
	"time"

	"berth/internal/access"
	"berth/internal/account"
	"berth/internal/db"
)

const (
	peoplePath = iamPath + "/people"
	personPath = peoplePath + "/{personId}"
)

// PersonParam is the input of a route beneath a person.
type PersonParam struct {
	PersonID string `path:"personId"`
}

type listPeopleRequest struct {
	PageParams
	Search string `query:"q" doc:"Part of an email."`
}

type personPatch struct {
	Disabled bool `json:"disabled"`
}

type updatePersonRequest struct {
	PersonParam
	Body personPatch
}

type linkRequest struct {
	PersonParam
	IdempotencyParam
}

type signInLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expiresAt"`
}

func (s *server) peopleRoutes() {
	list(s, route{pattern: "GET " + peoplePath, id: "listPeople", summary: "List people"},
		func(ctx context.Context, actor access.Actor, in *listPeopleRequest) (db.Page[account.Person], error) {
			return s.Accounts.People(ctx, actor, in.Search, in.page())
		})

	create(s, route{pattern: "POST " + peoplePath, id: "invitePerson", summary: "Invite a person"},
		func(ctx context.Context, actor access.Actor, in *rootCreateRequest[account.Invitation]) (account.Person, error) {
			return s.Accounts.Invite(ctx, actor, in.Body)
		})

	one(s, route{pattern: "GET " + personPath, id: "getPerson", summary: "Get a person"},
		func(ctx context.Context, actor access.Actor, in *PersonParam) (account.Person, error) {
			return s.Accounts.Person(ctx, actor, in.PersonID)
		})

	one(s, route{pattern: "PATCH " + personPath, id: "updatePerson", summary: "Disable or enable a person"},
		func(ctx context.Context, actor access.Actor, in *updatePersonRequest) (account.Person, error) {
			return s.Accounts.SetDisabled(ctx, actor, in.PersonID, in.Body.Disabled)
		})

	none(s, route{pattern: "DELETE " + personPath, id: "uninvitePerson", summary: "Remove a person who has never signed in"},
		func(ctx context.Context, actor access.Actor, in *PersonParam) error {
			return s.Accounts.Uninvite(ctx, actor, in.PersonID)
		})

	create(s, route{pattern: "POST " + personPath + "/link", id: "createSignInLink", summary: "Make a one-time sign-in link"},
		func(ctx context.Context, actor access.Actor, in *linkRequest) (signInLink, error) {
			link, err := s.Accounts.NewLink(ctx, actor, in.PersonID)
			return signInLink{URL: s.linkURL(link.Token), ExpiresAt: link.ExpiresAt}, err
		})
}
