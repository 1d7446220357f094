package chatgpt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth/internal/naming"
	"berth/internal/plugin"
)

// Marketplace is Codex's name for the public catalogue, and ends each plugin's ID.
const Marketplace = "openai-curated-remote"

// What Berth takes from the service. Lengths are in characters.
const (
	pageSize          = 200
	maxApps           = 100
	maxTools          = 500
	maxNameLength     = 128
	maxSentenceLength = 500
)

// pluginName is what Codex accepts before the @ of an ID.
var pluginName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// catalogue is ChatGPT's plugin service, as one account sees it.
type catalogue struct {
	client  Client
	account Tokens
}

// listing is a plugin as the service lists it.
type listing struct {
	Name    string `json:"name"`
	Status  string `json:"status"`
	Install string `json:"installation_policy"`
	Release struct {
		DisplayName string   `json:"display_name"`
		Description string   `json:"description"`
		AppIDs      []string `json:"app_ids"`
	} `json:"release"`
}

// isUsable is false for a plugin that would give an Agent no tool.
func (l listing) isUsable() bool {
	return pluginName.MatchString(l.Name) && len(l.Release.AppIDs) > 0 && len(l.Release.AppIDs) <= maxApps &&
		l.Status != "DISABLED_BY_ADMIN" && l.Install != "NOT_AVAILABLE"
}

func (c catalogue) page(ctx context.Context, cursor string) (page []Hosted, next string, err error) {
	query := url.Values{"scope": {"GLOBAL"}, "limit": {strconv.Itoa(pageSize)}}
	if cursor != "" {
		query.Set("pageToken", cursor)
	}
	var reply struct {
		Plugins    []listing `json:"plugins"`
		Pagination struct {
			Next string `json:"next_page_token"`
		} `json:"pagination"`
	}
	if err := c.call(ctx, http.MethodGet, "/ps/plugins/list?"+query.Encode(), nil, &reply); err != nil {
		return nil, "", err
	}
	if next = reply.Pagination.Next; next != "" && next == cursor || len(reply.Plugins) > pageSize {
		return nil, "", errors.New("the catalogue is not paged as asked")
	}
	for _, listed := range reply.Plugins {
		if listed.isUsable() {
			page = append(page, Hosted{AppIDs: listed.Release.AppIDs, Entry: plugin.Entry{
				ID:          listed.Name + "@" + Marketplace,
				Origin:      plugin.Hosted,
				Name:        cmp.Or(line(listed.Release.DisplayName, maxNameLength), listed.Name),
				Description: line(listed.Release.Description, maxSentenceLength),
			}})
		}
	}
	return page, next, nil
}

// tools lists what the account may use of some apps, each name once.
func (c catalogue) tools(ctx context.Context, appIDs []string) (tools []plugin.Tool, err error) {
	var reply struct {
		Apps []struct {
			Tools []struct {
				Name        string `json:"name"`
				Description string `json:"description"`
				Enabled     *bool  `json:"is_enabled"`
				ReadOnly    bool   `json:"is_read_only"`
			} `json:"tools"`
		} `json:"apps"`
	}
	body, err := json.Marshal(map[string]any{"app_ids": appIDs, "include_tools": true})
	if err != nil {
		return nil, err
	}
	if err := c.call(ctx, http.MethodPost, "/ps/apps/batch", body, &reply); err != nil {
		return nil, err
	}
	for _, app := range reply.Apps {
		for _, tool := range app.Tools {
			isNew := !slices.ContainsFunc(tools, func(known plugin.Tool) bool { return known.ID == tool.Name })
			isOn := tool.Enabled == nil || *tool.Enabled
			if isNew && isOn && tool.Name != "" && len(tool.Name) <= maxNameLength && len(tools) < maxTools {
				tools = append(tools, plugin.Tool{ID: tool.Name, Description: line(tool.Description, maxSentenceLength), ReadOnly: tool.ReadOnly})
			}
		}
	}
	return tools, nil
}

func (c catalogue) call(ctx context.Context, method, path string, body []byte, reply any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.client.Service()+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	c.account.Authorize(request.Header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Oai-Product-Sku", "codex")
	return c.client.send(request, reply)
}

func line(text string, length int) string {
	return naming.Shorten(strings.Join(strings.Fields(text), " "), length)
}
