package preset

import (
	"cmp"
	"context"
	"database/sql"
	"strings"
	"time"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
)

const selectFrom = `SELECT id, namespace_id, name, description, template_json, generation, created_at FROM `

// Service holds the operations on Presets.
type Service struct {
	DB             *db.DB
	Access         *access.Control
	Agents         *agent.Service
	Configurations *configuration.Service
}

// Create stores a Preset, owned by actor.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID string, in Input) (Preset, error) {
	return s.create(ctx, actor, namespaceID, func(context.Context) (Input, error) { return in, nil })
}

// create asks for the input only once actor is authorized.
func (s *Service) create(ctx context.Context, actor access.Actor, namespaceID string, input func(context.Context) (Input, error)) (created Preset, err error) {
	target := access.Preset(namespaceID, naming.NewID("pre"))
	err = s.Access.Change(ctx, actor, access.Create, target, func(ctx context.Context) error {
		in, err := input(ctx)
		if err != nil {
			return err
		}
		template, err := in.accept(namespaceID)
		if err != nil {
			return err
		}
		err = s.DB.Exec(ctx, `INSERT INTO presets (id, namespace_id, name, name_key, description, template_json, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			target.ID, namespaceID, in.Name, naming.Key(in.Name), in.Description, template, time.Now())
		if err != nil {
			return db.IfDuplicate(err, naming.Taken("Preset", in.Name))
		}
		if err := s.Access.Bind(ctx, actor.ID, access.Owner, target); err != nil {
			return err
		}
		created, err = s.find(ctx, namespaceID, target.ID)
		return err
	})
	return created, err
}

// Get returns a Preset.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, id string) (Preset, error) {
	if err := s.Access.Require(ctx, actor, access.Read, access.Preset(namespaceID, id)); err != nil {
		return Preset{}, err
	}
	return s.find(ctx, namespaceID, id)
}

// List returns, by name, the Presets that actor may read. A search matches part
// of a name or a whole ID.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, search string, r db.Range) (db.Page[Preset], error) {
	readable, err := s.Access.Readable(ctx, actor, access.KindPreset, namespaceID, "presets")
	if err != nil {
		return db.Page[Preset]{}, err
	}
	return db.Paged(ctx, s.DB, r, scan, func(p Preset) string { return naming.Key(p.Name) }, selectFrom+readable+`
		WHERE namespace_id = :namespace AND name_key > :after AND (instr(name_key, :search) OR id = :search)
		ORDER BY name_key LIMIT :limit`,
		actor.Param(), sql.Named("namespace", namespaceID), sql.Named("search", naming.Key(strings.TrimSpace(search))))
}

// Update edits a Preset. Agents and drafts that were made from it stay as they are.
func (s *Service) Update(ctx context.Context, actor access.Actor, namespaceID, id string, patch Patch) (updated Preset, err error) {
	err = s.Access.Change(ctx, actor, access.Update, access.Preset(namespaceID, id), func(ctx context.Context) error {
		current, err := s.find(ctx, namespaceID, id)
		if err != nil {
			return err
		}
		if patch.ExpectedGeneration != current.Generation {
			return fault.At(fault.ResourceConflict, "/expectedGeneration", "This Preset has changed since you opened it. Compare the two versions before you save again")
		}
		stored, err := encode(current.Template)
		if err != nil {
			return err
		}
		in := Input{*cmp.Or(patch.Name, &current.Name), *cmp.Or(patch.Description, &current.Description), *cmp.Or(patch.Template, &stored)}
		template, err := in.accept(namespaceID)
		if err != nil {
			return err
		}
		err = s.DB.Exec(ctx, `UPDATE presets SET name = ?, name_key = ?, description = ?, template_json = ?, generation = generation + 1 WHERE id = ?`,
			in.Name, naming.Key(in.Name), in.Description, template, id)
		if err != nil {
			return db.IfDuplicate(err, naming.Taken("Preset", in.Name))
		}
		updated, err = s.find(ctx, namespaceID, id)
		return err
	})
	return updated, err
}

// Delete removes a Preset.
func (s *Service) Delete(ctx context.Context, actor access.Actor, namespaceID, id string) error {
	target := access.Preset(namespaceID, id)
	return s.Access.Change(ctx, actor, access.Delete, target, func(ctx context.Context) error {
		if _, err := s.find(ctx, namespaceID, id); err != nil {
			return err
		}
		if err := s.Access.Release(ctx, actor, target); err != nil {
			return err
		}
		return s.DB.Exec(ctx, `DELETE FROM presets WHERE id = ?`, id)
	})
}

func (s *Service) find(ctx context.Context, namespaceID, id string) (Preset, error) {
	return db.Get(ctx, s.DB, access.Missing(access.KindPreset), scan, selectFrom+`presets WHERE namespace_id = ? AND id = ?`, namespaceID, id)
}

func scan(row db.Row) (p Preset, err error) {
	err = row.Scan(&p.ID, &p.NamespaceID, &p.Name, &p.Description, db.JSON(&p.Template), &p.Generation, &p.CreatedAt)
	return p, err
}
