package access

import (
	"context"

	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

// Principal is anything that can be given a Role.
type Principal struct {
	ID   string        `json:"id"`
	Kind PrincipalKind `json:"kind"`
	Name string        `json:"name"`
	// NamespaceID is the only Namespace in which it can hold Roles, if there is one.
	NamespaceID string `json:"namespaceId,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`
}

// Actor is the principal at work.
func (p Principal) Actor() Actor { return Actor{ID: p.ID, Name: p.Name} }

// PrincipalKind tells principals apart.
type PrincipalKind string

// The kinds of principal.
const (
	Person PrincipalKind = "person"
	// Group has as its members the people whom an OpenID provider puts in it.
	Group PrincipalKind = "group"
	// Service is a program that signs in with an API key.
	Service PrincipalKind = "service"
	// OfAgent is the identity under which one Agent's Secrets are opened.
	OfAgent PrincipalKind = "agent"
)

var idPrefixes = map[PrincipalKind]string{Person: "usr", Group: "grp", Service: "sp", OfAgent: "sp"}

// PrincipalColumns are what [Principal.Fields] scans, from the table principals.
const PrincipalColumns = `principals.id, principals.kind, principals.name, coalesce(principals.namespace_id, ''), principals.disabled`

// Fields are the destinations for [PrincipalColumns].
func (p *Principal) Fields() []any {
	return []any{&p.ID, &p.Kind, &p.Name, &p.NamespaceID, &p.Disabled}
}

// ScanPrincipal scans a row of [PrincipalColumns].
func ScanPrincipal(row db.Row) (p Principal, err error) {
	err = row.Scan(p.Fields()...)
	return p, err
}

// The methods below are parts of an operation, which has already authorized.

// AddPrincipal makes a principal that holds no Role.
func (c *Control) AddPrincipal(ctx context.Context, kind PrincipalKind, namespaceID, name string) (Actor, error) {
	actor := Actor{ID: naming.NewID(idPrefixes[kind]), Name: name}
	return actor, c.db.Exec(ctx, `INSERT INTO principals (id, kind, name, name_key, namespace_id) VALUES (?, ?, ?, ?, nullif(?, ''))`,
		actor.ID, kind, name, naming.Key(name), namespaceID)
}

// RemovePrincipal removes a principal with its bindings and keys.
func (c *Control) RemovePrincipal(ctx context.Context, id string) error {
	return c.db.Exec(ctx, `DELETE FROM principals WHERE id = ?`, id)
}

// FindPrincipal returns the zero Principal if there is none with that ID.
func (c *Control) FindPrincipal(ctx context.Context, id string) (Principal, error) {
	return db.Get(ctx, c.db, nil, ScanPrincipal, `SELECT `+PrincipalColumns+` FROM principals WHERE id = ?`, id)
}

// Requester returns the actor that a job works for, or refuses the job.
func (c *Control) Requester(ctx context.Context, id string) (Actor, error) {
	p, err := c.FindPrincipal(ctx, id)
	if err == nil && (p.ID == "" || p.Disabled) {
		err = fault.New(fault.Forbidden, "The account that asked for this has been disabled or removed")
	}
	return p.Actor(), err
}
