package console

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"berth/internal/access"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/repository"
	"berth/internal/secret"
	"berth/templates/agents"
	"berth/templates/repositories"
	"berth/templates/ui"
)

// mountRepositories adds the routes about registered repositories, and an Agent's tab of them.
func (con *Console) mountRepositories(g *echo.Group) {
	g.GET("/agents/:id/repositories", con.inNamespace(showAgentRepositories))
	g = g.Group(string(ui.Repositories))
	g.GET("", con.inNamespace(listRepositories))
	g.GET("/new", con.inNamespace(showNewRepository))
	g.POST("/new", con.inNamespace(postNewRepository))
	g.GET("/:id", con.inNamespace(showRepository))
	g.POST("/:id", con.inNamespace(testRepository))
	g.GET("/:id/edit", con.inNamespace(showRepositoryEditor))
	g.POST("/:id/edit", con.inNamespace(postRepositoryEditor))
	g.POST("/:id/delete", con.inNamespace(deleteRepository))
}

func listRepositories(r *request) error {
	listing, place := r.listing(string(ui.Repositories))
	page, err := r.app.Repositories.List(r.ctx, r.actor, r.namespaceID, listing.Search, place)
	if err != nil {
		return err
	}
	listing.Next = page.Next
	return screen(r, repositories.List, repositories.ListView{Listing: listing, Repositories: page.Items}, nil)
}

func showNewRepository(r *request) error {
	if err := r.app.Access.Require(r.ctx, r.actor, access.Create, access.Repository(r.namespaceID, "")); err != nil {
		return err
	}
	var form repositories.Form
	form.AllowedProfiles = []repository.Profile{repository.Read, repository.Contribute}
	return r.renderRepositoryForm(form, nil)
}

func postNewRepository(r *request) error {
	return r.submitRepository(new(r.postedRepository()), func(in repository.Input) (repository.Repository, error) {
		return r.app.Repositories.Create(r.ctx, r.actor, r.namespaceID, in)
	})
}

func showRepositoryEditor(r *request) error {
	saved, err := r.editableRepository()
	if err != nil {
		return err
	}
	token, err := r.visibleSecret(saved.SecretID())
	if err != nil {
		return err
	}
	return r.renderRepositoryForm(repositories.Form{ID: saved.ID, Generation: saved.Generation, Input: saved.Input, Secret: cmp.Or(token.Name, saved.SecretID())}, nil)
}

func postRepositoryEditor(r *request) error {
	saved, err := r.editableRepository()
	if err != nil {
		return err
	}
	form := r.postedRepository()
	opened, _ := strconv.Atoi(r.posted("generation"))
	form.ID, form.Ref, form.Generation = saved.ID, saved.Ref, opened
	return r.submitRepository(&form, func(in repository.Input) (repository.Repository, error) {
		form.Generation = saved.Generation // A refusal tells of the other edit, so the next save may replace it.
		return r.app.Repositories.Update(r.ctx, r.actor, r.namespaceID, saved.ID, repository.Patch{
			URL: &in.URL, AllowedProfiles: &in.AllowedProfiles, SecretRef: &in.SecretRef, Username: &in.Username,
			Description: &in.Description, SetupScript: &in.SetupScript, RunScript: &in.RunScript, ExpectedGeneration: opened,
		})
	})
}

func (r *request) editableRepository() (repository.Repository, error) {
	if err := r.app.Access.Require(r.ctx, r.actor, access.Update, access.Repository(r.namespaceID, r.id())); err != nil {
		return repository.Repository{}, err
	}
	return r.app.Repositories.Get(r.ctx, r.actor, r.namespaceID, r.id())
}

func (r *request) postedRepository() repositories.Form {
	form := repositories.Form{Secret: r.posted("secret")}
	form.Ref, form.Tested = r.posted("ref"), r.posted(repositories.TestButton) != ""
	form.Settings = repository.Settings{
		URL: r.posted("url"), Username: r.posted("username"), Description: r.posted("description"),
		SetupScript: r.posted("setupScript"), RunScript: r.posted("runScript"),
	}
	for _, profile := range r.Request().PostForm["allowedProfiles"] {
		form.AllowedProfiles = append(form.AllowedProfiles, repository.Profile(profile))
	}
	return form
}

