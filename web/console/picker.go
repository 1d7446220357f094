package console

import (
	"slices"

	"berth/internal/access"
	"berth/internal/creation"
	"berth/internal/db"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/secret"
	"berth/templates/create"
)

// pickerSize is how many Secrets a picker lists before it asks for a search.
const pickerSize = 20

func (r *request) loadPickers(view *create.View) (err error) {
	var fields []draft.Field
	if view.CredentialField == draft.FieldSecret {
		fields = append(fields, draft.FieldSecret)
	}
	for _, binding := range view.Bindings {
		fields = append(fields, binding.Field)
	}
	if len(fields)+len(view.Literals) > 0 {
		view.MayCreateSecret = r.may(access.Create, access.Secret(r.namespaceID, ""))
	}
	view.Pickers = map[draft.Field]create.Picker{}
	for _, field := range fields {
		if view.Pickers[field], err = r.picker(field, view.Draft.Value(field)); err != nil {
			return err
		}
	}
	return nil
}

func (r *request) picker(field draft.Field, chosenID string) (create.Picker, error) {
	picker := create.Picker{Search: r.posted(create.SearchInput(field)), NewName: r.posted(string(creation.NewSecretField(field, "name")))}
	page, err := r.app.Secrets.List(r.ctx, r.actor, r.namespaceID, picker.Search, db.Range{Limit: pickerSize})
	if err != nil {
		return picker, err
	}
	picker.Options, picker.HasMore = page.Items, page.Next != ""
	isChosen := func(s secret.Secret) bool { return s.ID == chosenID }
	if chosenID == "" || slices.ContainsFunc(picker.Options, isChosen) {
		return picker, nil
	}
	chosen, err := r.app.Secrets.Get(r.ctx, r.actor, r.namespaceID, chosenID)
	if err != nil {
		chosen = secret.Secret{ID: chosenID, Name: "A Secret that is deleted or hidden from you"}
	}
	picker.Options = slices.Insert(picker.Options, 0, chosen)
	return picker, fault.Ignore(err, fault.NotFound, fault.Forbidden)
}
