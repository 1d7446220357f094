package deletion_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/agent"
	"berth/internal/app"
	"berth/internal/app/apptest"
	"berth/internal/compute"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/internal/repository"
)

func TestThePreviewSaysWhatGoesAndWhatStays(t *testing.T) {
	c := startCoding(t)
	id := c.agent.ID
	c.worktree("Fix")
	c.Say(id, "hello")
	c.Exec(`UPDATE configurations SET values_json = json_set(values_json, '$.channels.slack.enabled', json('true'))`)

	preview, err := c.Deletions.Preview(t.Context(), c.Admin, c.Namespace, id)

	require.NoError(t, err)
	texts := func(items []deletion.Item) (texts []string) {
		for _, item := range items {
			texts = append(texts, item.Text)
		}
		return texts
	}
	assert.Equal(t, []string{
		"Its runtime, and every process that it started", fmt.Sprintf("Its workspace, memory and logs (%s)", preview.Size), "1 worktree",
		"Its clones and their local branches", "Its chat history (1 message)", "1 version", "Its channel bindings (slack)",
		"Its Configuration, which nothing else uses", "Its identity, with its tokens and keys",
		"Its right to use Secrets and Credential Sources (1 grant)", "People's access to it",
	}, texts(preview.Goes))
	stays := []string{"Secret “Key of Coder”", "Repository “api”, with the branches that were pushed", "Its audit records"}
	assert.Equal(t, stays, texts(preview.Stays))
	reply := c.api().Get("/agents/" + id + "/deletion-preview").Expect(http.StatusOK)
	assert.Equal(t, stays[0], reply.Text("data.stays.0.text"))
	assert.Equal(t, "false", reply.JSON("data.needsForce"))

	tab := c.Browser(c.Actor("Owner", access.Owner, access.Agent(c.Namespace, id))).Open("/agents/" + id).Follow("Delete")
	assert.Len(t, tab.Texts("#goes li"), len(preview.Goes))
	assert.Equal(t, "One Secret that you cannot see", tab.Texts("#stays li")[0])
	assert.False(t, tab.Has("#name, #unsaved"))
	tab.Press("Delete Agent")
	assert.Equal(t, deletion.Deleted, c.AwaitDeletion(id).State)
}

func TestLosingWorkNeedsTheNameOrForce(t *testing.T) {
	c := startCoding(t)
	id, path := c.agent.ID, "/agents/"+c.agent.ID
	tab := c.Browser(c.Admin).Open(path).Follow("Delete")
	c.in(c.worktree("Fix").Directory, `echo draft >notes.md`)
	c.in(c.clone(), `commit Only here`)
	// The clone stays, with its work, after access to the repository has gone.
	c.SetRepositories(id, repository.Read)
	c.Deploy(id)

	assert.Contains(t, c.api().Delete(path).Refused(fault.ResourceConflict, "/force"), "1 uncommitted change in “Fix”, 1 unpushed commit in “api”")
	assert.Equal(t, http.StatusConflict, tab.Press("Delete Agent").Status)
	assert.Equal(t, []string{"Fix: 1 uncommitted change notes.md", "api: 1 unpushed commit"}, tab.Texts("#unsaved li"))
	assert.Contains(t, tab.Error("Agent name"), "Type the Agent's name")
	assert.Equal(t, http.StatusUnprocessableEntity, tab.Fill("Agent name", "Codr").Press("Delete Agent").Status)
	assert.Equal(t, "Codr", tab.Value("Agent name"))
	c.AwaitRunningOnce(id)

	tab.Fill("Agent name", "Coder ").Press("Delete Agent")
	require.Equal(t, deletion.Deleted, c.AwaitDeletion(id).State)

	c.restore(id)
	c.api().Delete(path).Refused(fault.ResourceConflict, "/force")
	c.api().Delete(path + "?force=true").Expect(http.StatusAccepted)
	assert.Equal(t, deletion.Deleted, c.AwaitDeletion(id).State)
}

// endless is a driver whose Agents have too many files to count.
type endless struct{ compute.Driver }

func (endless) Measure(ctx context.Context, _ string) (int64, error) {
	<-ctx.Done()
	return 3e9, ctx.Err()
}

func TestAWorkspaceTooLargeToLookThroughAsksForTheName(t *testing.T) {
	c := startCoding(t, func(parts *app.Parts) { parts.Driver, parts.LookTimeout = endless{parts.Driver}, time.Millisecond })
	path := "/agents/" + c.agent.ID
	c.driver.Hold(apptest.BeforeExec)

	assert.Contains(t, c.api().Delete(path).Refused(fault.ResourceConflict, "/force"), "could not tell in time")
	tab := c.Browser(c.Admin).Open(path).Follow("Delete")

	assert.Contains(t, tab.Text("#unsaved"), "could not tell in time")
	assert.Contains(t, tab.Text("#goes"), "at least 3.0 GB")
	c.AwaitStatus(c.agent.ID, agent.Running)
	tab.Fill("Agent name", "Coder").Press("Delete Agent")
	assert.Equal(t, deletion.Deleted, c.AwaitDeletion(c.agent.ID).State)
}
