package console_test

import (
	"context"
	"errors"
	"slices"
	"sync"

	"berth/internal/access"
	"berth/internal/capability"
	"berth/internal/creation"
)

// The reads that the form makes about its author.
const (
	permissionsRead  = "permissions"
	installationRead = "Installation"
	forAgentsRead    = "Agent capabilities"
	deniedRead       = "denied Secrets"
)

// faultyReads notes the form's reads, and fails the ones that it is told to.
type faultyReads struct {
	creation.Reads

	mu            sync.Mutex
	failing, made []string
}

func (s site) watchReads() *faultyReads {
	reads := &faultyReads{Reads: s.Creations.Reads}
	s.Creations.Reads = reads
	return reads
}

// fail makes these reads, and no others, fail from now on.
func (r *faultyReads) fail(reads ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failing = reads
}

func (r *faultyReads) seen() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.made)
}

func unlessFailing[T any](r *faultyReads, read string, answer func() (T, error)) (none T, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.made = append(r.made, read); slices.Contains(r.failing, read) {
		return none, errors.New("injected fault")
	}
	return answer()
}

func (r *faultyReads) Permissions(ctx context.Context, actor access.Actor, namespaceID string) (capability.Permissions, error) {
	return unlessFailing(r, permissionsRead, func() (capability.Permissions, error) { return r.Reads.Permissions(ctx, actor, namespaceID) })
}

func (r *faultyReads) Installation(ctx context.Context, actor access.Actor) (capability.Installation, error) {
	return unlessFailing(r, installationRead, func() (capability.Installation, error) { return r.Reads.Installation(ctx, actor) })
}

func (r *faultyReads) ForAgents(ctx context.Context, actor access.Actor, namespaceID string) (capability.Capabilities, error) {
	return unlessFailing(r, forAgentsRead, func() (capability.Capabilities, error) { return r.Reads.ForAgents(ctx, actor, namespaceID) })
}

func (r *faultyReads) DeniedSecrets(ctx context.Context, actor access.Actor, namespaceID string, among []string) ([]string, error) {
	return unlessFailing(r, deniedRead, func() ([]string, error) { return r.Reads.DeniedSecrets(ctx, actor, namespaceID, among) })
}
