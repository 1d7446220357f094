package worktree

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/plaintext"
	"berth/internal/redact"
	"berth/internal/repository"
	"berth/internal/validate"
)

const (
	// failureRetention is how long a creation that failed can still be read.
	failureRetention = 24 * time.Hour
	// maxTitle bounds a name or a title that is taken from a message.
	maxTitle = 60
)

// Input is a new worktree.
type Input struct {
	RepositoryRef string `json:"repositoryRef" form:"repositoryRef"`
	Name          string `json:"name,omitempty" form:"name" doc:"Taken from the task if it is left out."`
	BaseBranch    string `json:"baseBranch,omitempty" form:"baseBranch" label:"Base branch" validate:"max=250" doc:"The repository's default branch if it is left out."`
	Task          string `json:"task,omitempty" form:"task" label:"First prompt" validate:"max=100000" doc:"Begins a session once the worktree is ready."`
}

// Create makes a worktree, and returns it once it is ready. If ctx ends first,
// the creation goes on.
func (s *Service) Create(ctx context.Context, actor access.Actor, namespaceID, agentID string, in Input) (Card, error) {
	id, err := s.Begin(ctx, actor, namespaceID, agentID, in)
	if err != nil {
		return Card{}, err
	}
	return s.Await(ctx, actor, namespaceID, agentID, id)
}

// Begin records a new worktree, queues its creation and returns its ID.
func (s *Service) Begin(ctx context.Context, actor access.Actor, namespaceID, agentID string, in Input) (id string, err error) {
	id = naming.NewID("wt")
	return id, s.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "create-worktree", id)
		_, secrets, err := s.Deployments.Reach(ctx, a)
		if err != nil {
			return err
		}
		others, err := s.LoadAll(ctx, agentID)
		if err != nil {
			return err
		}
		if len(others) >= s.MaxPerAgent {
			return fault.New(fault.ResourceConflict, "An Agent can have %d worktrees. Delete one that is finished", s.MaxPerAgent)
		}
		in = in.tidy(redact.New(secrets...), others)
		// Found only at the end, a lack of room would waste the whole setup.
		if in.Task != "" {
			if err := s.requireRoomForSession(ctx, agentID); err != nil {
				return err
			}
		}
		grant, refErr := s.grantOf(ctx, agentID, in.RepositoryRef)
		if err := fault.Join(refErr, in.check()); err != nil {
			return err
		}
		if err := s.insert(ctx, actor, Worktree{ID: id, AgentID: agentID, RepositoryID: grant.ID, RepositoryRef: grant.Ref}, in); err != nil {
			return err
		}
		return s.Jobs.Enqueue(ctx, createJob, id)
	})
}

func (in Input) tidy(mask *redact.Redactor, others []Worktree) Input {
	in.BaseBranch = strings.TrimSpace(in.BaseBranch)
	in.Task = mask.String(strings.TrimSpace(plaintext.Normalize(in.Task)))
	if in.Name == "" && in.Task != "" {
		in.Name = freeName(title(in.Task), others)
	}
	return in
}

// freeName numbers a name that one of the others has.
func freeName(stem string, others []Worktree) string {
	name := stem
	for n := 2; slices.ContainsFunc(others, func(w Worktree) bool { return naming.Key(w.Name) == naming.Key(name) }); n++ {
		name = stem + " " + strconv.Itoa(n)
	}
	return name
}

func (in Input) check() error {
	var baseErr error
	if strings.ContainsFunc(in.BaseBranch, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		baseErr = fault.Invalid("/baseBranch", "Base branch must be the name of a branch, with no spaces")
	}
	return fault.Join(naming.Check("Worktree name", in.Name), baseErr, validate.Struct(in))
}

// title is the start of a message, on one line.
func title(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(printable(message)), "\n")
	line = strings.Join(strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if short := naming.Shorten(line, maxTitle); short != line {
		return strings.TrimSpace(short) + "…"
	}
	return line
}

