package configuration

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/naming"
)

// SlackKind is what a Slack ID stands for.
type SlackKind string

// The kinds, as the API spells them.
const (
	SlackPeople   SlackKind = "users"
	SlackChannels SlackKind = "channels"
)

// slackIDRule is what differs between the kinds.
type slackIDRule struct {
	pattern *regexp.Regexp
	// most is low because each channel repeats the list of people.
	most                     int
	field, noun, plural, fix string
}

var slackIDRules = map[SlackKind]slackIDRule{
	SlackPeople: {
		pattern: regexp.MustCompile(`^[UW]([0-9][A-Z0-9]{2,19}|[A-Z0-9]{8,20})$`), most: 100,
		field: "/people", noun: "member ID", plural: "people",
		fix: "Search for the person, or choose “Copy member ID” in their Slack profile",
	},
	SlackChannels: {
		pattern: regexp.MustCompile(`^[CG]([0-9][A-Z0-9]{2,19}|[A-Z0-9]{8,20})$`), most: 50,
		field: "/channels", noun: "channel ID", plural: "channels",
		fix: "Search for the channel, or choose “Copy link” in its Slack menu",
	},
}

var (
	// A mention is one entry, even if its label has spaces.
	slackEntry = regexp.MustCompile(`<[^<>]*>|[^<\s\pZ\p{Cf},;"'\[\]]+`)
	slackToken = regexp.MustCompile(`(?i)xox[a-z][-.]|xapp-`)
)

// ParseSlackIDs reads pasted IDs, mentions and links, and returns each ID once.
// Its fault lies at /people or /channels.
func ParseSlackIDs(kind SlackKind, text string) ([]string, error) {
	rule := slackIDRules[kind]
	var ids []string
	for _, entry := range slackEntry.FindAllString(text, -1) {
		id, ok := rule.extract(entry)
		if !ok {
			return nil, rule.refuse(entry)
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		if len(ids) > rule.most {
			return nil, fault.Invalid(rule.field, "Choose %d %s or fewer", rule.most, rule.plural)
		}
	}
	return ids, nil
}

func (r slackIDRule) extract(entry string) (id string, ok bool) {
	entry, _, _ = strings.Cut(strings.Trim(entry, "<>"), "|")
	words := []string{strings.TrimLeft(entry, "@#")}
	if link, err := url.Parse(entry); err == nil && strings.HasSuffix(strings.ToLower(link.Hostname()), ".slack.com") {
		words = append(strings.Split(link.Path, "/"), link.Query().Get("channel"))
	}
	for _, word := range words {
		// Without a digit or capitals, a word such as "community" is a name.
		if id = strings.ToUpper(word); r.pattern.MatchString(id) && (id == word || strings.ContainsAny(id, "0123456789")) {
			return id, true
		}
	}
	return "", false
}

func (r slackIDRule) refuse(entry string) error {
	if slackToken.MatchString(entry) {
		return fault.Invalid(r.field, "That is a token, not a %s. %s", r.noun, r.fix)
	}
	return fault.Invalid(r.field, "“%s” is not a %s. %s", naming.Shorten(entry, 40), r.noun, r.fix)
}
