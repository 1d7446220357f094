package manager

import (
	"berth/internal/chat"
	"berth/internal/worktree"
)

// These are what a model reads, so they are short, and name each ID as the
// argument that takes it.

type listing struct {
	Worktrees    []entry  `json:"worktrees"`
	Repositories []string `json:"repositories"`
	Sections     []string `json:"sections"`
}

type entry struct {
	WorktreeID string            `json:"worktreeID"`
	Name       string            `json:"name"`
	Repository string            `json:"repository"`
	Branch     string            `json:"branch"`
	Directory  string            `json:"directory"`
	State      worktree.State    `json:"state"`
	Reason     string            `json:"reason,omitempty"`
	Changes    *worktree.Changes `json:"changes,omitempty"`
	Section    string            `json:"section"`
	Sessions   []sessionEntry    `json:"sessions"`
}

type sessionEntry struct {
	Session string     `json:"session"`
	Title   string     `json:"title"`
	State   chat.State `json:"state"`
}

type outcome struct {
	WorktreeID string `json:"worktreeID"`
	Session    string `json:"session,omitempty"`
	State      string `json:"state,omitempty"`
	Section    string `json:"section,omitempty"`
}

func listingOf(cards []worktree.Card, board worktree.Board) listing {
	all := listing{[]entry{}, []string{}, []string{}}
	for _, card := range cards {
		all.Worktrees = append(all.Worktrees, entryOf(card))
	}
	for _, grant := range board.Repositories {
		all.Repositories = append(all.Repositories, grant.Ref)
	}
	for _, section := range board.Sections {
		all.Sections = append(all.Sections, section.Name)
	}
	return all
}

func entryOf(card worktree.Card) entry {
	sessions := []sessionEntry{}
	for _, session := range card.Sessions {
		sessions = append(sessions, sessionEntry{session.ID, session.Title, session.State})
	}
	return entry{
		WorktreeID: card.ID, Name: card.Name, Repository: card.RepositoryRef, Branch: card.Branch, Directory: card.Directory,
		State: card.State, Reason: card.Reason, Changes: card.Changes, Section: card.Section, Sessions: sessions,
	}
}
