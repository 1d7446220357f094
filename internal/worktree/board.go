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
}

// Section is a named part of a board.
type Section struct {
	Name  string
	Cards []Card
}

// List returns an Agent's worktrees as they are now, oldest first.
func (s *Service) List(ctx context.Context, actor access.Actor, namespaceID, agentID string) ([]Card, error) {
	return s.cards(ctx, actor, namespaceID, agentID, "", s.surveyNow)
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
	cards, err := s.cards(ctx, actor, namespaceID, agentID, "", s.recentSurvey)
	if err != nil {
		return board, err
	}
	worktrees := make([]Worktree, len(cards))
	for i, card := range cards {
		worktrees[i] = card.Worktree
	}
	for _, name := range sectionNames(worktrees) {
		board.Sections = append(board.Sections, Section{name, slices.DeleteFunc(slices.Clone(cards), func(c Card) bool { return c.Section != name })})
	}
	board.Repositories, err = s.Repositories.Grants(ctx, agentID)
	return board, err
}

// Move puts a card in the section of that name, which need not exist yet.
func (s *Service) Move(ctx context.Context, actor access.Actor, namespaceID, agentID, id, section string) (moved Worktree, err error) {
	err = s.Change(ctx, actor, namespaceID, agentID, func(ctx context.Context, a agent.Agent) error {
		audit.Describe(ctx, "move-worktree", id)
		if moved, err = s.Load(ctx, agentID, id); err != nil {
			return err
		}
		nameErr := fault.Move(naming.Check("Section name", section), func(string) string { return "/section" })
		all, err := s.LoadAll(ctx, agentID)
		if err := cmp.Or(err, a.RequireActive(), nameErr); err != nil {
			return err
		}
		moved.Section = section
		for _, known := range sectionNames(all) {
			if naming.Key(known) == naming.Key(section) {
				moved.Section = known
			}
		}
		_, err = s.update(ctx, moved, `UPDATE worktrees SET section = ?2 WHERE id = ?1`, moved.Section)
		return err
	})
	return moved, err
}

// sectionNames lists the standing sections, and then the others by name.
func sectionNames(worktrees []Worktree) (names []string) {
	for _, w := range worktrees {
		if !slices.Contains(standingSections, w.Section) {
			names = append(names, w.Section)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(naming.Key(a), naming.Key(b)) })
	return slices.Concat(standingSections, slices.Compact(names))
}

// surveyor gets what git says of an Agent's worktrees, of which those that are Ready count.
type surveyor func(ctx context.Context, agentID string, worktrees []Worktree) (*survey, error)

func (s *Service) card(ctx context.Context, actor access.Actor, namespaceID, agentID, id string, look surveyor) (Card, error) {
	cards, err := s.cards(ctx, actor, namespaceID, agentID, id, look)
	if len(cards) == 0 || cards[0].ID != id {
		return Card{}, cmp.Or(err, ErrMissing)
	}
	return cards[0], err
}

// cards returns all of an Agent's, or only the one with id.
func (s *Service) cards(ctx context.Context, actor access.Actor, namespaceID, agentID, id string, look surveyor) ([]Card, error) {
	a, err := s.Authorize(ctx, actor, namespaceID, agentID)
	if err != nil {
		return nil, err
	}
	worktrees, err := s.LoadAll(ctx, agentID)
	if err != nil {
		return nil, err
	}
	worktrees = slices.DeleteFunc(worktrees, func(w Worktree) bool { return id != "" && w.ID != id })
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
