package soak

import (
	"context"
	"math/rand/v2"
	"strconv"
)

// client works on one Agent at a time, from its creation to its purge.
type client struct {
	*site
	dice   *rand.Rand
	number int
	serial int

	// bound is a Secret that its Agents get as a variable, and generation the last that was acknowledged.
	bound secret
	// agentID is empty while it has no Agent.
	agentID string
	ledger  ledger
	// unfinished is an operation that a fault cut short, to be repeated once that is mended.
	unfinished func() error
}

func newClient(s *site, seed uint64, number int) *client {
	c := &client{site: s, dice: rand.New(rand.NewPCG(seed, uint64(number))), number: number}
	c.bound = s.newSecret(c.fresh("Variable"), c.fresh(secretMark))
	return c
}

// fresh returns a text that no client has used before.
func (c *client) fresh(stem string) string {
	c.serial++
	return stem + "-" + strconv.Itoa(c.number) + "-" + strconv.Itoa(c.serial)
}

// operation is something that a client does, and weight how often.
type operation struct {
	name   string
	weight int
	do     func(*client) error
}

var (
	withoutAgent = []operation{{"create", 1, (*client).create}, {"provision", 2, (*client).provision}}
	withTrashed  = []operation{{"restore", 2, (*client).restore}, {"purge", 1, (*client).purge}}
	withAny      = []operation{
		{"delete", 2, (*client).delete},
		{"rename", 1, (*client).rename},
		{"edit the Configuration", 1, (*client).editConfiguration},
		{"save a workspace file", 2, (*client).saveFile},
		{"replace a Secret", 1, (*client).replaceSecret},
		{"delete a worktree", 4, (*client).deleteWorktree},
	}
	withStopped = append([]operation{{"deploy", 8, (*client).deploy}}, withAny...)
	withRunning = append([]operation{
		{"deploy", 2, (*client).deploy},
		{"stop", 2, (*client).stop},
		{"chat", 2, (*client).chat},
		{"create a worktree", 4, (*client).createWorktree},
	}, withAny...)
)

// work goes on until the round ends, or the client no longer knows where its Agent stands.
func (c *client) work(round context.Context, began chan<- struct{}) {
	for range maxSteps {
		if round.Err() != nil {
			return
		}
		next := c.choose()
		began <- struct{}{}
		switch err := next.do(c); {
		case err == nil:
			c.report.Acknowledged.add(next.name)
		case !isRefusal(err), c.unfinished != nil:
			return
		}
	}
}

func (c *client) choose() operation {
	choices := withStopped
	switch {
	case c.agentID == "":
		choices = withoutAgent
	case c.ledger[factPlace][0] == trashed:
		choices = withTrashed
	case c.ledger[factDesired][0] == running:
		choices = withRunning
	}
	var weighted []operation
	for _, choice := range choices {
		for range choice.weight {
			weighted = append(weighted, choice)
		}
	}
	return weighted[c.dice.IntN(len(weighted))]
}

// persist runs an operation that is safe to repeat, and keeps it for later if it is cut short.
func (c *client) persist(operation func() error) error {
	c.unfinished = operation
	err := operation()
	if err == nil {
		c.unfinished = nil
	}
	return err
}

func (c *client) path() string { return "/agents/" + c.agentID }

// witness returns a check of the machine, to be made the moment that Berth has
// claimed something. It is void if Berth has been killed since witness was called.
func (c *client) witness() func(claim string, holds func(machine) bool) {
	asked := c.server.Load()
	return func(claim string, holds func(machine) bool) {
		if seen := c.look(); !holds(seen) && !asked.isDoomed.Load() {
			c.notice(falseSuccess, "Berth said of %s that %s, and the machine has %+v", c.agentID, claim, seen.of(c.agentID))
		}
	}
}
