package configuration

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// The variables to which the Slack app's two tokens are bound.
const (
	SlackBotToken = "SLACK_BOT_TOKEN"
	SlackAppToken = "SLACK_APP_TOKEN"
)

// Slack is one Slack app in socket mode, with the same rules in every channel.
type Slack struct {
	Enabled, RequireMention bool
	// Channels are the IDs of the only channels in which the Agent answers.
	Channels []string
	// People are the IDs of those whom it answers there. Empty means everyone.
	People         []string
	DirectMessages DMPolicy
}

// DMPolicy says whose direct messages an Agent answers.
type DMPolicy string

// The policies, as OpenClaw spells them. Its "pairing" is not among them, since
// that needs a command to be run beside the Agent.
const (
	DMDisabled  DMPolicy = "disabled"
	DMAllowlist DMPolicy = "allowlist"
	DMOpen      DMPolicy = "open"
)

// DMPolicies lists the policies from the narrowest to the widest.
func DMPolicies() []DMPolicy { return []DMPolicy{DMDisabled, DMAllowlist, DMOpen} }

// Label says who may send direct messages.
func (p DMPolicy) Label() string {
	return map[DMPolicy]string{DMDisabled: "Nobody", DMAllowlist: "Only the chosen people", DMOpen: "Everyone in the workspace"}[p]
}

// anyone stands in allowFrom for every sender. The open policy requires it.
const anyone = "*"

var (
	slackPath         = jsondoc.Path{"channels", "slack"}
	slackChannelsPath = slackPath.To("channels")
	slackSendersPath  = slackPath.To("allowFrom")

	slackTokens = []struct{ key, variable string }{{"botToken", SlackBotToken}, {"appToken", SlackAppToken}}
)

// WithSlack writes want into channels.slack, unless [Document.Slack] declines
// what is there. IDs that were there keep their order, and new ones go last.
// Faults in want lie at /channels, /people and /directMessages.
func (d Document) WithSlack(want Slack) (Document, error) {
	current, err := d.Slack()
	if err != nil {
		return Document{}, err
	}
	if want, err = want.cleaned(); err != nil {
		return Document{}, err
	}
	// Even a disabled channel would put a gateway in front of Codex.
	if d.at(slackPath) == nil && reflect.DeepEqual(want, current) {
		return d, nil
	}

	change := slackChange{d.source.Edit(), d.HasComments()}
	change.setConnection(want.Enabled)
	change.setChannels(current.Channels, want)
	change.setDirectMessages(want)
	return asDocument(change.Done())
}

func (s Slack) cleaned() (Slack, error) {
	var channelsErr, peopleErr, policyErr error
	s.Channels, channelsErr = ParseSlackIDs(SlackChannels, strings.Join(s.Channels, " "))
	s.People, peopleErr = ParseSlackIDs(SlackPeople, strings.Join(s.People, " "))
	switch s.DirectMessages = cmp.Or(s.DirectMessages, DMDisabled); {
	case !slices.Contains(DMPolicies(), s.DirectMessages):
		policyErr = fault.Invalid("/directMessages", "Choose who may send direct messages")
	case s.DirectMessages == DMAllowlist && len(s.People) == 0 && peopleErr == nil:
		policyErr = fault.Invalid("/people", "Choose at least one person, or change who may send direct messages")
	}
	return s, fault.Join(channelsErr, peopleErr, policyErr)
}

// slackChange is one rewrite of channels.slack.
type slackChange struct {
	*jsondoc.Editor
	hasComments bool
}

func (c slackChange) setConnection(enabled bool) {
	c.Set(slackPath.To("enabled"), enabled)
	c.Set(slackPath.To("mode"), "socket")
	for _, token := range slackTokens {
		if path := slackPath.To(token.key); !enabled {
			c.Remove(path)
		} else if c.At(path) == nil {
			c.Set(path, struct {
				Source   string `json:"source"`
				Provider string `json:"provider"`
				ID       string `json:"id"`
			}{"env", "default", token.variable})
		}
	}
}

func (c slackChange) setChannels(old []string, want Slack) {
	c.Set(slackPath.To("groupPolicy"), "allowlist")
	c.Set(slackPath.To("requireMention"), want.RequireMention)
	for _, id := range without(old, want.Channels) {
		c.Remove(slackChannelsPath.To(id))
	}
	for _, id := range want.Channels {
		channel := slackChannelsPath.To(id)
		c.Set(channel.To("enabled"), true)
		if own := channel.To("requireMention"); c.At(own) != nil {
			c.Set(own, want.RequireMention)
		}
		c.setList(channel.To("users"), want.People)
	}
}

// setDirectMessages lists the people whatever the policy, because with no
// channel there is no other place to keep them.
func (c slackChange) setDirectMessages(want Slack) {
	c.Set(slackPath.To("dmPolicy"), want.DirectMessages)
	senders := want.People
	if want.DirectMessages == DMOpen {
		senders = append([]string{anyone}, senders...)
	}
	c.setList(slackSendersPath, senders)
}

// setList makes the array at path hold ids, or removes it if there are none.
func (c slackChange) setList(path jsondoc.Path, ids []string) {
	// Edits by element keep the comments between them, but each reads the whole text.
	const mostEdits = 10
	old := texts(c.At(path))
	gone, added := without(old, ids), without(ids, old)
	switch {
	case len(ids) == 0:
		c.Remove(path)
	case !c.hasComments || len(old) == 0 || len(gone)+len(added) > mostEdits:
		c.Set(path, append(without(old, gone), added...))
	default:
		for i, id := range slices.Backward(old) {
			if slices.Contains(gone, id) {
				c.Remove(path.Index(i))
			}
		}
		for _, id := range added {
			c.Append(path, id)
		}
	}
}

func texts(array *jsondoc.Value) (all []string) {
	for _, element := range array.Children() {
		all = append(all, element.Text())
	}
	return all
}

func without(all, unwanted []string) (rest []string) {
	for _, id := range all {
		if !slices.Contains(unwanted, id) {
			rest = append(rest, id)
		}
	}
	return rest
}
