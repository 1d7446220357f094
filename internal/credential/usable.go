package credential

import (
	"context"
	"database/sql"
	"slices"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/provider"
)

// Usable returns, by name, the first sources that serve target and that actor
// may see and give to an Agent.
func (s *Service) Usable(ctx context.Context, actor access.Actor, namespaceID string, target provider.Target) ([]Source, error) {
	from, err := s.Access.Readable(ctx, actor, access.KindSource, namespaceID, table)
	if err != nil {
		return nil, err
	}
	if from, err = s.Access.Narrow(ctx, actor, access.Permission{Action: access.Operate, Kind: access.KindSource}, namespaceID, from); err != nil {
		return nil, err
	}
	types := slices.DeleteFunc(Types(), func(t Type) bool { return t.kind() != target.Kind })
	host, _ := Bearer.address(target.BaseURL, target.API) // Serves refuses what is no address.
	candidates, err := db.All(ctx, s.DB, scan, `SELECT `+columns+` FROM `+from+`
		WHERE namespace_id = :namespace AND state = 'ready'
		  AND type IN (SELECT value FROM json_each(:types)) AND (base_url = '' OR instr(base_url, :host) = 1)
		ORDER BY name_key LIMIT :limit`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("types", db.JSON(types)), sql.Named("host", host),
		sql.Named("limit", db.DefaultLimit))
	if err != nil {
		return nil, err
	}
	var usable []Source
	for _, source := range slices.DeleteFunc(candidates, func(source Source) bool { return source.Serves(target) != nil }) {
		backed, err := s.backed(ctx, actor, source)
		if err != nil {
			return nil, err
		}
		if backed {
			usable = append(usable, source)
		}
	}
	return usable, nil
}

// RequireUsable returns the source whose ID is at path in an operation's input,
// if actor may give it to an Agent.
func (s *Service) RequireUsable(ctx context.Context, actor access.Actor, namespaceID, path, id string) (Source, error) {
	if id == "" {
		return Source{}, fault.Invalid(path, "Choose a Credential Source")
	}
	source, err := s.operated(ctx, actor, namespaceID, id)
	if err != nil {
		return Source{}, fault.Under(path, err)
	}
	if backed, err := s.backed(ctx, actor, source); err != nil || backed {
		return source, err
	}
	return source, fault.Under(path, s.Access.Require(ctx, actor, access.Operate, access.Secret(namespaceID, source.SecretID())))
}

// backed reports whether someone's right to the Secret stands behind actor's use
// of a source. Once its registrant has lost that right, the source lends nothing.
func (s *Service) backed(ctx context.Context, actor access.Actor, source Source) (bool, error) {
	if source.Type == ChatGPT {
		return true, nil
	}
	key := access.Secret(source.NamespaceID, source.SecretID())
	if own, err := s.Access.Allows(ctx, actor, access.Operate, key); err != nil || own {
		return own, err
	}
	return s.Access.Allows(ctx, source.registrant, access.Operate, key)
}

func (s *Service) operated(ctx context.Context, actor access.Actor, namespaceID, id string) (Source, error) {
	if err := s.Access.Require(ctx, actor, access.Operate, access.Source(namespaceID, id)); err != nil {
		return Source{}, err
	}
	return s.Find(ctx, namespaceID, id)
}
