package deletion_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"berth/internal/deletion"
	"berth/web/webtest"
)

// door is a way for people to delete. An outcome must be the same through each.
type door interface {
	// ask requests a deletion, and returns the status and words of a refusal, or zero.
	ask(agentID string, recordOnly bool) (status int, message string)
	// read returns a deletion as the door shows it, without its step.
	read(agentID string) deletion.Progress
	retry(agentID string)
	// purge asks for a purge or its retry, and readPurge returns what the door says of a blocked one.
	purge(agentID string)
	readPurge() deletion.Progress
}

var doors = map[string]func(site) door{
	"API":     func(s site) door { return apiDoor{s} },
	"console": func(s site) door { return consoleDoor{s, s.Browser(s.Admin)} },
}

func throughEachDoor(t *testing.T, test func(t *testing.T, open func(site) door)) {
	t.Helper()
	for name, open := range doors {
		t.Run(name, func(t *testing.T) { test(t, open) })
	}
}

type apiDoor struct{ site }

func (d apiDoor) ask(agentID string, recordOnly bool) (int, string) {
	path := "/agents/" + url.PathEscape(agentID)
	if recordOnly {
		path += "?recordOnly=true"
	}
	reply := d.api().Delete(path)
	if reply.Status == http.StatusAccepted {
		require.Equal(d.t, "deleting", reply.Text("data.status"))
		return 0, ""
	}
	return reply.Status, reply.Text("error.message")
}

func (d apiDoor) read(agentID string) deletion.Progress {
	var reply struct{ Data deletion.Progress }
	require.NoError(d.t, json.Unmarshal([]byte(d.api().Get("/agents/"+agentID+"/deletion-status").Expect(http.StatusOK).Body), &reply))
	reply.Data.Step = ""
	return reply.Data
}

func (d apiDoor) retry(agentID string) {
	d.api().Delete("/agents/" + agentID).Expect(http.StatusAccepted)
}

func (d apiDoor) purge(agentID string) {
	d.api().Delete("/trash/" + agentID).Expect(http.StatusAccepted)
}

func (d apiDoor) readPurge() (p deletion.Progress) {
	reply := d.api().Get("/trash")
	require.NoError(d.t, json.Unmarshal([]byte(reply.JSON("data.0.remaining")), &p.Remaining))
	p.Failure = reply.Text("data.0.failure")
	return p
}

type consoleDoor struct {
	site
	tab *webtest.Tab
}

// ask posts as a page would that was opened before anything changed, unless it takes up the preview's offer.
func (d consoleDoor) ask(agentID string, recordOnly bool) (int, string) {
	path := "/agents/" + url.PathEscape(agentID) + "/deletion"
	if recordOnly {
		d.tab.Open(path + "-preview").Press("Remove only Berth's record")
	} else {
		request, err := http.NewRequestWithContext(d.t.Context(), http.MethodPost, d.URL+"/console"+path, nil)
		require.NoError(d.t, err)
		d.tab.Send(request)
	}
	if d.tab.Status == http.StatusOK {
		require.True(d.t, d.tab.Has("#deletion .steps"))
		return 0, ""
	}
	return d.tab.Status, d.tab.Text("main .notice")
}

func (d consoleDoor) read(agentID string) deletion.Progress {
	states := map[string]deletion.State{"Deleting": deletion.Running, "Deletion blocked": deletion.Failed, "Deleted": deletion.Deleted}
	p := d.blockage("/agents/" + agentID + "/deletion")
	p.State = states[d.tab.Text("#agent-status")]
	return p
}

func (d consoleDoor) retry(agentID string) { d.tab.Open("/agents/" + agentID).Press("Retry deletion") }

func (d consoleDoor) purge(agentID string) {
	if d.tab.Open("/trash").Has(".failure") {
		d.tab.Press("Retry deletion")
	} else {
		d.tab.Press("#purge-" + agentID + "-confirm")
	}
}

func (d consoleDoor) readPurge() deletion.Progress { return d.blockage("/trash") }

func (d consoleDoor) blockage(page string) (p deletion.Progress) {
	if d.tab.Open(page).Has(".failure") {
		p.Failure, p.Remaining = strings.TrimSuffix(d.tab.Text(".failure"), "."), d.tab.Texts(".remaining li")
	}
	return p
}
