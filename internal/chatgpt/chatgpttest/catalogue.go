package chatgpttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"berth/internal/chatgpt"
	"berth/internal/plugin"
)

// PageSize is the most plugins that the service lists at once.
const PageSize = 200

type catalogue struct {
	plugins  []plugin.Entry
	status   int
	requests int
	// hold is called by the next request, before it is answered.
	hold func(*http.Request)
}

// Plugin makes an entry for [Server.SetPlugins].
func Plugin(name string, tools ...plugin.Tool) plugin.Entry {
	return plugin.Entry{ID: name + "@" + chatgpt.Marketplace, Origin: plugin.Hosted, Name: name, Description: "Works with " + name, Tools: tools}
}

// Plugins makes a catalogue of plugin-0001, plugin-0002 and so on. Each has the
// read-only tool "search" and the tool "create".
func Plugins(count int) []plugin.Entry {
	entries := make([]plugin.Entry, count)
	for i := range entries {
		entries[i] = Plugin(fmt.Sprintf("plugin-%04d", i+1),
			plugin.Tool{ID: "search", Description: "Finds records", ReadOnly: true},
			plugin.Tool{ID: "create", Description: "Adds a record"})
	}
	return entries
}

// SetPlugins replaces the catalogue, which begins empty.
func (s *Server) SetPlugins(entries ...plugin.Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalogue.plugins = entries
}

// FailPlugins makes the catalogue answer with status, such as 429 for a rate
// limit or 503 for an outage, until it is called with 0.
func (s *Server) FailPlugins(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.catalogue.status = status
}

// HoldPlugins keeps back the reply to the catalogue's next request until
// release is called. Later requests overtake it.
func (s *Server) HoldPlugins() (arrived <-chan struct{}, release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	came, released := make(chan struct{}), make(chan struct{})
	s.catalogue.hold = func(r *http.Request) {
		close(came)
		select {
		case <-released:
		case <-r.Context().Done():
		case <-s.t.Context().Done():
		}
	}
	return came, sync.OnceFunc(func() { close(released) })
}

// PluginRequests counts the requests for a page or for tools.
func (s *Server) PluginRequests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.catalogue.requests
}

// pluginService answers from the catalogue as it was when the request came.
func (s *Server) pluginService(route func(*http.Request, []plugin.Entry) (int, object)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		now := s.catalogue
		s.catalogue.hold, s.catalogue.requests = nil, now.requests+1
		s.mu.Unlock()
		if now.hold != nil {
			now.hold(r)
		}
		switch {
		case !s.admit(w, r):
		case r.Header.Get("Chatgpt-Account-Id") != AccountID || r.Header.Get("Oai-Product-Sku") != "codex":
			writeJSON(w, http.StatusForbidden, object{"detail": "Forbidden"})
		case now.status != 0:
			writeJSON(w, now.status, object{"detail": http.StatusText(now.status)})
		default:
			status, body := route(r, now.plugins)
			writeJSON(w, status, body)
		}
	}
}

func listPlugins(r *http.Request, all []plugin.Entry) (int, object) {
	// A token has characters that a careless client would not escape.
	const tokenPrefix = "after+/="
	start, err := strconv.Atoi(strings.TrimPrefix(cmp.Or(r.FormValue("pageToken"), "0"), tokenPrefix))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	if err != nil || start < 0 || limit < 1 || limit > PageSize || r.FormValue("scope") != "GLOBAL" {
		return http.StatusBadRequest, object{"detail": "Invalid request"}
	}
	end := min(start+limit, len(all))
	page, pagination := []object{}, object{"limit": limit, "next_page_token": nil}
	for _, entry := range all[min(start, end):end] {
		page = append(page, object{
			"id": "plugins~Plugin_" + nameOf(entry), "name": nameOf(entry), "scope": "GLOBAL", "status": "ENABLED",
			"installation_policy": "AVAILABLE", "authentication_policy": "ON_USE",
			"release": object{"display_name": entry.Name, "description": entry.Description, "app_ids": []string{appOf(entry)}, "interface": object{}},
		})
	}
	if end < len(all) {
		pagination["next_page_token"] = tokenPrefix + strconv.Itoa(end)
	}
	return http.StatusOK, object{"plugins": page, "pagination": pagination}
}

func describeApps(r *http.Request, all []plugin.Entry) (int, object) {
	var asked struct {
		AppIDs    []string `json:"app_ids"`
		WithTools bool     `json:"include_tools"`
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		return http.StatusBadRequest, object{"detail": "Invalid request"}
	}
	apps := []object{}
	for _, entry := range all {
		if !slices.Contains(asked.AppIDs, appOf(entry)) {
			continue
		}
		var tools []object
		for _, tool := range entry.Tools {
			if asked.WithTools {
				tools = append(tools, object{"name": tool.ID, "description": tool.Description, "is_enabled": true, "is_read_only": tool.ReadOnly})
			}
		}
		apps = append(apps, object{"id": appOf(entry), "name": entry.Name, "tools": tools})
	}
	return http.StatusOK, object{"apps": apps}
}

func nameOf(entry plugin.Entry) string {
	name, _, _ := strings.Cut(entry.ID, "@")
	return name
}

func appOf(entry plugin.Entry) string { return "connector_" + nameOf(entry) }
