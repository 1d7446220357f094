package creation

import (
	"context"
	"slices"
	"sync"

	"berth/internal/access"
	"berth/internal/draft"
	"berth/internal/fault"
	"berth/internal/gitproxy"
	"berth/internal/naming"
	"berth/internal/repository"
)

// repositoryRows is how many repositories the form lists before it asks for a search.
const repositoryRows = 20

// Repositories is what the form's Repository access shows.
type Repositories struct {
	draft.Offer
	// Rows are the first options that match the search.
	Rows    []repository.Option
	HasMore bool
	// Descriptions holds those of the Rows, by ref. It is empty if they could not be read.
	Descriptions map[string]string
	// Blocked is why the form cannot be saved as it stands, at its fields.
	Blocked error
}

// Repositories loads the choices, and checks the form's against the policy of this
// moment. Its failure concerns that section alone.
func (s *Service) Repositories(ctx context.Context, actor access.Actor, form Form, search string) Repositories {
	shown := Repositories{Offer: s.offer(ctx, actor, form)}
	shown.Blocked = form.Draft.CheckRepositories(shown.Offer)
	if shown.Rows, shown.HasMore = shown.Search(search, repositoryRows); len(shown.Rows) > 0 {
		var err error
		shown.Descriptions, err = s.Agents.Repositories.Descriptions(ctx, form.NamespaceID, shown.Rows)
		s.unanswered(ctx, "descriptions of repositories", err)
	}
	return shown
}

// offer asks only on behalf of someone who is known to be allowed an answer, or
// who can read the Installation while that is unchecked.
func (s *Service) offer(ctx context.Context, actor access.Actor, form Form) draft.Offer {
	switch standing := form.Standing; {
	case standing.Checked && !standing.Permissions.Agents.Create:
		return draft.Offer{Load: draft.Refused}
	case !standing.Checked && !standing.ReadsInstallation:
		return draft.Offer{Load: draft.Waiting}
	}
	options, err := s.Agents.Repositories.Options(ctx, actor, form.NamespaceID)
	switch {
	case err == nil:
		return draft.Offer{Load: draft.Loaded, Options: options}
	case fault.Is(err, fault.Forbidden):
		return draft.Offer{Load: draft.Refused}
	}
	s.unanswered(ctx, "repository options", err)
	if fault.Is(err, fault.RepositoryOptionsUnavailable) {
		return draft.Offer{Load: draft.Unavailable}
	}
	return draft.Offer{Load: draft.Failed}
}

// NeedsRepository reports whether the Installation is known to refuse this new Agent for having none.
func (f Form) NeedsRepository() bool {
	known := f.Standing.Capabilities
	return f.Edits == nil && known != nil && known.RepositoryAccessRequired && len(f.Draft.RepositoryAccess.Repositories) == 0
}

// Trial is what Test connection found of one repository.
type Trial struct {
	Ref string
	gitproxy.Reached
	Failure error
}

// tryRepositories tries all that are chosen at once, so that a silent host delays no other.
func (w *work) tryRepositories(ctx context.Context) []Trial {
	chosen := w.form.Draft.RepositoryAccess.Repositories
	trials := make([]Trial, len(chosen))
	var running sync.WaitGroup
	for i, choice := range chosen {
		running.Go(func() {
			reached, err := w.tryRepository(ctx, choice)
			if trials[i] = (Trial{choice.Ref, reached, err}); fault.Is(err, fault.Internal) {
				w.unanswered(ctx, "a repository", err)
			}
		})
	}
	running.Wait()
	return trials
}

func (w *work) tryRepository(ctx context.Context, choice repository.Choice) (gitproxy.Reached, error) {
	if err := w.requireOffered(ctx, choice.Ref); err != nil {
		return gitproxy.Reached{}, err
	}
	asked := repository.Access{DefaultProfile: w.form.Draft.RepositoryAccess.DefaultProfile, Repositories: []repository.Choice{choice}}
	bindings, err := w.Agents.Repositories.Resolve(ctx, w.form.NamespaceID, asked)
	if err != nil {
		return gitproxy.Reached{}, err
	}
	found, err := w.Agents.Repositories.Find(ctx, w.form.NamespaceID, bindings[0].RepositoryID)
	if err != nil {
		return gitproxy.Reached{}, err
	}
	return w.GitProxy.Try(ctx, found)
}

// requireOffered lets whoever edits an Agent try the repositories that it has. Any
// other takes the right to create Agents.
func (w *work) requireOffered(ctx context.Context, ref string) error {
	has, err := w.Agents.Repositories.Saved(ctx, w.form.editedID)
	if err != nil || slices.ContainsFunc(has, func(b repository.Binding) bool { return naming.Key(b.Ref) == naming.Key(ref) }) {
		return err
	}
	return w.Access.Require(ctx, w.actor, access.Create, access.Agent(w.form.NamespaceID, ""))
}
