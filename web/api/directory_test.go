package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth/internal/fault"
	"berth/internal/slack/slacktest"
)

func TestTheChannelDirectoryIsSearchedWithABotTokensSecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	workspace, secretID := s.SlackWorkspace()
	workspace.AddChannels(slacktest.Channel{ID: "C0123", Name: "general"})
	workspace.WithoutScopes("users:read")
	path := s.ns + "/channel-directory/lookup"

	found := s.Post(path, object{"secretId": secretID, "kind": "channels", "query": "gen"}).Expect(http.StatusOK)
	none := s.Post(path, object{"secretId": secretID, "kind": "channels", "query": "random"}).Expect(http.StatusOK)

	assert.JSONEq(t, `{"candidates": [{"id": "C0123", "name": "general"}]}`, found.JSON("data"))
	assert.JSONEq(t, `{"candidates": []}`, none.JSON("data"))
	s.Post(path, object{"secretId": secretID, "kind": "users"}).Refused(fault.InvalidRequest, "/secretId")
	s.Post(path, object{"secretId": secretID, "kind": "groups"}).Refused(fault.InvalidRequest, "/kind")
}
