package web_test

import "net/http"

// publicRoutes are the only ones that answer without an actor.
var publicRoutes = []string{
	"GET /", "GET /console", "GET /console/", "GET /console/static/:version/*",
	"GET /console/sign-in", "POST /console/sign-in", "GET /console/welcome/:token", "POST /console/welcome/:token",
	"GET /console/sign-in/sso", "GET /console/sign-in/sso/callback", "POST /console/sign-in/resume",
	"GET /healthz", "HEAD /healthz", "GET /readyz", "HEAD /readyz", "GET /openapi.json",
	"GET /offline-echo/v1/*", "POST /offline-echo/v1/*",
	// These take an Agent's placeholder, and the gateway's own tests guard them.
	"GET /gateway/*", "HEAD /gateway/*", "POST /gateway/*", "PUT /gateway/*", "PATCH /gateway/*", "DELETE /gateway/*",
	// These take an Agent's token, and the Git Proxy's own tests guard them.
	"GET /git/*", "POST /git/*",
}

// rank is the least standing that a route lets in.
type rank int

const (
	anyone rank = iota // who is signed in
	viewer
	namespaceAdmin // or some Role between that and Viewer
	installationAdmin
)

// state is what the targets must be like for a route to succeed.
type state int

const (
	saved state = iota
	running
	deleted
	emptyNamespace
	provisioned
	withWorktree
	withWebhook
)

// guardedRoute is how to call a route so that the right actor gets status. In
// query and body, $agents and the like stand for the IDs of a [scene].
type guardedRoute struct {
	rank        rank
	status      int
	state       state
	query, body string
}

const (
	ok        = http.StatusOK
	created   = http.StatusCreated
	accepted  = http.StatusAccepted
	noContent = http.StatusNoContent
	seeOther  = http.StatusSeeOther

	inNamespace = " /namespaces/:namespaceId"
	ofAgent     = inNamespace + "/agents/:agentId"
	secretRef   = `{"kind":"secret","namespaceId":"$namespaces","id":"$secrets"}`

	provisionBody = `{"requestId":"$unique","name":"$unique","configuration":{"kind":"agent","values":$values},` +
		`"harnessAuth":{"method":"api_key","source":` + secretRef + `}}`
)

