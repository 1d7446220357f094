package worktree

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/chat"
	"berth/internal/db"
	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/repository"
)

// FirstSection is where a new card goes.
const FirstSection = "In progress"

// standingSections are on every board. Any other lasts while it has a card.
var standingSections = []string{FirstSection, "In review", "Done"}

// Card is a worktree with what is going on in it.
type Card struct {
	Worktree
	Sessions     []Session `json:"sessions"`
	Changes      *Changes  `json:"changes,omitempty" doc:"Left out unless it is ready and git can read it."`
	HasRunScript bool      `json:"hasRunScript"`
}

// IsBusy reports whether there is anything to stop.
func (c Card) IsBusy() bool {
	return c.State == Creating || c.Run.IsRunning() || slices.ContainsFunc(c.Sessions, func(s Session) bool { return s.State == chat.Answering })
}

// Board is all that an Agent's worktrees page shows.
type Board struct {
	Sections []Section
	// Repositories are those in which a worktree can be made.
	Repositories []repository.Grant
	// Setback is the viewer's latest creation, if that failed a short while ago.
	Setback *Attempt
}

// Section is a named part of a board.
type Section struct {
	Name  string
	Cards []Card
}

// List returns an Agent's worktrees as they are now, oldest first.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, agentID string) ([]Card, error) {
	return s.cards(ctx, actor, namespaceID, agentID, s.surveyNow, s.LoadAll)
}

// Page is part of [Service.List], by name.
func (s *Service) Page(ctx context.Context, actor access.Actor, namespaceID, agentID string, r db.Range) (page db.Page[Card], err error) {
	page.Items, err = s.cards(ctx, actor, namespaceID, agentID, s.surveyNow, func(ctx context.Context, agentID string) ([]Worktree, error) {
		found, err := s.loadPage(ctx, agentID, r)
		page.Next = found.Next
		return found.Items, err
	})
	return page, err
}

// Get returns a worktree as it is now.
func (s *Service) Get(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) (Card, error) {
	return s.card(ctx, actor, namespaceID, agentID, id, s.surveyNow)
}

// Glance is [Service.Get] for a live page. Its Changes may be a few seconds old.
func (s *Service) Glance(ctx context.Context, actor access.Actor, namespaceID, agentID, id string) (Card, error) {
	return s.card(ctx, actor, namespaceID, agentID, id, s.recentSurvey)
}

// Board is [Service.List] for a live page. Its Changes may be a few seconds old.
func (s *Service) Board(ctx context.Context, actor access.Actor, namespaceID, agentID string) (board Board, err error) {
	cards, err := s.cards(ctx, actor, namespaceID, agentID, s.recentSurvey, s.LoadAll)
	if err != nil {
		return board, err
	}
	used := make([]string, len(cards))
	for i, card := range cards {
		used[i] = card.Section
	}
	for _, name := range inOrder(used) {
		board.Sections = append(board.Sections, Section{name, slices.DeleteFunc(slices.Clone(cards), func(c Card) bool { return c.Section != name })})
	}
	if board.Setback, err = s.lastFailure(ctx, agentID, actor.ID); err != nil {
		return board, err
	}
	board.Repositories, err = s.Repositories.Grants(ctx, agentID)
	return board, err
}

// Sections lists the names of the sections of an Agent's board.
func (s *Service) Sections(ctx context.Context, actor access.Actor, namespaceID, agentID string) ([]string, error) {
	if _, err := s.Authorize(ctx, actor, namespaceID, agentID); err != nil {
		return nil, err
	}
	return s.sectionNames(ctx, agentID)
}

// Move puts a card in the section of that name, which need not exist yet.
func (s *Service) Move(ctx context.Context, actor access.Actor, namespaceID, agentID, id, section string) (moved Worktree, err error) {
	err = s.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "move-worktree", id)
		if moved, err = s.Load(ctx, agentID, id); err != nil {
			return err
		}
		nameErr := fault.Move(naming.Check("Section name", section), func(string) string { return "/section" })
		sections, err := s.sectionNames(ctx, agentID)
		if err := cmp.Or(err, a.RequireActive(), nameErr); err != nil {
			return err
		}
		moved.Section = section
		for _, known := range sections {
			if naming.Key(known) == naming.Key(section) {
				moved.Section = known
			}
		}
		_, err = s.update(ctx, moved, `UPDATE worktrees SET section = ?2 WHERE id = ?1`, moved.Section)
		return err
	})
	return moved, err
}

func (s *Service) sectionNames(ctx context.Context, agentID string) ([]string, error) {
	used, err := db.All(ctx, s.DB, db.Column[string], `SELECT section FROM worktrees WHERE agent_id = ? AND state <> 'failed'`, agentID)
	return inOrder(used), err
}

// inOrder lists the standing sections, and then the others that are used, by name.
func inOrder(used []string) []string {
	names := slices.DeleteFunc(used, func(name string) bool { return slices.Contains(standingSections, name) })
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(naming.Key(a), naming.Key(b)) })
	return slices.Concat(standingSections, slices.Compact(names))
}

// surveyor gets what git says of an Agent's worktrees, of which those that are Ready count.
type surveyor func(ctx context.Context, agentID string, worktrees []Worktree) (*survey, error)

func (s *Service) card(ctx context.Context, actor access.Actor, namespaceID, agentID, id string, look surveyor) (Card, error) {
	cards, err := s.cards(ctx, actor, namespaceID, agentID, look, func(ctx context.Context, agentID string) ([]Worktree, error) {
		w, err := s.Load(ctx, agentID, id)
		return []Worktree{w}, err
	})
	if err != nil {
		return Card{}, err
	}
	return cards[0], nil
}

// cards returns those of the worktrees that load gives.
func (s *Service) cards(ctx context.Context, actor access.Actor, namespaceID, agentID string, look surveyor,
	load func(ctx context.Context, agentID string) ([]Worktree, error),
) ([]Card, error) {
	a, err := s.Authorize(ctx, actor, namespaceID, agentID)
	if err != nil {
		return nil, err
	}
	worktrees, err := load(ctx, agentID)
	if err != nil {
		return nil, err
	}
	grants, err := s.Repositories.Grants(ctx, agentID)
	if err != nil {
		return nil, err
	}
	seen := &survey{}
	if a.Lifecycle == agent.Active && slices.ContainsFunc(worktrees, isReady) {
		if seen, err = look(ctx, agentID, worktrees); err != nil {
			return nil, err
		}
	}
	cards := make([]Card, len(worktrees))
	for i, w := range worktrees {
		cards[i] = seen.card(s.withLiveOutput(w))
		cards[i].HasRunScript = slices.ContainsFunc(grants, func(g repository.Grant) bool { return g.ID == w.RepositoryID && g.RunScript != "" })
		if cards[i].Sessions, err = s.sessions(ctx, w); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

func isReady(w Worktree) bool { return w.State == Ready }
