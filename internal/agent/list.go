package agent

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/naming"
)

// few is how many Agents it is cheaper to fetch and sort than to meet in an index.
const few = 200

const fewAgents = `(SELECT value FROM json_each(:ids)) CROSS JOIN agents AS a ON a.id = value`

// List returns the Agents that actor may read and that f keeps.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID string, f Filter, r db.Range) (db.Page[Agent], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindAgent, namespaceID, "agents")
	if err != nil {
		return db.Page[Agent]{}, err
	}
	f = f.Tidy()
	if err := f.check(); err != nil {
		return db.Page[Agent]{}, err
	}
	f.Search = naming.Key(f.Search)
	if strings.EqualFold(f.Owner, Me) {
		f.Owner = actor.ID
	}
	l, err := s.plan(ctx, f, readable, actor.Param(), sql.Named("namespace", namespaceID), sql.Named("search", f.Search))
	if err != nil {
		return db.Page[Agent]{}, err
	}
	return db.Sifted(ctx, l.source, r, scanRecord, f.key, func(a *Agent) bool {
		s.observe(a)
		return f.Status == "" || a.Runtime.Status == f.Status
	}, l.query, l.args...)
}

// listing is a query for the records of a list.
type listing struct {
	source *db.DB
	query  string
	args   []any
}

// plan finds the cheapest way to the readable Agents that f may keep.
func (s *Service) plan(ctx context.Context, f Filter, readable string, args ...any) (listing, error) {
	from := readable + ` AS a`
	if !f.Narrows() && cmp.Or(f.Sort, ByName) == ByName {
		// Everyone opens this list, and its search has an index in the same order.
		return listing{s.DB.Reusing(), selectColumns + ` FROM ` + from + db.ByName("agents", readable, f.Search), args}, nil
	}
	args = append(args, sql.Named("owner", f.Owner), sql.Named("standing", f.Status.standing()),
		sql.Named("harness", f.Harness), sql.Named("releases", db.JSON(s.Releases)))
	// Someone with single bindings starts from those in any case.
	if readable == "agents" {
		ids, err := s.fewMatching(ctx, f, args)
		if err != nil {
			return listing{}, err
		}
		if ids != "" {
			from, args = fewAgents, append(args, sql.Named("ids", ids))
		}
	}
	return listing{s.DB, f.query(from), args}, nil
}

// standing is the stored part of a status: the column that narrows a list to the
// Agents that may have it. What is observed of a runtime is never stored.
func (s Status) standing() string {
	switch s {
	case NotDeployed, Stopped, Deleting:
		return string(s)
	case DeletionBlocked:
		return string(Deleting)
	default:
		return "started"
	}
}

const (
	owners = `SELECT id FROM principals WHERE id = :owner OR kind IN ('person', 'group', 'service') AND name_key = key_of(:owner)`
	owns   = `subject_id IN (` + owners + `) AND role_id = '` + string(access.Owner) + `'`
)

// fewMatching returns, as JSON, the IDs that the search or the owner keeps, if they
// are few. Otherwise it returns nothing, and a walk in order soon fills a page.
func (s *Service) fewMatching(ctx context.Context, f Filter, args []any) (string, error) {
	var probes []string
	if f.Search != "" {
		probes = append(probes, `SELECT id FROM agents`+db.ByName("agents", "agents", f.Search))
	}
	if f.Owner != "" {
		probes = append(probes, `SELECT scope_id FROM access_bindings INDEXED BY access_bindings_by_kind
			WHERE scope_kind = 'agent' AND namespace_id = :namespace AND `+owns+` LIMIT :limit`)
	}
	for _, probe := range probes {
		ids, err := db.All(ctx, s.DB, db.Column[string], probe, append(slices.Clip(args), sql.Named("after", ""), sql.Named("limit", few+1))...)
		if err != nil {
			return "", err
		}
		if len(ids) <= few {
			slices.Sort(ids)
			encoded, err := json.Marshal(slices.Compact(ids))
			return string(encoded), err
		}
	}
	return "", nil
}

// query has only the conditions that f needs, so that SQLite can choose an index by them.
func (f Filter) query(from string) string {
	where := `a.namespace_id = :namespace`
	and := func(applies bool, condition string) {
		if applies {
			where += ` AND ` + condition
		}
	}
	and(f.Search != "", `(instr(a.name_key, :search) OR a.id = :search)`)
	and(f.Status != "" && f.Status != Unknown, `a.standing = :standing`)
	and(f.Harness != "", `a.harness = :harness`)
	and(f.Owner != "", `EXISTS (SELECT 1 FROM access_bindings WHERE scope_id = a.id AND `+owns+`)`)
	and(f.OlderRuntime, `a.standing = 'started' AND a.desired_state = 'running' AND a.deployed_with <> ''
		AND a.deployed_with NOT IN (SELECT value FROM json_each(:releases))`)

	key := `a.name_key`
	if f.Sort.isByAge() {
		key = `a.age_key`
	}
	order := key + ` > :after ORDER BY ` + key
	if f.Sort == ByNameReversed || f.Sort == NewestFirst {
		// Any text sorts before a blob.
		order = key + ` < coalesce(nullif(:after, ''), x'') ORDER BY ` + key + ` DESC`
	}
	return selectColumns + ` FROM ` + from + ` WHERE ` + where + ` AND ` + order + ` LIMIT :limit`
}

// key is an Agent's place in the list, as the query has it.
func (f Filter) key(a Agent) string {
	if f.Sort.isByAge() {
		return a.stored.ageKey
	}
	return naming.Key(a.Name)
}

func (s Sort) isByAge() bool { return s == OldestFirst || s == NewestFirst }
