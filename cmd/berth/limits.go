package main

import (
	"errors"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"berth/internal/app"
)

// limitFlags keep one Agent, or one Namespace, from taking the whole machine.
type limitFlags struct {
	MaxRunningAgents int    `default:"${running}" placeholder:"N" help:"How many Agents may run in a Namespace that has no limit of its own. The default is ${default}."`
	AgentMemory      memory `default:"4GiB" placeholder:"SIZE" help:"How much memory an Agent's processes may hold together, such as 2GiB, or off. The default is ${default}."`
	MaxWorktrees     int    `default:"${worktrees}" placeholder:"N" help:"How many worktrees an Agent may have. The default is ${default}."`
	MaxSessions      int    `default:"${sessions}" placeholder:"N" help:"How many sessions an Agent's worktrees may have together. The default is ${default}."`
}

func (f limitFlags) checkLimits() error {
	switch {
	case f.MaxRunningAgents < 1:
		return errors.New("--max-running-agents must be 1 or more")
	case f.MaxWorktrees < 1:
		return errors.New("--max-worktrees must be 1 or more")
	case f.MaxSessions < 1:
		return errors.New("--max-sessions must be 1 or more")
	}
	return nil
}

func (f limitFlags) limits() app.Limits {
	return app.Limits{RunningAgents: f.MaxRunningAgents, Worktrees: f.MaxWorktrees, Sessions: f.MaxSessions}
}

// memory is a number of bytes, or zero for no limit.
type memory int64

func (m *memory) UnmarshalText(text []byte) error {
	// No runtime starts in less, so a smaller number has most likely lost its unit.
	const least = 64 * humanize.MiByte
	typed := strings.TrimSpace(string(text))
	if strings.EqualFold(typed, "off") {
		*m = 0
		return nil
	}
	bytes, err := humanize.ParseBytes(typed)
	if err != nil || bytes < least || bytes > math.MaxInt64 {
		return errors.New("give a size of 64MiB or more, such as 512MiB or 4GiB, or off")
	}
	*m = memory(bytes)
	return nil
}
