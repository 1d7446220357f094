package console

import (
	"strings"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/templates/create"
)

func (r *request) loadPickers(view *create.View) error {
	lastDenied := strings.Fields(r.posted(create.DeniedInput))
	view.Pickers = map[draft.Field]create.Picker{}
	ctx, fields := r.ctx, view.PickerFields()
	if len(fields) > 1 {
		// Until one is searched, they all list the same Secrets.
		var err error
		if ctx, err = r.app.Installation.DB.Reading(ctx); err != nil {
			return err
		}
	}
	for _, field := range fields {
		search := r.posted(create.SearchInput(field))
		choices, err := r.app.Creations.Choices(ctx, r.actor, view.Form, field, search, lastDenied)
		if err != nil {
			return err
		}
		view.Pickers[field] = create.Picker{Choices: choices, Search: search, NewName: r.posted(string(creation.NewSecretField(field, "name")))}
	}
	return nil
}

func (r *request) loadRepositories(view *create.View) {
	if view.Panel == "" {
		view.RepositorySearch = r.posted(create.SearchInput(draft.FieldRepositories))
		view.Repositories = r.app.Creations.Repositories(r.ctx, r.actor, view.Form, view.RepositorySearch)
	}
}
