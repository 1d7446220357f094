package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/chat"
	"berth/internal/compute/logs"
	"berth/internal/configuration"
	"berth/internal/naming"
	"berth/internal/provider"
	"berth/internal/redact"
)

// The usual sizes. Each fills a page, and ten times each is within Berth's limits.
const (
	usualSettings = 1_000
	usualLogLines = 3_000
	usualTurns    = 100
	usualEvents   = 10_000
	usualPlugins  = 200
)

const (
	lastLine    = "That was the last line"
	auditedName = "Someone busy"
)

// bulk is what [seeder.addBulk] has stored.
type bulk struct {
	// values are those of the large Configuration.
	values string
	// ids fills in {large}, the Agent that has it, and {plain}, the one with the log and the chat.
	ids *strings.Replacer
}

func (s *seeder) addBulk(ctx context.Context, times int) (b bulk, err error) {
	// The last Agent of a fleet has the shared Secret.
	if err := s.addAgent(ctx, largeFleet-largeFleet/smallFleet); err != nil {
		return b, err
	}
	plainID := s.agentIDs[0]
	b.values = valuesWith(times * usualSettings)
	config, err := s.Configurations.Create(ctx, s.admin.Actor, s.namespaceID, configuration.Input{Kind: configuration.KindAgent, Values: []byte(b.values)})
	if err != nil {
		return b, err
	}
	large, err := s.Agents.Create(ctx, s.admin.Actor, s.namespaceID, agent.Input{
		Name: "Large", ConfigurationID: config.ID, Options: s.withKey(s.sharedSecretID),
	})
	if err != nil {
		return b, err
	}
	b.ids = strings.NewReplacer("{large}", large.ID, "{plain}", plainID)
	return b, errors.Join(s.addLog(ctx, plainID, times*usualLogLines), s.addChat(ctx, plainID, times*usualTurns), s.addEvents(ctx, times*usualEvents))
}

// valuesWith is a Configuration that OpenClaw's schema accepts, with about 50 bytes for each setting.
func valuesWith(settings int) string {
	skills := make([]string, settings)
	for n := range skills {
		skills[n] = fmt.Sprintf(`"setting%d": {"enabled": true, "config": {"n": %[1]d}}`, n)
	}
	return fmt.Sprintf(`{"agents": {"defaults": {"model": "openai/%s"}}, "skills": {"entries": {%s}}}`, provider.OpenAI.Models()[0].ID, strings.Join(skills, ",\n"))
}

func (s *seeder) addLog(ctx context.Context, agentID string, lines int) error {
	if _, err := s.Driver.Place(ctx, agentID); err != nil {
		return err
	}
	path := filepath.Join(s.dataDir, "agents", agentID, "logs")
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return logs.Record(dir, redact.New(), strings.NewReader(strings.Repeat(strings.Repeat("A line of a log. ", 6)+"\n", lines)+lastLine+"\n"))
}

// addChat writes the rows itself, since a turn otherwise needs a running Agent.
func (s *seeder) addChat(ctx context.Context, agentID string, turns int) error {
	return s.Installation.DB.Exec(ctx, `
		WITH RECURSIVE counted (n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM counted WHERE n < ?)
		INSERT INTO chat_turns (agent_id, principal_id, session, state, created_at, message, reply)
		SELECT ?, ?, 'long', ?, datetime(), 'Question ' || n, ? FROM counted`,
		turns, agentID, s.admin.ID, chat.Answered, strings.Repeat("A **sentence** of the answer. ", 30)+lastLine)
}

// addEvents records edits of other Agents.
func (s *seeder) addEvents(ctx context.Context, events int) (err error) {
	for n := 0; n < events && err == nil; n++ {
		err = audit.Record(ctx, s.Installation.DB, audit.Event{
			ActorID: s.member.ID, ActorName: auditedName, Action: "update", NamespaceID: s.namespaceID,
			TargetKind: "agent", TargetID: naming.NewID("agt"), TargetName: nameOf(n), Outcome: audit.Succeeded,
		})
	}
	return err
}
