package soak

import (
	"net/http"
	"os"

	"berth/internal/harness/harnesstest"
)

// The operations on an Agent that exists.

const workspaceFile = "SOUL.md"

// errNothingToDo counts as a refusal.
var errNothingToDo = &statusError{status: http.StatusNotFound}

func (c *client) rename() error {
	name := c.fresh("Agent")
	return c.ledger.record(c.call("PATCH", c.path(), object{"name": name}, nil), factName, name)
}

func (c *client) editConfiguration() error {
	var a agent
	var config configuration
	if err := c.get(c.path(), &a); err != nil {
		return err
	}
	path := "/configurations/" + a.ConfigurationID
	if err := c.get(path, &config); err != nil {
		return err
	}
	values := c.freshValues()
	return c.ledger.record(c.call("PATCH", path, object{"expectedGeneration": config.Generation, "values": values}, nil), factValues, string(values))
}

func (c *client) saveFile() error {
	text := c.fresh("Soul") + "\n"
	return c.ledger.record(c.call("PUT", c.path()+"/workspace/files/"+workspaceFile, object{"content": text}, nil), factFile, text)
}

func (c *client) replaceSecret() error {
	return c.call("PATCH", "/secrets/"+c.bound.ID, object{"value": c.fresh(secretMark)}, &c.bound)
}

// chat has the runtime spill a Secret into its reply or its log.
func (c *client) chat() error {
	spills := []string{harnesstest.SayKey, harnesstest.PrintKey, harnesstest.ShowEnv("BOUND")}
	session := c.fresh("session")
	if err := c.call("POST", c.path()+"/chat", object{"message": spills[c.dice.IntN(len(spills))], "session": session}, nil); err != nil {
		return err
	}
	c.ledger[factTurn+session] = []string{present}
	return c.get(c.path()+"/logs", nil)
}

func (c *client) createWorktree() error {
	name, check := c.fresh("Task"), c.witness()
	var created stateful
	err := c.call("POST", c.path()+"/worktrees", object{"repositoryRef": repositoryRef, "name": name}, &created)
	if c.ledger.record(err, factWorktree+name, present) == nil {
		check(created.ID+" is ready", func(machine) bool { return c.isSetUp(c.agentID, created.ID) })
	}
	return err
}

func (c *client) deleteWorktree() error {
	var worktrees []stateful
	if err := c.list(c.path()+"/worktrees", &worktrees); err != nil {
		return err
	}
	if len(worktrees) == 0 {
		return errNothingToDo
	}
	return c.removeWorktree(worktrees[c.dice.IntN(len(worktrees))])
}

func (c *client) removeWorktree(w stateful) error {
	check := c.witness()
	err := c.ledger.record(c.call("DELETE", c.path()+"/worktrees/"+w.ID+"?force=true", nil, nil), factWorktree+w.Name, absent)
	if err == nil {
		check(w.ID+" is deleted", func(machine) bool { return len(c.worktreeParts(c.agentID)[w.ID]) == 0 })
	}
	return err
}

func (s *site) isSetUp(agentID, worktreeID string) bool {
	mark, _ := os.ReadFile(s.agentPath(agentID, "workspace", "worktrees", worktreeID, setupMark)) // Missing is empty.
	return len(mark) > 0
}
