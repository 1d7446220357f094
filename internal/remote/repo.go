package remote

import (
	"cmp"
	"context"
	"strings"

	"berth/internal/client"
	"berth/internal/gitproxy"
	"berth/internal/repository"
)

type repoCommands struct {
	Flags
	List   repoList   `cmd:"" aliases:"ls" help:"List repositories."`
	Get    repoGet    `cmd:"" help:"Describe a repository and which Agents have it."`
	Create repoCreate `cmd:"" aliases:"add" help:"Register a repository."`
	Test   repoTest   `cmd:"" help:"Connect to a repository, and name its default branch."`
	Delete repoDelete `cmd:"" help:"Forget a repository that no Agent has. Nothing changes at its host."`
}

var repos = collection[repository.Repository]{
	Kind:    client.Kind[repository.Repository]{Label: "repository", Prefix: "repo", Identify: func(r repository.Repository) (string, string) { return r.ID, r.Ref }},
	path:    "/repositories",
	columns: []string{"NAME", "URL", "PROFILES", "ID"},
	row:     func(r repository.Repository) []string { return []string{r.Ref, r.URL, profilesOf(r), r.ID} },
}

func profilesOf(r repository.Repository) string {
	var names []string
	for _, profile := range r.AllowedProfiles {
		names = append(names, string(profile))
	}
	return strings.Join(names, ",")
}

// RepoArg is the first argument of a command on one repository.
type RepoArg struct {
	Repo string `arg:"" predictor:"repo" help:"Name or ID of the repository."`
}

type repoList struct{ SearchFlag }

func (c repoList) Run(ctx context.Context, s *Session) error { return repos.list(ctx, s, c.Search) }

type repoGet struct{ RepoArg }

func (c repoGet) Run(ctx context.Context, s *Session) error {
	r, path, err := repos.find(ctx, s, c.Repo)
	if err != nil {
		return err
	}
	uses, err := s.usesOf(ctx, path)
	if err != nil {
		return err
	}
	return s.Show(r, func() {
		s.Fields("Name", r.Ref, "ID", r.ID, "URL", r.URL, "Description", r.Description, "Profiles", profilesOf(r), "Token", r.SecretID(),
			"User name", r.Username, "Setup script", r.SetupScript, "Run script", r.RunScript, "Used by", uses)
	})
}

type repoCreate struct {
	Name        string               `arg:"" help:"The name by which Agents ask for it."`
	Address     string               `arg:"" help:"Its HTTPS clone address."`
	Profiles    []repository.Profile `default:"git-read" placeholder:"NAME" help:"What Agents may ask for: any of git-read (the default), git-write and git-full."`
	Secret      string               `placeholder:"NAME" predictor:"secret" help:"The Secret that holds its token. A public repository needs none."`
	Username    string               `placeholder:"NAME" help:"Sent with the token, for a host that asks for a certain one."`
	Description string               `placeholder:"TEXT" help:"What it is."`
	SetupScript string               `placeholder:"TEXT" help:"Runs in each new worktree."`
	RunScript   string               `placeholder:"TEXT" help:"Started and stopped from a worktree's card."`
}

func (c repoCreate) Run(ctx context.Context, s *Session) error {
	in := repository.Input{Ref: c.Name, Settings: repository.Settings{
		URL: c.Address, AllowedProfiles: c.Profiles, Username: c.Username, Description: c.Description, SetupScript: c.SetupScript, RunScript: c.RunScript,
	}}
	if c.Secret != "" {
		token, _, err := secrets.find(ctx, s, c.Secret)
		if err != nil {
			return err
		}
		in.SecretRef = &token.Ref
	}
	return repos.create(ctx, s, in)
}

type repoTest struct{ RepoArg }

func (c repoTest) Run(ctx context.Context, s *Session) error {
	r, path, err := repos.find(ctx, s, c.Repo)
	if err != nil {
		return err
	}
	reached, err := client.Post[gitproxy.Reached](ctx, s.API, path+"/test", nil)
	if err != nil {
		return err
	}
	return s.Done(reached, "Reached “%s”. Default branch: %s", r.Ref, cmp.Or(reached.DefaultBranch, "none, since it has no commits"))
}

type repoDelete struct {
	RepoArg
	ConsentFlag
}

func (c repoDelete) Run(ctx context.Context, s *Session) error {
	return repos.remove(ctx, s, c.Repo, c.ConsentFlag)
}
