package iam

import (
	"context"
	"database/sql"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/naming"
)

// AddGroup returns the group that the OpenID provider calls name, so that it can
// be given Roles before any of its members has signed in.
func (s *Service) AddGroup(ctx context.Context, actor access.Actor, name string) (group access.Principal, err error) {
	err = s.Access.Change(ctx, actor, access.Administer, access.Installation(), func(ctx context.Context) error {
		audit.Describe(ctx, "create", "")
		if err := naming.Check("Group name", name); err != nil {
			return err
		}
		group, err = s.ensureGroup(ctx, name)
		audit.Concerning(ctx, string(access.Group), group.ID, name)
		return err
	})
	return group, err
}

// Members lists the people who were in a group when they last signed in.
func (s *Service) Members(ctx context.Context, actor access.Actor, groupID string, r db.Range) (db.Page[access.Principal], error) {
	if _, err := s.Principal(ctx, actor, access.Installation(), access.Group, groupID); err != nil {
		return db.Page[access.Principal]{}, err
	}
	return db.Paged(ctx, s.DB, r, access.ScanPrincipal, placeOf, `
		SELECT `+access.PrincipalColumns+` FROM memberships JOIN principals ON id = member_id
		WHERE subject_id = :group AND id <> :group AND `+afterPlace, sql.Named("group", groupID))
}

// SetGroups is the part of a sign-in that records the provider's word. Groups
// that Berth has not been told of are left out: people are often in hundreds.
func (s *Service) SetGroups(ctx context.Context, personID string, names []string) error {
	if err := s.withdraw(ctx, `DELETE FROM memberships WHERE member_id = ?1 AND subject_id <> ?1`, personID); err != nil {
		return err
	}
	return s.DB.Exec(ctx, `INSERT INTO memberships (member_id, subject_id) SELECT ?, id FROM (`+namedGroups+`)`, personID, db.JSON(names))
}

// AnyHasRole reports whether one of the named groups has been given a Role.
func (s *Service) AnyHasRole(ctx context.Context, names []string) (bool, error) {
	return db.Get(ctx, s.DB, nil, db.Column[bool], `SELECT EXISTS (SELECT 1 FROM access_bindings WHERE subject_id IN (`+namedGroups+`))`, db.JSON(names))
}

// Names are compared exactly: at some providers anyone can make a group that
// differs from another only in case.
const namedGroups = `SELECT id FROM principals WHERE kind = 'group' AND name IN (SELECT value FROM json_each(?))`

func (s *Service) ensureGroup(ctx context.Context, name string) (access.Principal, error) {
	id, err := db.Get(ctx, s.DB, nil, db.Column[string], namedGroups, db.JSON([]string{name}))
	if err == nil && id == "" {
		var made access.Actor
		made, err = s.Access.AddPrincipal(ctx, access.Group, "", name)
		id = made.ID
	}
	return access.Principal{ID: id, Kind: access.Group, Name: name}, err
}
