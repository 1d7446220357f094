package apptest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/provisioning"
)

// CodexValues is the least that a Configuration needs to deploy on Codex.
func CodexValues(model string) json.RawMessage {
	return fmt.Appendf(nil, `{"agents":{"defaults":{"model":%[1]q,"models":{%[1]q:{"agentRuntime":{"id":"codex"}}}}}}`, "openai/"+model)
}

// Request asks for an Agent to be provisioned.
func Request(name string, values json.RawMessage, auth *agent.HarnessAuth) provisioning.Request {
	return provisioning.Request{
		RequestID: rand.Text(), Name: name, Options: agent.Options{HarnessAuth: auth},
		Configuration: configuration.Input{Kind: configuration.KindAgent, Values: values},
	}
}

// Provision runs a request to its end.
func (b *Berth) Provision(r provisioning.Request) provisioning.Job {
	b.tb.Helper()
	job, err := b.Provisionings.Start(b.tb.Context(), b.Admin, b.Namespace, r)
	require.NoError(b.tb, err)
	return b.AwaitJob(job.ID)
}

// AwaitJob waits until a provisioning has succeeded or failed.
func (b *Berth) AwaitJob(id string) (job provisioning.Job) {
	b.tb.Helper()
	b.Await(id, "the provisioning to end", func() bool {
		var err error
		job, err = b.Provisionings.Get(b.tb.Context(), b.Admin, b.Namespace, id)
		require.NoError(b.tb, err)
		return job.Finished()
	})
	return job
}

// AssertNoAgent checks that no Agent has left a record, a grant, a process or a directory.
func (b *Berth) AssertNoAgent() {
	b.tb.Helper()
	for _, from := range []string{"agents", "configurations", "launches", "principals WHERE kind = 'agent'", "access_bindings WHERE role_id = 'role_agent_grant' OR scope_kind IN ('agent', 'configuration')"} {
		assert.Zero(b.tb, b.Count(from), from)
	}
	directories, err := filepath.Glob(filepath.Join(b.Installation.Dir, "*", "agt_*"))
	require.NoError(b.tb, err)
	assert.Empty(b.tb, directories)
	for _, id := range b.column(`SELECT agent_id FROM deletions`) {
		b.AssertVacated(id)
	}
}
