package configuration

import (
	"cmp"
	"slices"

	"berth/internal/jsondoc"
)

// Slack reads channels.slack, with OpenClaw's defaults for what is left out. It
// declines, naming the path, if a [Slack] would misstate who reaches the Agent.
func (d Document) Slack() (Slack, error) {
	if err := cmp.Or(d.checkObjects(slackChannelsPath), d.checkSlackConnection()); err != nil {
		return Slack{}, err
	}
	r := slackReader{doc: d}
	r.Enabled = r.flag(slackPath.To("enabled"), len(d.at(slackPath).Children()) > 0)
	r.RequireMention = r.flag(slackPath.To("requireMention"), true)
	r.readChannels()
	r.readDirectMessages()
	if r.err != nil {
		return Slack{}, r.err
	}
	return r.Slack, nil
}

func declineSlack(path jsondoc.Path, reason string) error {
	return refuseAt(path, "%s %s, which these controls cannot show. Edit Slack's settings in the Configuration JSON", path, reason)
}

// otherSlackSetups are the keys that may be left out, or have the one JSON value given.
var otherSlackSetups = []struct {
	key          jsondoc.Path
	only, reason string
}{
	{jsondoc.Path{"accounts"}, `{}`, "sets up separate accounts"},
	{jsondoc.Path{"mode"}, `"socket"`, "is not socket mode"},
	{jsondoc.Path{"postAs"}, `"bot"`, "does not post as the bot"},
	{jsondoc.Path{"userToken"}, ``, "is a further credential"},
	{jsondoc.Path{"signingSecret"}, ``, "is a further credential"},
	{jsondoc.Path{"relay"}, ``, "sets up a relay"},
	{jsondoc.Path{"groupPolicy"}, `"allowlist"`, "does not go by a list of channels"},
	{jsondoc.Path{"dm", "enabled"}, `true`, "overrides the policy for direct messages"},
}

func (d Document) checkSlackConnection() error {
	for _, other := range otherSlackSetups {
		if path := slackPath.To(other.key...); d.at(path) != nil && string(d.at(path).JSON()) != other.only {
			return declineSlack(path, other.reason)
		}
	}
	for _, token := range slackTokens {
		if path := slackPath.To(token.key); d.at(path) != nil && !refersTo(d.at(path), token.variable) {
			return declineSlack(path, "is something other than a reference to "+token.variable)
		}
	}
	return nil
}

func refersTo(v *jsondoc.Value, variable string) bool {
	if !IsSecretRef(v) {
		return v.Text() == "${"+variable+"}" || v.Text() == "$"+variable
	}
	return v.At("source").Text() == "env" && v.At("id").Text() == variable && cmp.Or(v.At("provider").Text(), "default") == "default"
}

// slackReader fills in a Slack, and keeps the first reason to decline.
type slackReader struct {
	Slack
	doc Document
	err error
}

func (r *slackReader) declineIf(declined bool, path jsondoc.Path, reason string) {
	if declined && r.err == nil {
		r.err = declineSlack(path, reason)
	}
}

func (r *slackReader) flag(path jsondoc.Path, otherwise bool) bool {
	v := r.doc.at(path)
	if v == nil {
		return otherwise
	}
	r.declineIf(v.Kind() != jsondoc.Bool, path, "is neither true nor false")
	return string(v.JSON()) == "true"
}

// people reads a list of member IDs, and whether it also admits anyone.
func (r *slackReader) people(path jsondoc.Path) (ids []string, open bool) {
	rule, listed := slackIDRules[SlackPeople], texts(r.doc.at(path))
	ids = without(listed, []string{anyone})
	isOther := func(id string) bool { return !rule.pattern.MatchString(id) }
	r.declineIf(!isArrayOf(r.doc.at(path), isString) || slices.ContainsFunc(ids, isOther), path, "holds something other than member IDs")
	r.declineIf(len(ids) > rule.most, path, "is a very long list")
	if r.err != nil {
		return nil, false
	}
	return ids, len(ids) < len(listed)
}

func (r *slackReader) readChannels() {
	rule, inherited := slackIDRules[SlackChannels], r.RequireMention
	channels := r.doc.at(slackChannelsPath).Children()
	if r.declineIf(len(channels) > rule.most, slackChannelsPath, "is a very long list"); r.err != nil {
		return
	}
	for i, channel := range channels {
		path := slackChannelsPath.To(channel.Key())
		r.declineIf(!rule.pattern.MatchString(channel.Key()), path, "is not named by a channel ID")
		r.declineIf(channel.Kind() != jsondoc.Object, path, "is not an object")
		r.declineIf(!r.flag(path.To("enabled"), true), path.To("enabled"), "switches off one channel")
		mention := r.flag(path.To("requireMention"), inherited)
		people, open := r.people(path.To("users"))
		if open {
			people = nil
		}
		if i == 0 {
			r.RequireMention, r.People = mention, people
		}
		r.declineIf(mention != r.RequireMention, path.To("requireMention"), "differs from the first channel's")
		r.declineIf(!sameIDs(people, r.People), path.To("users"), "differs from the first channel's")
		r.Channels = append(r.Channels, channel.Key())
	}
}

func (r *slackReader) readDirectMessages() {
	senders, open := r.people(slackSendersPath)
	if len(r.Channels) == 0 {
		r.People = senders
	}

	path := slackPath.To("dmPolicy")
	switch written := r.doc.at(path); {
	case written != nil:
		r.DirectMessages = DMPolicy(written.Text())
	// The default is pairing, in which only those already listed ever get in.
	case len(senders) > 0:
		r.DirectMessages = DMAllowlist
	default:
		r.DirectMessages = DMDisabled
	}
	r.declineIf(!slices.Contains(DMPolicies(), r.DirectMessages), path, `is not "disabled", "allowlist" or "open"`)
	r.declineIf(open != (r.DirectMessages == DMOpen), slackSendersPath, `disagrees with dmPolicy about admitting everyone ("*")`)
	matters := len(senders) > 0 || r.DirectMessages == DMAllowlist
	r.declineIf(matters && !sameIDs(senders, r.People), slackSendersPath, "differs from the people who are allowed in the channels")
}

func sameIDs(a, b []string) bool { return len(without(a, b))+len(without(b, a)) == 0 }
