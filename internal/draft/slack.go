package draft

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/plaintext"
)

// The inputs of the Slack drawer, and the section that opens it.
const (
	FieldChannels      Field = "channels"
	FieldSlackEnabled  Field = "slack-enabled"
	FieldSlackBotToken Field = "slack-bot-token"
	FieldSlackAppToken Field = "slack-app-token"
	FieldSlackChannels Field = "slack-channels"
	FieldSlackPeople   Field = "slack-people"
	FieldSlackMention  Field = "slack-mention"
	FieldSlackDirect   Field = "slack-direct"
)

// SlackFields lists the drawer's inputs.
func SlackFields() []Field {
	return []Field{FieldSlackEnabled, FieldSlackBotToken, FieldSlackAppToken, FieldSlackChannels, FieldSlackPeople, FieldSlackMention, FieldSlackDirect}
}

// SlackField is the input that holds the IDs of people or of channels.
func SlackField(kind configuration.SlackKind) Field {
	if kind == configuration.SlackPeople {
		return FieldSlackPeople
	}
	return FieldSlackChannels
}

// Drawer is what is typed in the Slack drawer and not applied yet.
type Drawer struct {
	Inputs map[Field]string `json:"inputs,omitempty"`
	// Opened is what Inputs began as.
	Opened map[Field]string `json:"opened,omitempty"`
	// Tried means that applying it has been refused.
	Tried bool `json:"tried,omitempty"`
}

// OpenSlack fills the drawer from the JSON, unless it holds unapplied changes to
// the very same settings. It declines settings that the drawer cannot represent.
type OpenSlack struct{}

func (OpenSlack) apply(d Draft) (Draft, error) {
	doc, err := d.document()
	if err != nil {
		return d, err
	}
	settings, err := doc.Slack()
	if err != nil {
		return d, at(FieldChannels, err)
	}
	ticked := map[bool]string{true: Ticked}
	opened := map[Field]string{
		FieldSlackEnabled: ticked[settings.Enabled], FieldSlackMention: ticked[settings.RequireMention],
		FieldSlackBotToken: d.Bindings[configuration.SlackBotToken], FieldSlackAppToken: d.Bindings[configuration.SlackAppToken],
		FieldSlackChannels: joinIDs(settings.Channels), FieldSlackPeople: joinIDs(settings.People), FieldSlackDirect: string(settings.DirectMessages),
	}
	if !maps.Equal(opened, d.Drawer.Opened) {
		d.Drawer = Drawer{Inputs: opened, Opened: opened}
	}
	return d, nil
}

// EditSlack is changing one of the drawer's inputs.
type EditSlack struct {
	Field Field
	Text  string
}

func (a EditSlack) apply(d Draft) (Draft, error) {
	if a.isToken() && a.Text != "" {
		if err := checkSecretID(a.Field, a.Text); err != nil {
			return d, err
		}
	}
	d.Drawer.Inputs = with(d.Drawer.Inputs, a.Field, plaintext.Normalize(a.Text))
	return d, nil
}

func (a EditSlack) isToken() bool {
	return a.Field == FieldSlackBotToken || a.Field == FieldSlackAppToken
}

// ToggleSlackID adds a person or a channel that a search found, or takes it out.
type ToggleSlackID struct {
	Kind configuration.SlackKind
	ID   string
}

func (a ToggleSlackID) apply(d Draft) (Draft, error) {
	ids, err := d.SlackIDs(a.Kind)
	if err != nil {
		return d, err
	}
	if i := slices.Index(ids, a.ID); i >= 0 {
		ids = slices.Delete(ids, i, i+1)
	} else {
		ids = append(ids, a.ID)
	}
	return EditSlack{SlackField(a.Kind), strings.Join(ids, ", ")}.apply(d)
}

// SlackIDs reads the people or the channels in the drawer.
func (d Draft) SlackIDs(kind configuration.SlackKind) ([]string, error) {
	ids, err := configuration.ParseSlackIDs(kind, d.Drawer.Inputs[SlackField(kind)])
	return ids, at(SlackField(kind), err)
}

// ApplySlack writes the drawer into the JSON and the bindings.
type ApplySlack struct{}

func (ApplySlack) apply(d Draft) (Draft, error) {
	d.Drawer.Tried = true
	in := d.Drawer.Inputs
	channels, channelsErr := d.SlackIDs(configuration.SlackChannels)
	people, peopleErr := d.SlackIDs(configuration.SlackPeople)
	settings := configuration.Slack{
		Enabled: in[FieldSlackEnabled] == Ticked, RequireMention: in[FieldSlackMention] == Ticked,
		Channels: channels, People: people, DirectMessages: configuration.DMPolicy(in[FieldSlackDirect]),
	}
	requireToken := func(f Field, name string) error {
		if settings.Enabled && in[f] == "" {
			return refuse(f, "Choose the Secret that holds the %s", name)
		}
		return nil
	}
	if err := fault.Join(requireToken(FieldSlackBotToken, "bot token"), requireToken(FieldSlackAppToken, "app token"), channelsErr, peopleErr); err != nil {
		return d, err
	}
	next, err := d.rewrite(func(doc configuration.Document) (configuration.Document, error) { return doc.WithSlack(settings) })
	if err != nil {
		return d, at(FieldSlackDirect, err)
	}
	next.Bindings = with(with(d.Bindings, configuration.SlackBotToken, in[FieldSlackBotToken]), configuration.SlackAppToken, in[FieldSlackAppToken])
	next.Drawer = Drawer{}
	return next, nil
}

// DrawerProblems is what is left to mend since [ApplySlack] was refused.
func (d Draft) DrawerProblems() (err error) {
	if d.Drawer.Tried {
		_, err = ApplySlack{}.apply(d)
	}
	return err
}

// CancelSlack forgets what was typed in the drawer.
type CancelSlack struct{}

func (CancelSlack) apply(d Draft) (Draft, error) {
	d.Drawer = Drawer{}
	return d, nil
}

// SlackOff is [View.SlackSummary] for an Agent without Slack.
const SlackOff = "Slack is off"

func slackSummary(doc configuration.Document) string {
	switch settings, err := doc.Slack(); {
	case err != nil:
		return "Slack is set in Configuration JSON"
	case !settings.Enabled:
		return SlackOff
	case len(settings.Channels) == 0 && settings.DirectMessages == configuration.DMDisabled:
		return "Slack is on, but has no channel to answer in"
	case len(settings.Channels) == 0:
		return "Slack, in direct messages only"
	case len(settings.Channels) == 1:
		return "Slack, in 1 channel"
	default:
		return fmt.Sprintf("Slack, in %d channels", len(settings.Channels))
	}
}
