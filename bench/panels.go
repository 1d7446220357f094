package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"time"

	"berth/internal/configuration"
	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/harness"
	"berth/internal/slack/slacktest"
	"berth/templates/create"
)

const (
	hostedPlugins = 2_000
	slackPeople   = 20_000
)

// panels measures a keystroke in the plugins dialog and in the Slack drawer. It
// restarts Berth, to point it at stand-ins for their services.
func (r *rig) panels(ctx context.Context) ([]result, error) {
	catalogue, workspace := httptest.NewServer(listPlugins(hostedPlugins)), slacktest.Start()
	defer catalogue.Close()
	defer workspace.Close()
	workspace.SetPeople(slackPeople)
	r.berth.command = append(r.berth.command, "--chatgpt-url", catalogue.URL, "--chatgpt-auth-url", catalogue.URL, "--slack-url", workspace.URL)
	if _, err := r.berth.restart(ctx); err != nil {
		return nil, err
	}
	time.Sleep(settleTime)
	return measureAll(ctx, r.pluginSearch, r.slackSearch)
}

// listPlugins answers both whose token it is and what the catalogue holds. Each
// description is as long as Berth keeps.
func listPlugins(count int) http.HandlerFunc {
	type object = map[string]any
	return func(w http.ResponseWriter, r *http.Request) {
		first, _ := strconv.Atoi(r.FormValue("pageToken"))
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		page, pagination := []object{}, object{}
		for n := first; n < min(first+limit, count); n++ {
			page = append(page, object{"name": fmt.Sprintf("plugin-%04d", n), "release": object{
				"description": strings.Repeat("Finds and Plans records. ", 20), "app_ids": []string{"connector"},
			}})
		}
		if first+limit < count {
			pagination["next_page_token"] = strconv.Itoa(first + limit)
		}
		_ = json.NewEncoder(w).Encode(object{"chatgpt_account_id": "bench", "plugins": page, "pagination": pagination})
	}
}

func (r *rig) pluginSearch(ctx context.Context) (result, error) {
	v := r.berth.loadPlugins(ctx, hostedPlugins)
	return r.keystrokes(ctx, "Plugin search, 2,000 loaded", &v, func(n int) url.Values { return searchingPlugins(n % (hostedPlugins / 100)) })
}

// searchingPlugins finds the nth hundred.
func searchingPlugins(n int) url.Values {
	return url.Values{string(draft.Available.QueryField()): {fmt.Sprintf("plugin-%02d", n)}}
}

// loadPlugins opens the dialog of a new draft, and loads the whole catalogue into it.
func (s *server) loadPlugins(ctx context.Context, count int) visit {
	v := visit{server: s, path: s.newDraft(), inputs: url.Values{}}
	v.post(ctx, url.Values{string(draft.FieldHarness): {string(harness.Codex)}})
	v.post(ctx, url.Values{string(draft.FieldMethod): {string(draft.AccessToken)}})
	v.open(ctx, create.PluginsPanel)
	v.inputs.Set(string(draft.FieldKey), "at-never-used")
	v.postUntil(ctx, pressing(create.LoadMore), fmt.Sprint(" of ", count))
	v.postUntil(ctx, searchingPlugins(1), " of 100<")
	v.post(ctx, url.Values{string(draft.Available.QueryField()): {""}}) // Every search then differs from the page's.
	return v
}

func (r *rig) slackSearch(ctx context.Context) (result, error) {
	v := visit{server: r.berth, path: r.berth.newDraft(), inputs: url.Values{}}
	v.open(ctx, create.SlackPanel)
	token := pressing(create.NewSecret + ":" + create.Button(draft.FieldSlackBotToken))
	token.Set(string(creation.NewSecretField(draft.FieldSlackBotToken, "name")), "Slack bot token")
	token.Set(string(creation.NewSecretField(draft.FieldSlackBotToken, "value")), slacktest.BotToken)
	v.post(ctx, token)
	search := func(n int) url.Values {
		return url.Values{create.FindInput(configuration.SlackPeople): {slacktest.Numbered(slackPeople - n).Name}}
	}
	v.postUntil(ctx, search(0), slacktest.Numbered(slackPeople).ID)
	return r.keystrokes(ctx, "Slack search, 20,000 people", &v, search)
}

// keystrokes has the baseline of the form's partial.
func (r *rig) keystrokes(ctx context.Context, what string, v *visit, typed func(n int) url.Values) (result, error) {
	if v.err != nil {
		return result{}, fmt.Errorf("%s: %w", what, v.err)
	}
	requests := map[*server]func(int) []byte{r.bare: r.bare.keystroke, r.berth: func(n int) []byte { return v.request(typed(n)) }}
	ours, theirs, err := interleave(rounds, func(s *server) (float64, error) {
		return latency(ctx, s.address, requests[s])
	}, r.berth, r.bare)
	return result{what, "ms", ours, theirs, "at most 5×", ours <= 5*theirs}, err
}
