package mcpserver

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"berth/internal/access"
	"berth/internal/audit"
	"berth/internal/connection"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/plugin"
	"berth/internal/secret"
)

// Service holds the operations on MCP servers.
type Service struct {
	DB          *db.DB
	Access      *access.Control
	Secrets     *secret.Service
	Connections *connection.Service
}

// Create registers a server without connecting to it, and makes actor its Owner.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (created Server, err error) {
	target := access.Server(namespaceID, naming.NewID(plugin.ServerPrefix))
	if err := s.Access.Require(ctx, actor, access.Create, target); err != nil {
		return created, err
	}
	address, addressErr := s.reachable(ctx, actor, in.URL)
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		if err := fault.Join(checkText(in.Name, in.Description), addressErr, s.requireUsable(ctx, actor, namespaceID, in.SecretRef)); err != nil {
			return err
		}
		err := s.DB.Exec(ctx, `
			INSERT INTO mcp_servers (id, namespace_id, name, name_key, description, url, secret_id, registered_by, created_at)
			VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?)`,
			target.ID, namespaceID, in.Name, naming.Key(in.Name), in.Description, address, idOf(in.SecretRef), actor.ID, time.Now())
		if err != nil {
			return db.IfDuplicate(err, naming.Taken(access.KindServer.Label(), in.Name))
		}
		if err := s.Access.Bind(ctx, actor.ID, access.Owner, target); err != nil {
			return err
		}
		created, err = s.Find(ctx, namespaceID, target.ID)
		return err
	})
	return created, err
}

// Update changes a server. A URL or Secret that is sent as it was takes no
// further permission, so that a form can post every field.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Server, err error) {
	target := access.Server(namespaceID, id)
	if err := s.Access.Require(ctx, actor, access.Update, target); err != nil {
		return updated, err
	}
	before, err := s.Find(ctx, namespaceID, id)
	if err != nil {
		return updated, err
	}
	var newURL string
	var addressErr error
	if patch.URL != nil && *patch.URL != before.URL {
		newURL, addressErr = s.reachable(ctx, actor, *patch.URL)
	}
	err = s.Access.Change(ctx, actor, access.Update, target, func(ctx context.Context) error {
		// Read again, or two changes at once could pair one's Secret with the other's URL.
		stored, err := s.Find(ctx, namespaceID, id)
		if err != nil {
			return err
		}
		next := stored
		next.Name, next.Description = *cmp.Or(patch.Name, &stored.Name), *cmp.Or(patch.Description, &stored.Description)
		next.SecretRef = *cmp.Or(patch.SecretRef, &stored.SecretRef)
		if newURL != "" {
			next.URL, next.registrant = newURL, actor
		}
		if err := fault.Join(checkText(next.Name, next.Description), addressErr, s.requirePairing(ctx, actor, stored, next)); err != nil {
			return err
		}
		updated, err = s.save(ctx, next)
		return err
	})
	return updated, err
}

// requirePairing guards a change to which token is sent, or where.
func (s *Service) requirePairing(ctx context.Context, actor access.Actor, stored, next Server) error {
	if next.URL == stored.URL && reflect.DeepEqual(next.SecretRef, stored.SecretRef) {
		return nil
	}
	audit.Describe(ctx, string(access.Update), "Set its URL and Secret")
	return s.requireUsable(ctx, actor, next.NamespaceID, next.SecretRef)
}

func (s *Service) save(ctx context.Context, server Server) (Server, error) {
	err := s.DB.Exec(ctx, `
		UPDATE mcp_servers SET name = ?, name_key = ?, description = ?, url = ?, secret_id = nullif(?, ''), registered_by = nullif(?, '') WHERE id = ?`,
		server.Name, naming.Key(server.Name), server.Description, server.URL, idOf(server.SecretRef), server.registrant.ID, server.ID)
	if err != nil {
		return Server{}, db.IfDuplicate(err, naming.Taken(access.KindServer.Label(), server.Name))
	}
	return s.Find(ctx, server.NamespaceID, server.ID)
}

// Delete removes a server that no Agent uses, and leaves its Secret.
func (s *Service) Delete(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	target := access.Server(namespaceID, id)
	return s.Access.Change(ctx, actor, access.Delete, target, func(ctx context.Context) error {
		if _, err := s.Find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := s.Access.Release(ctx, actor, target); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM mcp_servers WHERE id = ?`, id)
	})
}

func (s *Service) requireUsable(ctx context.Context, actor access.Actor, namespaceID string, ref *secret.Ref) error {
	if ref == nil {
		return nil
	}
	return s.Secrets.RequireUsable(ctx, actor, namespaceID, SecretPath, *ref)
}
