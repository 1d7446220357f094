package importing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/jsondoc"
	"berth/internal/legacy"
)

const (
	slack, telegram = "slack", "telegram"
	defaultAccount  = "default"
)

// runChannels are those that need no way in from outside, and no pairing.
var runChannels = []string{slack, telegram}

// sharedChannelKeys, under "channels", are settings for every channel.
var sharedChannelKeys = []string{"defaults", "modelByChannel"}

// account is one bot of a channel. Only one process can be connected as it, so
// it goes to one Agent, however the bindings divided its conversations.
type account struct{ channel, id string }

func (c account) String() string {
	if c.id == defaultAccount {
		return c.channel
	}
	return c.channel + " (" + c.id + ")"
}

func (c account) path(channel *jsondoc.Value) jsondoc.Path {
	if path := (jsondoc.Path{"accounts", c.id}); channel.At(path...) != nil {
		return jsondoc.Path{"channels", c.channel}.To(path...)
	}
	return jsondoc.Path{"channels", c.channel}
}

func accountsOf(channel *jsondoc.Value) (accounts []account) {
	listed := channel.At("accounts")
	if len(listed.Children()) == 0 || channel.At("botToken") != nil && listed.At(defaultAccount) == nil {
		accounts = append(accounts, account{channel.Key(), defaultAccount})
	}
	for _, each := range listed.Children() {
		accounts = append(accounts, account{channel.Key(), each.Key()})
	}
	return accounts
}

// closeness says how surely a binding gives the whole account to its agent.
func (p *plan) closeness(binding *jsondoc.Value, c account) int {
	match := binding.At("match")
	if match.At("channel").Text() != c.channel || binding.At("type").Text() == "acp" {
		return unrelated
	}
	channel := p.home.Settings.At("channels", c.channel)
	usual := cmp.Or(channel.At("defaultAccount").Text(), defaultAccount)
	if listed := channel.At("accounts").Children(); len(listed) == 1 && channel.At("botToken") == nil {
		usual = listed[0].Key()
	}
	switch id := cmp.Or(match.At("accountId").Text(), usual); {
	case id != c.id && id != "*":
		return unrelated
	case cmp.Or(match.At("peer"), match.At("guildId"), match.At("teamId"), match.At("roles")) != nil:
		return partly
	case id == "*":
		return byWildcard
	}
	return byName
}

// How closely a binding concerns an account.
const (
	unrelated = iota
	partly
	byWildcard
	byName
)

// ownerOf returns the ID of the agent that gets an account, if any does.
func (p *plan) ownerOf(c account) (owner string) {
	closest := unrelated
	for _, binding := range p.home.Settings.At("bindings").Children() {
		if closeness := p.closeness(binding, c); closeness > closest {
			owner, closest = legacy.AgentID(binding.At("agentId").Text()), closeness
		}
	}
	isListed := slices.ContainsFunc(p.home.Agents, func(a legacy.Resident) bool { return a.ID == owner })
	if i := slices.IndexFunc(p.home.Agents, func(a legacy.Resident) bool { return a.IsDefault }); i >= 0 && (closest <= partly || !isListed) {
		return p.home.Agents[i].ID
	} else if !isListed {
		return ""
	}
	return owner
}

func (a *newAgent) keepOwnChannels() {
	a.drop(func(path jsondoc.Path, v *jsondoc.Value) string {
		switch {
		case path[0] != "channels" || len(path) == 1:
		case len(path) == 2 && !slices.Contains(runChannels, path[1]) && !slices.Contains(sharedChannelKeys, path[1]),
			len(path) == 3 && path[1] == "modelByChannel" && !slices.Contains(runChannels, path[2]):
			return "Berth runs the channels Slack and Telegram only"
		case path[1] == slack && v.At("mode").Text() == "http":
			return "Nothing outside can reach an Agent's gateway. Turn on socket mode in the Slack app, then set up Slack under Edit"
		case path[1] == telegram && strings.HasPrefix(v.Key(), "webhook"):
			return "Nothing outside can reach an Agent's gateway, so it asks Telegram for its messages"
		case v.Key() == "dmPolicy" && v.Text() == "pairing":
			// The setting stays: without it, an account could inherit a wider policy.
			a.note("The pairings of "+path[1], "Berth has no way to approve a pairing, so only those in allowFrom get an answer. List everyone there who has paired")
		}
		return ""
	})
	var own []account
	for _, name := range runChannels {
		if channel := a.at("channels", name); channel != nil {
			own = append(own, a.keepOwnAccounts(channel)...)
		}
	}
	a.keepOwnBindings(own)
	a.drop(func(path jsondoc.Path, v *jsondoc.Value) string {
		if path[0] == "channels" && v.Key() == "agentId" && a.isOther(v) {
			return "An account can serve one Agent only, so “" + a.ID + "” answers there too"
		}
		return ""
	})
}

func (a *newAgent) keepOwnAccounts(channel *jsondoc.Value) (own []account) {
	path := jsondoc.Path{"channels", channel.Key()}
	for _, c := range accountsOf(channel) {
		switch a.ownerOf(c) {
		case a.ID:
			own = append(own, c)
			continue
		case "":
			a.plan.note("", c.path(channel).String(), "No binding gives this account to an agent. Add one, and import again")
		}
		a.set(path.To("accounts", c.id), nil)
		if channel.At("defaultAccount").Text() == c.id {
			a.set(path.To("defaultAccount"), nil)
		}
		for _, setting := range channel.Children() {
			if at := path.To(setting.Key()); c.id == defaultAccount && configuration.IsCredentialSlot(at) {
				a.set(at, nil)
			}
		}
	}
	if len(own) == 0 {
		a.set(path, nil)
	}
	return own
}

func (a *newAgent) keepOwnBindings(own []account) {
	var kept []*jsondoc.Value
	for i, binding := range a.at("bindings").Children() {
		what := jsondoc.Path{"bindings"}.Index(i).String()
		held := slices.IndexFunc(own, func(c account) bool { return a.closeness(binding, c) > unrelated })
		switch isOwn := !a.isOther(binding.At("agentId")); {
		case isOwn && held >= 0:
			kept = append(kept, binding)
		case isOwn:
			a.note(what, "The Agent does not get the account that this binds. An account can serve one Agent only, on Slack or Telegram")
		case held >= 0 && a.closeness(binding, own[held]) == partly:
			a.note(what, fmt.Sprintf("An account can serve one Agent only, so “%s” answers all of %s, these conversations too. Give “%s” a bot of its own",
				a.ID, own[held], legacy.AgentID(binding.At("agentId").Text())))
		}
	}
	if a.set(jsondoc.Path{"bindings"}, nil); len(kept) > 0 {
		a.set(jsondoc.Path{"bindings"}, jsondoc.NewArray(kept...))
	}
}

func (a *newAgent) accounts() (accounts []account) {
	for _, name := range runChannels {
		if channel := a.at("channels", name); len(channel.Children()) > 0 {
			accounts = append(accounts, accountsOf(channel)...)
		}
	}
	return accounts
}

func (a *newAgent) channels() []string {
	names := []string{}
	for _, c := range a.accounts() {
		names = append(names, c.String())
	}
	return names
}
