package slacktest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const maxLimit = 1000

type object = map[string]any

func failure(code string) object { return object{"ok": false, "error": code} }

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller may have gone.
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	token := cmp.Or(r.PostFormValue("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	s.mu.Lock()
	s.calls++
	call, trouble := s.calls, s.trouble
	s.mu.Unlock()
	if trouble != nil && trouble(call, w, r) {
		return
	}
	var body object
	s.locked(func() { body = s.answer(token, r) })
	// Slack's refusals have the status 200 too.
	reply(w, http.StatusOK, body)
}

func (s *Server) answer(token string, r *http.Request) object {
	switch {
	case token == "":
		return failure("not_authed")
	case token != BotToken || s.revoked:
		return failure("invalid_auth")
	case r.URL.Path == "/api/users.list":
		return s.listUsers(r)
	case r.URL.Path == "/api/conversations.list":
		return s.listConversations(r)
	}
	return failure("unknown_method")
}

func missingScope(scope string) object {
	return object{"ok": false, "error": "missing_scope", "needed": scope, "provided": "chat:write"}
}

func (s *Server) listUsers(r *http.Request) object {
	if slices.Contains(s.lacking, "users:read") {
		return missingScope("users:read")
	}
	// Slackbot is in every workspace, and is not marked as a bot.
	people := append([]Person{{ID: "USLACKBOT", Name: "Slackbot"}}, s.people...)
	return page(r, s.pageSize, "members", people, func(p Person) object {
		return object{
			"id": p.ID, "team_id": "T0STANDIN", "name": strings.ToLower(strings.ReplaceAll(p.Name, " ", ".")),
			"deleted": p.Deleted, "is_bot": p.Bot, "real_name": p.Name,
			"profile": object{"real_name": p.Name, "display_name": p.DisplayName},
		}
	})
}

func (s *Server) listConversations(r *http.Request) object {
	types := strings.Split(cmp.Or(r.FormValue("types"), "public_channel"), ",")
	public, private := slices.Contains(types, "public_channel"), slices.Contains(types, "private_channel")
	switch {
	case public && slices.Contains(s.lacking, "channels:read"):
		return missingScope("channels:read")
	case private && slices.Contains(s.lacking, "groups:read"):
		return missingScope("groups:read")
	}
	excludeArchived, _ := strconv.ParseBool(r.FormValue("exclude_archived"))
	return page(r, s.pageSize, "channels", s.channels, func(c Channel) object {
		if c.Archived && excludeArchived || c.Private && !private || !c.Private && !public {
			return nil
		}
		return object{"id": c.ID, "name": c.Name, "is_channel": true, "is_private": c.Private, "is_archived": c.Archived}
	})
}

// page filters after it has cut, as Slack does, so a page that is not the last can be empty.
func page[T any](r *http.Request, most int, field string, all []T, show func(T) object) object {
	position, err := base64.StdEncoding.DecodeString(r.FormValue("cursor"))
	start, startErr := strconv.Atoi(cmp.Or(string(position), "0"))
	if err != nil || startErr != nil || start < 0 || start > len(all) {
		return failure("invalid_cursor")
	}
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	end := min(start+min(cmp.Or(max(limit, 0), 100), most), len(all))

	shown, next := []object{}, ""
	for _, item := range all[start:end] {
		if o := show(item); o != nil {
			shown = append(shown, o)
		}
	}
	if end < len(all) {
		next = base64.StdEncoding.EncodeToString([]byte(strconv.Itoa(end)))
	}
	return object{"ok": true, field: shown, "response_metadata": object{"next_cursor": next}}
}
