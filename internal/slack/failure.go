package slack

import (
	"errors"
	"regexp"
	"time"

	slackapi "github.com/slack-go/slack"

	"berth/internal/configuration"
	"berth/internal/fault"
)

var (
	errOutage      = fault.New(fault.DependencyUnavailable, "Slack is not answering. Search again in a moment, or paste IDs")
	errInterrupted = fault.New(fault.DependencyUnavailable, "Slack's list did not finish loading. Search again, or paste IDs")
	errTooLarge    = fault.New(fault.DependencyUnavailable, "This Slack workspace is too large to search. Paste IDs instead")

	errorCode = regexp.MustCompile(`^[a-z_]{1,60}$`)

	neededScopes = map[configuration.SlackKind]string{
		configuration.SlackPeople:   "the scope users:read",
		configuration.SlackChannels: "the scopes channels:read and groups:read",
	}
)

// explain turns a failed call into a fault. Of the reply it keeps at most an
// error code, since anything else might repeat the token.
func explain(err error, kind configuration.SlackKind) error {
	refusal, ok := errors.AsType[slackapi.SlackErrorResponse](err)
	if !ok || !errorCode.MatchString(refusal.Err) {
		return errOutage
	}
	switch code := refusal.Err; code {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		return fault.Invalid(secretPath, "Slack rejected the bot token (%s). Copy it again from the app's OAuth & Permissions page", code)
	case "missing_scope":
		return fault.Invalid(secretPath, "The bot token needs %s. Add what is missing under OAuth & Permissions, then reinstall the app", neededScopes[kind])
	case "missing_argument":
		// Slack wants a team_id, as it does of an app that is installed for a whole organization.
		return fault.Invalid(secretPath, "This bot token does not belong to one workspace, so Berth cannot search with it. Paste IDs instead")
	case "fatal_error", "internal_error", "service_unavailable", "request_timeout":
		return errOutage
	case "ratelimited":
		return rateLimited(time.Minute)
	default:
		return fault.New(fault.DependencyUnavailable, "Slack refused the search (%s). Paste IDs instead", code)
	}
}

func rateLimited(wait time.Duration) error {
	return fault.New(fault.RateLimited, "Slack is limiting this app's requests. Search again in %s, or paste IDs", max(wait, time.Second).Round(time.Second))
}
