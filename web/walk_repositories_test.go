package web_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/db"
	"berth/internal/gitproxy/gittest"
	"berth/web/webtest"
)

const (
	ofRepository   = inNamespace + "/repositories/:repositoryId"
	repositoryForm = "ref=$unique&url=$repositoryURL&allowedProfiles=git-read"
)

// Only an Installation admin may choose a URL on loopback.
var repositoryRoutes = map[string]guardedRoute{
	"GET" + inNamespace + "/agents/repository-options": {rank: namespaceAdmin, status: ok},

	"GET" + inNamespace + "/repositories":       {rank: viewer, status: ok},
	"POST" + inNamespace + "/repositories":      {rank: installationAdmin, status: created, body: `{"ref":"$unique","url":"$repositoryURL","allowedProfiles":["git-read"]}`},
	"POST" + inNamespace + "/repositories/test": {rank: installationAdmin, status: ok, body: `{"url":"$repositoryURL"}`},
	"GET" + ofRepository:                        {rank: viewer, status: ok},
	"POST" + ofRepository + "/test":             {rank: viewer, status: ok},
	"GET" + ofRepository + "/uses":              {rank: viewer, status: ok},
	"PATCH" + ofRepository:                      {rank: namespaceAdmin, status: ok, body: `{"description":"$unique"}`},
	"DELETE" + ofRepository:                     {rank: namespaceAdmin, status: noContent},

	"GET /console/agents/:id/repositories":  {rank: viewer, status: ok},
	"GET /console/repositories":             {rank: viewer, status: ok},
	"GET /console/repositories/new":         {rank: namespaceAdmin, status: ok},
	"POST /console/repositories/new":        {rank: installationAdmin, status: seeOther, body: repositoryForm},
	"GET /console/repositories/:id":         {rank: viewer, status: ok},
	"POST /console/repositories/:id":        {rank: viewer, status: ok},
	"GET /console/repositories/:id/edit":    {rank: namespaceAdmin, status: ok},
	"POST /console/repositories/:id/edit":   {rank: namespaceAdmin, status: seeOther, body: repositoryForm},
	"POST /console/repositories/:id/delete": {rank: namespaceAdmin, status: seeOther},
}

// addRepositories registers one upstream again for each scene. The first scene's
// test outlasts the others, so it is the one to start the host.
func (s scene) addRepositories(t *testing.T, site *webtest.Site) {
	t.Helper()
	url, err := db.Get(t.Context(), site.DB, nil, db.Column[string], `SELECT url FROM repositories ORDER BY created_at LIMIT 1`)
	require.NoError(t, err)
	if url == "" {
		url = gittest.New(t).Repo("public").URL
	}
	registered := site.Repository(rand.Text(), url)
	s["repositories"], s["repositoryRef"], s["repositoryURL"] = registered.ID, registered.Ref, url
}