// submitRepository saves the form, or only tries its settings if that was asked for.
func (r *request) submitRepository(form *repositories.Form, save func(repository.Input) (repository.Repository, error)) error {
	secretID, err := r.secretCalled(strings.TrimSpace(form.Secret))
	if err != nil {
		return r.renderRepositoryForm(*form, err)
	}
	in := form.Input
	if in.Ref = strings.TrimSpace(in.Ref); secretID != "" {
		in.SecretRef = new(secret.RefTo(r.namespaceID, secretID))
	}
	if form.Tested {
		form.Reached, err = r.app.GitProxy.TestSettings(r.ctx, r.actor, r.namespaceID, in.Settings)
		return r.renderRepositoryForm(*form, err)
	}
	saved, err := save(in)
	if err != nil {
		return r.renderRepositoryForm(*form, err)
	}
	if form.ID != "" {
		return r.done("Saved the repository", r.links().Repository(saved.ID, ""))
	}
	return r.done("Registered the repository “"+saved.Ref+"”", r.links().Repository(saved.ID, ""))
}

func (r *request) renderRepositoryForm(form repositories.Form, refusal error) error {
	// Choosing another Secret or URL can mend a denial that is about one.
	if isDenial(refusal) && fault.From(refusal).Problems()[0].Path == "" {
		return refusal
	}
	usable, err := r.app.Secrets.ListUsable(r.ctx, r.actor, r.namespaceID, "", db.Range{Limit: db.MaxLimit})
	if err != nil {
		return err
	}
	form.Secrets, form.Problems = usable.Items, r.repositoryProblems(refusal)
	return screen(r, repositories.Editor, form, form.Problems)
}

func (r *request) repositoryProblems(refusal error) ui.Problems {
	return r.problemsOf(fault.Move(refusal, func(path string) string {
		if strings.HasPrefix(path, repository.SecretPath) {
			return "/secret"
		}
		return path
	}))
}

func showRepository(r *request) error { return r.renderRepository(repositories.Trial{}) }

func testRepository(r *request) error {
	reached, err := r.app.GitProxy.Test(r.ctx, r.actor, r.namespaceID, r.id())
	if isDenial(err) && fault.From(err).Problems()[0].Path == "" {
		return err
	}
	return r.renderRepository(repositories.Trial{Tested: true, Reached: reached, Problems: r.repositoryProblems(err)})
}

func (r *request) renderRepository(trial repositories.Trial) (err error) {
	view := repositories.View{Trial: trial}
	if view.Repository, err = r.app.Repositories.Get(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	if view.Uses, err = r.app.Repositories.Uses(r.ctx, r.actor, r.namespaceID, view.ID, usesShown); err != nil {
		return err
	}
	if view.Secret, err = r.visibleSecret(view.SecretID()); err != nil {
		return err
	}
	target := access.Repository(r.namespaceID, view.ID)
	view.MayUpdate, view.MayDelete = r.may(access.Update, target), r.may(access.Delete, target)
	return screen(r, repositories.Page, view, nil)
}

func deleteRepository(r *request) error {
	if err := r.app.Repositories.Delete(r.ctx, r.actor, r.namespaceID, r.id()); err != nil {
		return err
	}
	return r.done("Deleted the repository", r.links().Page(string(ui.Repositories)))
}

func showAgentRepositories(r *request) (err error) {
	view := agents.RepositoriesView{Readable: map[string]bool{}}
	if view.Settings, err = r.settings(); err != nil {
		return r.followDeletion(err)
	}
	if view.Grants, err = r.app.Repositories.Grants(r.ctx, view.Agent.ID); err != nil {
		return err
	}
	for _, saved := range view.Saved.Repositories {
		view.Readable[saved.RepositoryID] = r.may(access.Read, access.Repository(r.namespaceID, saved.RepositoryID))
	}
	return screen(r, agents.Repositories, view, nil)
}
