package creation

import (
	"context"

	"berth/internal/connection"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/provider"
)

// TestConnection tries the key and the model for real.
type TestConnection struct{}

func (TestConnection) run(ctx context.Context, w *work) error {
	view, err := w.settled(ctx)
	if err != nil {
		return err
	}
	credential, err := w.credential()
	if view.Target.Model == "" {
		err = fault.Join(err, fault.Invalid(string(view.ModelField), "Choose a model to test"))
	}
	if err != nil {
		return err
	}
	err = w.Connections.Test(ctx, w.actor, w.form.NamespaceID, view.Target, credential)
	return fault.Move(err, func(path string) string {
		if path == connection.ModelPath {
			return string(view.ModelField)
		}
		return path
	})
}

// ListModels fills the model list from an OpenAI-compatible endpoint.
type ListModels struct{}

func (ListModels) run(ctx context.Context, w *work) error {
	view, err := w.settled(ctx)
	if err != nil || !view.NeedsBaseURL {
		return err
	}
	// Many endpoints list their models without a key, and the rest ask for one.
	credential, _ := w.credential()
	ids, err := w.Connections.ListModels(ctx, w.actor, w.form.NamespaceID, view.Target, credential)
	if err != nil {
		return err
	}
	if len(ids) == 0 {
		return fault.Invalid(string(view.ModelField), "This endpoint lists no models. Enter the model ID yourself")
	}
	models := make([]provider.Model, len(ids))
	for i, id := range ids {
		models[i] = provider.Model{ID: id, Name: id}
	}
	return w.apply(ctx, draft.StoreModels{BaseURL: view.Target.BaseURL, Models: models})
}

// settled returns the view once the typed address and model are in effect.
func (w *work) settled(ctx context.Context) (draft.View, error) {
	err := w.apply(ctx, draft.Settle{})
	return w.form.Draft.View(w.hasKey()), err
}

// hasKey reports whether a key is typed now, or was saved by an earlier submit.
func (w *work) hasKey() bool { return w.key != "" || w.form.HasSavedKey() }

// credential is the key that a submit would give the Agent.
func (w *work) credential() (connection.Credential, error) {
	chosen, err := w.form.Draft.Credential(w.hasKey())
	switch {
	case !chosen.Typed:
		return connection.Credential{SecretID: chosen.SecretID}, err
	case w.key == "":
		return connection.Credential{SecretID: w.form.Journal[StageSecret].ResourceID}, nil
	}
	return connection.Credential{Typed: w.key}, nil
}
