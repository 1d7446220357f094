package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth/internal/access"
	"berth/internal/app/apptest"
	"berth/internal/deletion"
	"berth/internal/fault"
	"berth/web/api/apitest"
	"berth/web/webtest"
)

func TestMetricsTakeAKeyThatMayReadTheInstallationAndNoCallerChoosesALabel(t *testing.T) {
	t.Parallel()
	site := webtest.New(t, webtest.Options{Options: apptest.Options{WithoutSchema: true}, Prefix: "/tools/agents"})
	anonymous := apitest.New(t, site.URL)
	bearer := func(key string) apitest.Client { return anonymous.With("Authorization", "Bearer "+key) }
	prometheus := bearer(site.APIKey(site.Holder(access.Installation(), "read installation")))

	anonymous.Get("/metrics").Refused(fault.Unauthenticated)
	bearer("berth_wrong").WithCookie(site.SessionCookie(site.Admin)).Get("/metrics").Refused(fault.Unauthenticated)
	bearer(site.APIKey(site.Actor("Local", access.NamespaceAdmin, access.Namespace(site.Namespace)))).Get("/metrics").Refused(fault.Forbidden)
	for _, path := range []string{"/chosen", "/namespaces/chosen", "/gateway/chosen", "/git/chosen"} {
		anonymous.Get(path)
	}
	anonymous.Do("CHOSEN", "/healthz", nil)
	apitest.New(t, strings.TrimSuffix(site.URL, "/tools/agents")).Get("/chosen")

	scraped := prometheus.Get("/metrics").Expect(http.StatusOK).Body
	for _, line := range []string{
		`berth_http_requests_total{code="401",method="GET",route="/metrics"} 2`,
		`berth_http_requests_total{code="401",method="GET",route="/namespaces/:namespaceId"} 1`,
		`berth_http_requests_total{code="404",method="GET",route="none"} 2`,
		`berth_http_requests_total{code="404",method="other",route="none"} 1`,
		`berth_http_request_duration_seconds_count{method="GET",route="/gateway/*"} 1`,
		`berth_http_request_duration_seconds_count{method="GET",route="/git/*"} 1`,
		`berth_jobs{state="abandoned"} 0`,
	} {
		assert.Contains(t, scraped, "\n"+line+"\n")
	}
	assert.Contains(t, scraped, "\ngo_goroutines ")
	assert.NotContains(t, strings.ToLower(scraped), "chosen")
	problems, err := promlint.New(strings.NewReader(scraped)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)
}

func TestMetricsCountAgentsAndTheOutcomesThatOutliveThem(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	admin := apitest.New(t, site.URL).WithKey(site.APIKey(site.Admin))
	expect := func(lines ...string) {
		t.Helper()
		scraped := admin.Get("/metrics").Expect(http.StatusOK).Body
		for _, line := range lines {
			assert.Contains(t, scraped, "\nberth_"+line+"\n")
		}
	}
	site.Agent("Saved")
	doomed := site.RunningAgent("Doomed")
	site.Provider.SetKey("sk-another")
	require.NotNil(t, site.Deploy(site.Agent("Refused").ID).Error)
	expect(`agents{status="running"} 1`, `agents{status="not_deployed"} 1`, `agents{status="failed"} 1`, `agents{status="stopped"} 0`)

	mend := site.FailWrites("DELETE ON access_bindings")
	require.Equal(t, deletion.Failed, site.DeleteAgent(doomed.ID).State)
	expect(`agents{status="deletion_blocked"} 1`)
	mend()
	require.Equal(t, deletion.Deleted, site.DeleteAgent(doomed.ID).State)

	site.Exec(`INSERT INTO river_job (kind, state, attempt, max_attempts, scheduled_at) VALUES ('later', 'scheduled', 1, 9, '2200-01-01')`)
	expect(`agents{status="deletion_blocked"} 0`, `deploys_total{outcome="succeeded"} 1`, `deploys_total{outcome="failed"} 1`,
		`deletion_failures_total{kind="agent"} 1`, `jobs{state="retrying"} 1`)
}
