// Package editor lets an operator read and change an Agent's workspace files.
//
// Until a deploy has succeeded the files are rows that wait for one. From then on
// they are the Agent's own, which it edits too, and are reached through the driver.
package editor

import (
	"context"
	"slices"
	"strings"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/audit"
	"berth/internal/compute"
	"berth/internal/db"
	"berth/internal/deployment"
	"berth/internal/fault"
	"berth/internal/keyed"
	"berth/internal/plaintext"
	"berth/internal/secret"
	"berth/internal/workspace"
)

// SaveAction is what the audit trail calls a save. Its detail is the file's name.
const SaveAction = "save-file"

// File is a workspace file in its plain form. One that the Agent has removed is empty.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

// Holds reports whether the file is text, apart from its line ends.
func (f File) Holds(text string) bool {
	return plaintext.Normalize(f.Content) == plaintext.Normalize(text)
}

// Input is a file's new text.
type Input struct {
	Content         string  `json:"content"`
	ExpectedContent *string `json:"expectedContent,omitempty" doc:"The content that was read. If the file has changed since, the save is a 409."`
}

// Service holds the operations on workspace files.
type Service struct {
	DB          *db.DB
	Agents      *agent.Service
	Deployments *deployment.Service
	Secrets     *secret.Service
	Driver      compute.Driver

	// saving keeps another save from coming between a comparison and its write.
	// The driver lets a write run alongside the Agent's jobs.
	saving keyed.Mutex
}

// Read returns a file, with the values of the Agent's Secrets masked.
func (s *Service) Read(ctx context.Context, actor access.Actor, namespaceID, agentID, name string) (File, error) {
	a, err := s.open(ctx, actor, namespaceID, agentID, name)
	if err != nil {
		return File{}, err
	}
	if err := a.RequireActive(); err != nil {
		return File{}, err
	}
	return s.read(ctx, a, name)
}

// Save replaces a file. The Agent needs no deploy to see it.
func (s *Service) Save(ctx context.Context, actor access.Actor, namespaceID, agentID, name string, in Input) (File, error) {
	a, err := s.open(ctx, actor, namespaceID, agentID, name)
	if err != nil {
		return File{}, err
	}
	save := func(ctx context.Context, now agent.Agent) error { return s.stage(ctx, now, name, in) }
	if a.ActiveRevisionID != "" {
		// The database must not wait for the driver, so it is only told the outcome.
		outcome := s.replace(ctx, a, name, in)
		save = func(context.Context, agent.Agent) error { return outcome }
	}
	err = s.Agents.Change(context.WithoutCancel(ctx), actor, access.Operate, namespaceID, agentID, func(ctx context.Context, now agent.Agent) error {
		audit.Describe(ctx, SaveAction, name)
		return save(ctx, now)
	})
	return File{name, plaintext.Normalize(in.Content)}, err
}

func (s *Service) open(ctx context.Context, actor access.Actor, namespaceID, agentID, name string) (agent.Agent, error) {
	a, err := s.Agents.GetFor(ctx, actor, access.Operate, namespaceID, agentID)
	if err == nil && !slices.Contains(workspace.Names(), name) {
		return a, fault.Invalid("/name", "Choose one of the workspace files %s", strings.Join(workspace.Names(), ", "))
	}
	return a, err
}

func (s *Service) read(ctx context.Context, a agent.Agent, name string) (File, error) {
	staged, err := s.Agents.InitialFiles(ctx, a)
	if text, waits := staged[name]; waits || err != nil {
		return File{name, text}, err
	}
	return s.readLive(ctx, a, name)
}

// admit returns the text to store, if it may replace what the file holds now.
func (s *Service) admit(ctx context.Context, a agent.Agent, name string, in Input) (string, error) {
	if err := a.RequireActive(); err != nil {
		return "", err
	}
	files, err := workspace.Complete(workspace.Files{name: in.Content})
	if err != nil || in.ExpectedContent == nil {
		return files[name], fault.Move(err, func(string) string { return "/content" })
	}
	current, err := s.read(ctx, a, name)
	if err == nil && !current.Holds(*in.ExpectedContent) && !current.Holds(in.Content) {
		return "", fault.New(fault.ResourceConflict, "%s was changed after you opened it, by the Agent or by someone else", name)
	}
	return files[name], err
}

// stage changes what the first deploy will write, unless that has begun.
func (s *Service) stage(ctx context.Context, a agent.Agent, name string, in Input) error {
	if !a.NeverDeployed() {
		return fault.New(fault.ResourceConflict, "The first deploy is setting up the workspace. Save again when it has ended")
	}
	text, err := s.admit(ctx, a, name, in)
	if err != nil {
		return err
	}
	return s.DB.Exec(ctx, `UPDATE initial_files SET content = ? WHERE agent_id = ? AND name = ?`, text, a.ID, name)
}
