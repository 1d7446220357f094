package manifest

import (
	"context"
	"maps"
	"slices"

	"berth/internal/agent"
	"berth/internal/fault"
	"berth/internal/workspace"
	"berth/internal/workspace/editor"
)

// edit is a change to a file in a deployed Agent's workspace, which no transaction covers.
type edit struct{ agentID, name, before, after string }

// readFiles passes over a name that is no workspace file's, which writing will refuse.
func (s *scope) readFiles(ctx context.Context, agentID string, names []string) error {
	s.files[agentID] = workspace.Files{}
	for _, name := range workspace.Names() {
		if !slices.Contains(names, name) {
			continue
		}
		file, err := s.Files.Read(ctx, s.actor, s.namespaceID, agentID, name)
		if err != nil {
			return err
		}
		s.files[agentID][name] = file.Content
	}
	return nil
}

// plainFiles returns only the given files, as they would be stored.
func plainFiles(given workspace.Files) (workspace.Files, error) {
	files, err := workspace.Complete(given)
	maps.DeleteFunc(files, func(name, _ string) bool {
		_, isGiven := given[name]
		return !isGiven
	})
	return files, err
}

// writeFiles saves the files that are still rows, and notes the edits to the others.
func (s *scope) writeFiles(ctx context.Context, a agent.Agent, given workspace.Files) error {
	files, err := plainFiles(given)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch e := (edit{a.ID, name, s.files[a.ID][name], files[name]}); {
		case e.before == e.after:
		case a.ActiveRevisionID != "":
			s.edits = append(s.edits, e)
		default:
			if err := s.save(ctx, e); err != nil {
				return err
			}
		}
	}
	s.files[a.ID] = files
	return nil
}

// save refuses to overwrite what the Agent has written since the file was read.
func (s *scope) save(ctx context.Context, e edit) error {
	_, err := s.Files.Save(ctx, s.actor, s.namespaceID, e.agentID, e.name, editor.Input{Content: e.after, ExpectedContent: &e.before})
	return err
}

// withEdits makes the edits and then runs commit. If anything fails, it puts the files back.
func (s *scope) withEdits(ctx context.Context, edits []edit, commit func() error) error {
	if len(edits) == 0 {
		return commit()
	}
	e := edits[0]
	if err := s.save(ctx, e); err != nil {
		return err
	}
	err := s.withEdits(ctx, edits[1:], commit)
	if err == nil {
		return nil
	}
	if undoErr := s.save(ctx, edit{e.agentID, e.name, e.after, e.before}); undoErr != nil {
		return fault.New(fault.ResourceConflict, "%s. %s of the Agent %s had been written by then, and could not be put back: %s",
			fault.From(err).Message, e.name, e.agentID, fault.From(undoErr).Message).Because(err)
	}
	return err
}
