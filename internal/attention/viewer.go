package attention

import (
	"context"
	"database/sql"

	"berth/internal/access"
	"berth/internal/db"
)

// viewer is an actor in one Namespace. It remembers what that may do to Agents,
// so that many entries cost no more queries than one.
type viewer struct {
	*Service
	actor       access.Actor
	namespaceID string
	onAll       access.Permissions
	shared      map[access.Action]map[string]bool
}

func (s *Service) visible(ctx context.Context, actor access.Actor, namespaceID string, survey Survey) ([]Entry, error) {
	entries := []Entry{}
	if len(survey[namespaceID]) == 0 {
		return entries, nil
	}
	onAll, err := s.Access.Held(ctx, actor, access.Namespace(namespaceID))
	if err != nil {
		return nil, err
	}
	v := &viewer{s, actor, namespaceID, onAll, map[access.Action]map[string]bool{}}
	for _, e := range survey[namespaceID] {
		sees, err := e.isFor(ctx, v)
		if err != nil {
			return nil, err
		}
		if sees {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// whoMay is those who may do action to an Agent.
func whoMay(action access.Action, agentID string) audience {
	return func(ctx context.Context, v *viewer) (bool, error) {
		if v.onAll.Has(action, access.KindAgent) {
			return true, nil
		}
		if v.shared[action] == nil {
			ids, err := db.All(ctx, v.DB, db.Column[string], access.Shared(access.Permission{Action: action, Kind: access.KindAgent}),
				v.actor.Param(), sql.Named("namespace", v.namespaceID))
			if err != nil {
				return false, err
			}
			v.shared[action] = make(map[string]bool, len(ids))
			for _, id := range ids {
				v.shared[action][id] = true
			}
		}
		return v.shared[action][agentID], nil
	}
}
