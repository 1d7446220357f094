package manager

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"berth/internal/manager/policy"
	"berth/internal/naming"
)

// arguments are those of every action. An empty one counts as left out, since
// some models fill in each that a schema has.
type arguments struct {
	Action     policy.Name `json:"action"`
	Repository string      `json:"repository" doc:"The name of one of your repositories."`
	Task       string      `json:"task" doc:"What the new session is to do. It knows nothing of this conversation."`
	Name       string      `json:"name" doc:"What the card is called. By default, the start of the task."`
	BaseBranch string      `json:"baseBranch" doc:"Where the new branch begins. By default, the repository's default branch."`
	WorktreeID string      `json:"worktreeID" doc:"From list or create."`
	Session    string      `json:"session" doc:"From list or create."`
	Text       string      `json:"text" doc:"The message."`
	Section    string      `json:"section" doc:"A section of the board, or the name of a new one."`
	Force      bool        `json:"force" doc:"Lose uncommitted changes and unpushed commits."`
}

// given says of each argument but the action whether it has a value.
func (a arguments) given() map[string]bool {
	given := map[string]bool{}
	for field, value := range reflect.ValueOf(a).Fields() {
		given[field.Tag.Get("json")] = !value.IsZero()
	}
	delete(given, "action")
	return given
}

func parse(raw []byte) (action policy.Action, args arguments, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&args)
	action, isKnown := policy.Find(args.Action)
	switch {
	case len(raw) > 0 && err != nil:
		return action, args, refuse(InvalidRequest, "The arguments do not fit the tool's schema: %s", naming.Shorten(err.Error(), 200))
	case !isKnown:
		return action, args, refuse(InvalidRequest, "Set action to one of %s", strings.Join(policy.Names(), ", "))
	}
	given := args.given()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch needed := slices.Contains(action.Needs, name); {
		case needed && !given[name]:
			return action, args, refuse(InvalidRequest, "%s needs %s", action.Name, name)
		case given[name] && !needed && !slices.Contains(action.Takes, name):
			return action, args, refuse(InvalidRequest, "%s does not take %s. Leave it out", action.Name, name)
		}
	}
	if action.Name == policy.Move && given["worktreeID"] == given["session"] {
		return action, args, refuse(InvalidRequest, "move needs either worktreeID or session")
	}
	return action, args, nil
}

// tool describes the actions and their arguments to a model.
func tool() *mcp.Tool {
	description := []string{
		"Manages your git worktrees, and the sessions in which you work in them in parallel.",
		"A call may wait a few minutes for a person to approve it. The actions:",
	}
	for _, action := range policy.Actions() {
		parameters := slices.Clone(action.Needs)
		for _, optional := range action.Takes {
			parameters = append(parameters, optional+"?")
		}
		description = append(description, "- "+string(action.Name)+"("+strings.Join(parameters, ", ")+"): "+action.Effect)
	}
	properties := map[string]any{}
	for field := range reflect.TypeFor[arguments]().Fields() {
		kind := "string"
		if field.Type.Kind() == reflect.Bool {
			kind = "boolean"
		}
		properties[field.Tag.Get("json")] = map[string]any{"type": kind, "description": field.Tag.Get("doc")}
	}
	properties["action"] = map[string]any{"type": "string", "enum": policy.Names()}
	return &mcp.Tool{
		Name: policy.Tool, Description: strings.Join(description, "\n"),
		InputSchema: map[string]any{"type": "object", "properties": properties, "required": []string{"action"}, "additionalProperties": false},
	}
}
