// Package worktrees renders an Agent's board of worktrees, and each worktree's pages.
package worktrees

import (
	"context"
	"fmt"
	"strconv"

	"berth/internal/chat"
	"berth/internal/naming"
	"berth/internal/worktree"
	"berth/templates/ui"
)

// tab is the board's path beneath the Agent's page.
const tab = "/worktrees"

// Values in the URLs of a worktree's page.
const (
	// NewSession stands for a session that has not begun.
	NewSession = "new"
	// FromPage marks a button that is on the worktree's page and not on the board.
	FromPage = "page"
)

func link(ctx context.Context, c worktree.Card, beneath string, query ...string) string {
	return ui.To(ctx).Agent(c.AgentID, tab+"/"+c.ID+beneath, query...)
}

var stateTones = map[worktree.State]ui.Tone{
	worktree.Creating: ui.Busy, worktree.Stale: ui.Caution, worktree.Undoing: ui.Busy, worktree.Deleting: ui.Busy, worktree.Blocked: ui.Bad,
}

// status is a card's state, or for a ready one what its sessions are doing.
func status(c worktree.Card) (tone ui.Tone, label string) {
	if c.State != worktree.Ready {
		return stateTones[c.State], c.State.Label()
	}
	tone, label = ui.Neutral, "Idle"
	for _, session := range c.Sessions {
		if session.NeedsApproval {
			return sessionStatus(session)
		}
		if session.State == chat.Answering {
			tone, label = sessionStatus(session)
		}
	}
	return tone, label
}

func sessionStatus(s worktree.Session) (tone ui.Tone, label string) {
	switch {
	case s.NeedsApproval:
		return ui.Caution, "Needs approval"
	case s.State == chat.Answering:
		return ui.Busy, "Working"
	case s.State == chat.Failed:
		return ui.Bad, "Failed"
	case s.State == chat.Stopped:
		return ui.Neutral, "Stopped"
	default:
		return ui.Good, "Answered"
	}
}

func scriptStatus(s worktree.Script) (tone ui.Tone, label string) {
	switch s.State {
	case worktree.ScriptRunning:
		return ui.Busy, "running"
	case worktree.ScriptSucceeded:
		return ui.Good, "finished"
	case worktree.ScriptFailed:
		if s.ExitStatus == 0 {
			return ui.Bad, "failed"
		}
		return ui.Bad, "failed with status " + strconv.Itoa(s.ExitStatus)
	default:
		return ui.Neutral, "stopped"
	}
}

func changedFiles(n int) string {
	if n == 0 {
		return "No changes"
	}
	return ui.Count(n, "file") + " changed"
}

func size(bytes int) string {
	switch {
	case bytes < 1<<10:
		return ui.Count(bytes, "byte")
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	default:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
}

// excerpt is more of a task than a card has room for.
func excerpt(task string) string { return naming.Shorten(task, 400) }

// ending keeps a board of many cards small. A worktree's own page has all that is kept.
func ending(run *worktree.Script) *worktree.Script {
	if run == nil {
		return nil
	}
	short := *run
	short.Output = run.Ending()
	return &short
}