var guardedRoutes = withAccessRoutes(map[string]guardedRoute{
	"GET /installation": {rank: installationAdmin, status: ok},

	"GET /namespaces":                           {rank: anyone, status: ok},
	"POST /namespaces":                          {rank: installationAdmin, status: created, body: `{"name":"$unique"}`},
	"GET" + inNamespace:                         {rank: viewer, status: ok},
	"PATCH" + inNamespace:                       {rank: namespaceAdmin, status: ok, state: emptyNamespace, body: `{"name":"$unique"}`},
	"DELETE" + inNamespace:                      {rank: namespaceAdmin, status: noContent, state: emptyNamespace},
	"GET" + inNamespace + "/permissions":        {rank: viewer, status: ok},
	"GET" + inNamespace + "/agent-capabilities": {rank: namespaceAdmin, status: ok},
	"GET" + inNamespace + "/workspace-defaults": {rank: namespaceAdmin, status: ok},

	"POST" + inNamespace + "/drafts":            {rank: namespaceAdmin, status: created, body: `{"name":"$unique","value":"a"}`},
	"DELETE" + inNamespace + "/drafts/:draftId": {rank: viewer, status: noContent},

	"GET" + inNamespace + "/secrets":                {rank: viewer, status: ok},
	"POST" + inNamespace + "/secrets":               {rank: namespaceAdmin, status: created, body: `{"name":"$unique","value":"a"}`},
	"GET" + inNamespace + "/secrets/:secretId":      {rank: viewer, status: ok},
	"GET" + inNamespace + "/secrets/:secretId/uses": {rank: viewer, status: ok},
	"PATCH" + inNamespace + "/secrets/:secretId":    {rank: namespaceAdmin, status: ok, body: `{"value":"b"}`},
	"DELETE" + inNamespace + "/secrets/:secretId":   {rank: namespaceAdmin, status: noContent},

	"GET" + inNamespace + "/service-accounts":  {rank: viewer, status: ok},
	"POST" + inNamespace + "/service-accounts": {rank: namespaceAdmin, status: created, body: `{"name":"$unique","value":"a"}`},

	"GET" + inNamespace + "/credential-sources":                   {rank: viewer, status: ok},
	"POST" + inNamespace + "/credential-sources":                  {rank: namespaceAdmin, status: created, body: `{"name":"$unique","type":"openai","secrets":{"api_key":` + secretRef + `}}`},
	"GET" + inNamespace + "/credential-sources/:sourceId":         {rank: viewer, status: ok},
	"GET" + inNamespace + "/credential-sources/:sourceId/uses":    {rank: viewer, status: ok},
	"GET" + inNamespace + "/credential-sources/:sourceId/holders": {rank: viewer, status: ok},
	"PATCH" + inNamespace + "/credential-sources/:sourceId":       {rank: namespaceAdmin, status: ok, body: `{"name":"$unique"}`},
	"DELETE" + inNamespace + "/credential-sources/:sourceId":      {rank: namespaceAdmin, status: noContent},
	"POST" + inNamespace + "/chatgpt-sign-ins":                    {rank: namespaceAdmin, status: created},
	// A sign-in is its author's alone, and the scene's is the Installation admin's.
	"POST" + inNamespace + "/chatgpt-sign-ins/:signInId/poll": {rank: installationAdmin, status: ok},
	"DELETE" + inNamespace + "/chatgpt-sign-ins/:signInId":    {rank: installationAdmin, status: noContent},

	"GET" + inNamespace + "/usage":     {rank: viewer, status: ok},
	"PUT" + inNamespace + "/budget":    {rank: namespaceAdmin, status: ok, state: emptyNamespace, body: `{"monthlyTokens":1000}`},
	"DELETE" + inNamespace + "/budget": {rank: namespaceAdmin, status: noContent},
	"GET" + ofAgent + "/usage":         {rank: viewer, status: ok},
	"PUT" + ofAgent + "/budget":        {rank: namespaceAdmin, status: ok, body: `{"monthlyTokens":1000}`},
	"DELETE" + ofAgent + "/budget":     {rank: namespaceAdmin, status: noContent},

	"GET" + inNamespace + "/configurations":                     {rank: viewer, status: ok},
	"POST" + inNamespace + "/configurations":                    {rank: namespaceAdmin, status: created, body: `{"kind":"agent","values":{}}`},
	"GET" + inNamespace + "/configurations/:configurationId":    {rank: viewer, status: ok},
	"PATCH" + inNamespace + "/configurations/:configurationId":  {rank: namespaceAdmin, status: ok, body: `{"expectedGeneration":1,"values":{}}`},
	"DELETE" + inNamespace + "/configurations/:configurationId": {rank: namespaceAdmin, status: noContent},

	"GET" + inNamespace + "/agents":                  {rank: viewer, status: ok},
	"POST" + inNamespace + "/agents":                 {rank: namespaceAdmin, status: created, body: `{"name":"$unique","configurationId":"$configurations"}`},
	"POST" + inNamespace + "/agents/validate":        {rank: namespaceAdmin, status: noContent, body: `{"configuration":{"kind":"agent","values":{}}}`},
	"POST" + inNamespace + "/agents/test-connection": {rank: namespaceAdmin, status: noContent, body: `{"values":$values,"secretRef":` + secretRef + `}`},
	// The provider's stand-in is on loopback, which only an Installation admin may reach.
	"POST" + inNamespace + "/agents/models": {rank: installationAdmin, status: ok, body: `{"baseUrl":"$provider","secretRef":` + secretRef + `}`},

	"POST" + inNamespace + "/agents/provision":        {rank: namespaceAdmin, status: accepted, body: provisionBody},
	"GET" + inNamespace + "/agents/provision/:workId": {rank: namespaceAdmin, status: ok, state: provisioned},

	"POST" + ofAgent + "/revisions/:revisionId/roll-back": {rank: namespaceAdmin, status: accepted, state: running},
	"GET" + ofAgent + "/workspace/files/:name":            {rank: namespaceAdmin, status: ok},
	"PUT" + ofAgent + "/workspace/files/:name":            {rank: namespaceAdmin, status: ok, body: `{"content":"Be brief"}`},

	"GET" + ofAgent:                              {rank: viewer, status: ok},
	"PATCH" + ofAgent:                            {rank: namespaceAdmin, status: ok, body: `{"name":"$unique"}`},
	"DELETE" + ofAgent:                           {rank: namespaceAdmin, status: accepted},
	"GET" + ofAgent + "/deletion-status":         {rank: viewer, status: ok, state: deleted},
	"POST" + ofAgent + "/deploy":                 {rank: namespaceAdmin, status: accepted},
	"POST" + ofAgent + "/stop":                   {rank: namespaceAdmin, status: accepted},
	"POST" + ofAgent + "/check-model":            {rank: namespaceAdmin, status: ok, state: running},
	"GET" + ofAgent + "/deployments/:revisionId": {rank: viewer, status: ok, state: running},
	"GET" + ofAgent + "/revisions":               {rank: viewer, status: ok},
	"GET" + ofAgent + "/revisions/:revisionId":   {rank: viewer, status: ok, state: running},
	"GET" + ofAgent + "/logs":                    {rank: namespaceAdmin, status: ok},
	"GET" + ofAgent + "/chat":                    {rank: namespaceAdmin, status: ok, query: "session=one"},
	"POST" + ofAgent + "/chat":                   {rank: namespaceAdmin, status: ok, state: running, body: `{"message":"hello"}`},
	"POST" + ofAgent + "/chat/stop":              {rank: namespaceAdmin, status: noContent, body: `{"session":"one"}`},

	"POST /console/sign-out":                  {rank: anyone, status: seeOther},
	"GET /console/agents":                     {rank: viewer, status: ok},
	"GET /console/agents/new":                 {rank: namespaceAdmin, status: ok, query: "draft=$drafts"},
	"POST /console/agents/new":                {rank: namespaceAdmin, status: ok, query: "draft=$drafts", body: "name=Triage"},
	"GET /console/agents/new/events":          {rank: namespaceAdmin, status: ok, query: "draft=$drafts"},
	"POST /console/drafts/:id/discard":        {rank: viewer, status: seeOther},
	"POST /console/configurations/:id/delete": {rank: namespaceAdmin, status: seeOther},

	"GET /console/agents/:id":                 {rank: viewer, status: ok},
	"GET /console/agents/:id/events":          {rank: viewer, status: ok},
	"GET /console/agents/:id/header/events":   {rank: viewer, status: ok},
	"POST /console/agents/:id/deploy":         {rank: namespaceAdmin, status: seeOther},
	"POST /console/agents/:id/stop":           {rank: namespaceAdmin, status: seeOther},
	"POST /console/agents/:id/check-model":    {rank: namespaceAdmin, status: seeOther, state: running},
	"POST /console/agents/:id/edit":           {rank: namespaceAdmin, status: seeOther},
	"POST /console/agents/:id/fix":            {rank: namespaceAdmin, status: seeOther},
	"POST /console/agents/:id/roll-back":      {rank: namespaceAdmin, status: seeOther},
	"GET /console/agents/:id/chat":            {rank: namespaceAdmin, status: ok},
	"GET /console/agents/:id/chat/events":     {rank: namespaceAdmin, status: ok},
	"POST /console/agents/:id/chat":           {rank: namespaceAdmin, status: seeOther, state: running, body: "message=hello"},
	"POST /console/agents/:id/chat/stop":      {rank: namespaceAdmin, status: seeOther, body: "session=one"},
	"GET /console/agents/:id/browser-chat":    {rank: namespaceAdmin, status: seeOther, state: running},
	"GET /console/agents/:id/logs":            {rank: namespaceAdmin, status: ok},
	"GET /console/agents/:id/logs/events":     {rank: namespaceAdmin, status: ok},
	"POST /console/agents/:id/deletion":       {rank: namespaceAdmin, status: seeOther},
	"GET /console/agents/:id/deletion":        {rank: viewer, status: ok, state: deleted},
	"GET /console/agents/:id/deletion/events": {rank: viewer, status: ok, state: deleted},

	"GET /console/agents/:id/plugins":                      {rank: viewer, status: ok},
	"GET /console/agents/:id/channels":                     {rank: viewer, status: ok},
	"POST /console/agents/:id/duplicate":                   {rank: namespaceAdmin, status: seeOther},
	"GET /console/agents/:id/configuration":                {rank: viewer, status: ok},
	"POST /console/agents/:id/name":                        {rank: namespaceAdmin, status: seeOther, body: "name=$unique"},
	"GET /console/agents/:id/authentication":               {rank: viewer, status: ok},
	"GET /console/agents/:id/workspace":                    {rank: namespaceAdmin, status: ok},
	"POST /console/agents/:id/workspace":                   {rank: namespaceAdmin, status: seeOther, query: "file=$files", body: "content=Be+brief&expectedContent=$soul"},
	"GET /console/agents/:id/versions":                     {rank: viewer, status: ok, state: running},
	"GET /console/agents/:id/versions/events":              {rank: viewer, status: ok},
	"POST /console/agents/:id/versions/:version/roll-back": {rank: namespaceAdmin, status: seeOther, state: running},

	"GET /audit-events":                      {rank: installationAdmin, status: ok},
	"GET /console/installation/audit":        {rank: installationAdmin, status: ok},
	"GET /console/installation/audit/export": {rank: installationAdmin, status: ok},
	"GET" + inNamespace + "/audit-events":    {rank: namespaceAdmin, status: ok},
	"GET /console/audit":                     {rank: namespaceAdmin, status: ok},
	"GET /console/audit/export":              {rank: namespaceAdmin, status: ok},

	"GET /console/secrets":             {rank: viewer, status: ok},
	"POST /console/secrets":            {rank: namespaceAdmin, status: seeOther, body: "name=$unique&value=a"},
	"POST /console/service-accounts":   {rank: namespaceAdmin, status: seeOther, body: "account-name=$unique&account-value=a"},
	"GET /console/secrets/:id":         {rank: viewer, status: ok},
	"POST /console/secrets/:id/name":   {rank: namespaceAdmin, status: seeOther, body: "name=$unique"},
	"POST /console/secrets/:id/value":  {rank: namespaceAdmin, status: seeOther, body: "value=b"},
	"POST /console/secrets/:id/delete": {rank: namespaceAdmin, status: seeOther},

	"GET /console/credential-sources":             {rank: viewer, status: ok},
	"POST /console/credential-sources":            {rank: namespaceAdmin, status: seeOther, body: "name=$unique&type=openai&secret=$secrets"},
	"GET /console/credential-sources/:id":         {rank: viewer, status: ok},
	"POST /console/credential-sources/:id/name":   {rank: namespaceAdmin, status: seeOther, body: "name=$unique"},
	"POST /console/credential-sources/:id/access": {rank: namespaceAdmin, status: seeOther, body: "subjectId=$people&roleId=role_secret_user"},
	"POST /console/credential-sources/:id/delete": {rank: namespaceAdmin, status: seeOther},
	"POST /console/agents/:id/budget":             {rank: namespaceAdmin, status: seeOther, body: "monthlyTokens=2M"},
	"POST /console/namespaces/:id/budget":         {rank: namespaceAdmin, status: seeOther, state: emptyNamespace, body: "monthlyTokens=2M"},

	"GET /console/namespaces":                 {rank: anyone, status: ok},
	"POST /console/namespaces":                {rank: installationAdmin, status: seeOther, body: "name=$unique"},
	"GET /console/namespaces/:id":             {rank: viewer, status: ok},
	"POST /console/namespaces/:id/name":       {rank: namespaceAdmin, status: seeOther, state: emptyNamespace, body: "name=$unique"},
	"POST /console/namespaces/:id/key-policy": {rank: namespaceAdmin, status: seeOther, state: emptyNamespace, body: "requiresGateway=on"},
	"POST /console/namespaces/:id/delete":     {rank: namespaceAdmin, status: seeOther, state: emptyNamespace},
})
