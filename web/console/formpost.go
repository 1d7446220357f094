package console

import (
	"net/url"
	"slices"
	"strings"

	"berth/internal/creation"
	"berth/internal/draft"
	"berth/internal/secret"
	"berth/templates/create"
)

func postOf(posted url.Values) creation.Post {
	seen := strings.Fields(posted.Get(create.SeenInput))
	post := creation.Post{
		Inputs: map[draft.Field]string{},
		Shown: func(field draft.Field, text string) bool {
			return slices.Contains(seen, create.Fingerprint(field, text))
		},
		Key: posted.Get(string(draft.FieldKey)),
	}
	for name := range posted {
		if field := draft.Field(name); field.Kept() {
			post.Inputs[field] = posted.Get(name)
		}
	}
	return post
}

var commands = map[create.Button]creation.Command{
	create.Create:               creation.Submit{},
	create.Overwrite:            creation.Overwrite{},
	create.BeginSignIn:          creation.BeginSignIn{},
	create.CancelSignIn:         creation.CancelSignIn{},
	create.Test:                 creation.TestConnection{},
	create.ListModels:           creation.ListModels{},
	create.EnterManually:        creation.Apply{Action: draft.SetManual{On: true}},
	create.ChooseFromList:       creation.Apply{Action: draft.SetManual{On: false}},
	create.ResetTemplate:        creation.Apply{Action: draft.ResetTemplate{}},
	create.UndoReset:            creation.Apply{Action: draft.UndoReset{}},
	create.ApplySlack:           creation.Apply{Action: draft.ApplySlack{}},
	create.CancelSlack:          creation.Apply{Action: draft.CancelSlack{}},
	create.StartOver:            creation.StartOver{},
	create.DiscardConfiguration: creation.DiscardConfiguration{},
	create.CheckSaved:           creation.CheckSaved{},
}

func (r *request) commandFor(button create.Button, argument string) creation.Command {
	if r.panel() == create.PluginsPanel {
		return creation.InDialog{Action: dialogAction(button, argument)}
	}
	switch picker := draft.Field(argument); button {
	case create.OpenPanel:
		if create.Panel(argument) == create.SlackPanel {
			return creation.Apply{Action: draft.OpenSlack{}}
		}
		return creation.InDialog{}
	case create.ToggleSlackID:
		return toggleSlackID(argument)
	case create.UsePreset:
		return creation.UsePreset{ID: r.QueryParam("preset")}
	case create.NewSecret:
		return creation.CreateSecret{For: picker, Input: secret.Input{
			Name:  r.posted(string(creation.NewSecretField(picker, "name"))),
			Value: r.posted(string(creation.NewSecretField(picker, "value"))),
		}}
	case create.RemoveRepository:
		return creation.Apply{Action: draft.ChooseRepository{Ref: argument}}
	case create.MoveIntoSecret:
		return creation.MoveIntoSecret{Pointer: argument}
	default:
		return commands[button]
	}
}