func (s *Service) grantOf(ctx context.Context, agentID, ref string) (repository.Grant, error) {
	grants, err := s.Repositories.Grants(ctx, agentID)
	at := slices.IndexFunc(grants, func(g repository.Grant) bool { return naming.Key(g.Ref) == naming.Key(ref) })
	switch {
	case err != nil:
		return repository.Grant{}, err
	case ref == "":
		return repository.Grant{}, fault.Invalid("/repositoryRef", "Choose a repository")
	case at < 0:
		return repository.Grant{}, fault.Invalid("/repositoryRef",
			"This Agent has no access to “%s”. Add it under Repositories, and deploy the Agent", naming.Shorten(ref, naming.MaxLength))
	}
	return grants[at], nil
}

func (s *Service) insert(ctx context.Context, creator access.Actor, w Worktree, in Input) error {
	err := s.DB.Exec(ctx, `
		DELETE FROM worktrees WHERE agent_id = ?1 AND state = 'failed' AND id NOT IN (
			SELECT id FROM worktrees WHERE agent_id = ?1 AND state = 'failed' AND created_at > ?2 ORDER BY rowid DESC LIMIT ?3)`,
		w.AgentID, time.Now().Add(-failureRetention), MaxPerAgent)
	if err != nil {
		return err
	}
	err = s.DB.Exec(ctx, `
		INSERT INTO worktrees (id, agent_id, repository_id, repository_ref, name, name_key, task, section, base_branch, state, creator_id, creator_name, created_at)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		w.ID, w.AgentID, w.RepositoryID, w.RepositoryRef, in.Name, naming.Key(in.Name), in.Task, FirstSection, in.BaseBranch, Creating,
		creator.ID, creator.Name, time.Now())
	return db.IfDuplicate(err, naming.Taken("worktree", in.Name))
}

// Attempt is the creation of a worktree, whatever has come of it.
type Attempt struct {
	Worktree
	// Failure is why it did not become ready, if that is known by now.
	Failure error
}

// Input is what was asked for.
func (a Attempt) Input() Input {
	return Input{RepositoryRef: a.RepositoryRef, Name: a.Name, BaseBranch: a.BaseBranch, Task: a.Task}
}

// Attempt returns a creation. One that failed can be read for a day.
func (s *Service) Attempt(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) (Attempt, error) {
	if _, err := s.Authorize(ctx, actor, namespaceID, agentID); err != nil {
		return Attempt{}, err
	}
	w, err := s.record(ctx, id)
	if err != nil || w.AgentID != agentID {
		return Attempt{}, cmp.Or(err, ErrMissing)
	}
	attempt := Attempt{Worktree: s.withLiveOutput(w)}
	if w.failure != nil {
		attempt.Failure = w.failure
	}
	return attempt, nil
}

// Await returns a worktree once it is ready, or the failure once its creation has been undone.
func (s *Service) Await(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) (Card, error) {
	var attempt Attempt
	err := s.Agents.Changes.Until(ctx, agentID, func() (done bool, err error) {
		attempt, err = s.Attempt(ctx, actor, namespaceID, agentID, id)
		return attempt.State != Creating && attempt.State != Undoing, err
	})
	switch {
	case err != nil:
		return Card{}, err
	case attempt.Failure != nil:
		return Card{}, attempt.report()
	case attempt.State != Ready:
		return Card{}, attempt.requireReady()
	}
	return s.Get(ctx, actor, namespaceID, agentID, id)
}

// report is the failure for a caller who sees nothing else of the attempt.
func (a Attempt) report() error {
	failure := *a.failure
	if a.State == Blocked {
		failure.Message = a.Reason
	}
	if a.Setup != nil && a.Setup.State == ScriptFailed && a.Setup.Output != "" {
		failure.Message += ". Its output ended:\n" + a.Setup.Ending()
	}
	return &failure
}
