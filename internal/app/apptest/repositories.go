package apptest

import (
	"strings"

	"github.com/stretchr/testify/require"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/gitproxy/gittest"
	"berth/internal/repository"
)

// Repository registers one of a git host's, with every profile and the host's token.
func (b *Berth) Repository(ref, url string) repository.Repository {
	b.tb.Helper()
	created, err := b.Repositories.Create(b.tb.Context(), b.Admin, b.Namespace, repository.Input{Ref: ref, Settings: repository.Settings{
		URL: url, AllowedProfiles: repository.Profiles(), SecretRef: new(b.Secret("Token of "+ref, gittest.Token).Ref),
	}})
	require.NoError(b.tb, err)
	return created
}

// SetRepositories saves an Agent's access: one profile for each of the refs.
func (b *Berth) SetRepositories(agentID string, profile repository.Profile, refs ...string) {
	b.tb.Helper()
	asked := repository.Access{DefaultProfile: profile}
	for _, ref := range refs {
		asked.Repositories = append(asked.Repositories, repository.Choice{Ref: ref})
	}
	_, err := b.Agents.Update(b.tb.Context(), b.Admin, b.Namespace, agentID, agent.Patch{RepositoryAccess: &asked})
	require.NoError(b.tb, err)
}

// RunningAgentWith is [Berth.RunningAgent] with repositories. Cloning them takes
// the Git Proxy, and so a Berth that is being served.
func (b *Berth) RunningAgentWith(name string, profile repository.Profile, refs ...string) agent.Agent {
	b.tb.Helper()
	id := b.Agent(name).ID
	b.SetRepositories(id, profile, refs...)
	require.Nil(b.tb, b.Deploy(id).Error)
	return b.AwaitStatus(id, agent.Running)
}

// TryShell runs a script as the Agent would, and returns all that it printed.
func (b *Berth) TryShell(agentID, script string, args ...string) (output string, succeeded bool) {
	b.tb.Helper()
	var printed strings.Builder
	status, err := b.Driver.Exec(b.tb.Context(), agentID, compute.Command{
		Args: append([]string{"sh", "-ec", script, "sh"}, args...), Stdout: &printed, Stderr: &printed,
	})
	require.NoError(b.tb, err)
	return strings.TrimSpace(printed.String()), status == 0
}

// Shell is [Berth.TryShell] for a script that must succeed.
func (b *Berth) Shell(agentID, script string, args ...string) string {
	b.tb.Helper()
	output, succeeded := b.TryShell(agentID, script, args...)
	require.True(b.tb, succeeded, output)
	return output
}

// InWorkspace is where something in an Agent's workspace is on the machine.
func (b *Berth) InWorkspace(agentID, path string) string {
	return b.AgentPath(agentID, "workspace", path)
}
