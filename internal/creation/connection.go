package creation

import (
	"context"

	"berth/internal/connection"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/provider"
)

// TestConnection tries the key, the model and each repository for real. Its refusal
// concerns the first two; the repositories are in [Outcome.Trials].
type TestConnection struct{}

func (TestConnection) run(ctx context.Context, w *work) error {
	w.trials = w.tryRepositories(ctx)
	if w.form.Draft.Method == draft.Operator {
		return nil // Only a deploy is given that key.
	}
	view, err := w.settled(ctx)
	if err != nil {
		return err
	}
	chosen, err := w.form.Draft.Credential(w.hasKey())
	if view.Target.Model == "" {
		err = fault.Join(err, fault.Invalid(string(view.ModelField), "Choose a model to test"))
	}
	if err != nil {
		return err
	}
	err = w.try(ctx, chosen, view.Target)
	return fault.Move(err, func(path string) string {
		if path == connection.ModelPath {
			return string(view.ModelField)
		}
		return path
	})
}

func (w *work) try(ctx context.Context, chosen draft.Credential, target provider.Target) error {
	switch {
	case chosen.SourceID != "":
		if _, err := w.Sources.RequireUsable(ctx, w.actor, w.form.NamespaceID, connection.KeyPath, chosen.SourceID); err != nil {
			return err
		}
		return w.Sources.Try(ctx, w.actor, w.form.NamespaceID, chosen.SourceID, target)
	case chosen.Method == draft.AccessToken, chosen.Method == draft.IssuedAccount:
		token, err := w.Connections.KeyFor(ctx, w.actor, w.form.NamespaceID, w.keyOf(chosen))
		if err != nil {
			return err
		}
		return w.Sources.TryAccessToken(ctx, token, target.Model)
	}
	return w.Connections.Test(ctx, w.actor, w.form.NamespaceID, target, w.keyOf(chosen))
}

// ListModels fills the model list from an OpenAI-compatible endpoint.
type ListModels struct{}

func (ListModels) run(ctx context.Context, w *work) error {
	view, err := w.settled(ctx)
	if err != nil || !view.NeedsBaseURL {
		return err
	}
	// Many endpoints list their models without a key, and the rest ask for one.
	chosen, _ := w.form.Draft.Credential(w.hasKey())
	ids, err := w.Connections.ListModels(ctx, w.actor, w.form.NamespaceID, view.Target, w.keyOf(chosen))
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

// keyOf is the key or token that a submit would save.
func (w *work) keyOf(chosen draft.Credential) connection.Credential {
	key := connection.Credential{SecretID: chosen.SecretID}
	switch {
	case chosen.Typed && w.key == "":
		key.SecretID = w.form.Journal[StageSecret].ResourceID
	case chosen.Typed:
		key.Typed = w.key
	}
	return key
}
