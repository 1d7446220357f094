package provider

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// Statuses alone mislead: an unknown model is a 404 at Ollama and vLLM, a 400
// at OpenRouter and at times a 403 at OpenAI, and a wrong key is a 400 at
// Google. The envelopes differ too, so these match anywhere in an error's body.
var (
	saysUnknownModel = anyOf(
		`model_not_found`,
		`"model: `,
		`\bmodels?[ /][^{}]{0,200}(not found|not exist)`,
		`(unknown|invalid|unsupported|no such|not a valid) model`,
		`no endpoints found`,
	)
	saysWrongKey = anyOf(
		`authentication_error`,
		`(invalid|incorrect|missing)[ _](x-)?api[ _-]?key`,
		`api[ _]key[ _](is )?(not valid|invalid|expired)`,
		`pass a valid api key`,
	)
	// A spent limit is a 429 at OpenAI, and a 400, a 402 or a 429 at Anthropic.
	saysNoCredit = anyOf(
		`insufficient[ _](quota|credits|balance)`,
		`credit[ _]balance`,
		`current quota`,
		`(key|spend|usage)[ _]limit[ _](exceeded|reached)`,
		`api usage limits`,
	)
	saysOtherIP = anyOf(`\bip[ _](is )?not[ _]authorized`)
	saysRegion  = anyOf(`unsupported_country`, `in your (region|country)`, `location is not supported`)
	saysNoRoute = anyOf(`unexpected endpoint`, `invalid url`)
)

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// diagnose returns the failure that r shows, or nil if it shows none.
func (c call) diagnose(r reply) error {
	status, failed := r.errorStatus()
	switch {
	case status >= http.StatusInternalServerError:
		return fail(Unavailable, "The provider is having trouble (HTTP %d). Try again later", status)
	case status == http.StatusTooManyRequests && !saysNoCredit.Match(r.body):
		return fail(Unavailable, "The provider is limiting requests. Try again in a minute")
	case status >= http.StatusMultipleChoices && status < http.StatusBadRequest:
		return c.redirected(r.location)
	case r.isPage():
		return c.wrongAddress("answered with a web page, not an API")
	case failed:
		// The path goes, or a missing /models route would read as a missing model.
		return c.rejected(status, strings.ReplaceAll(string(r.body), c.url.Path, ""))
	default:
		return nil
	}
}

// rejected reads an error that the API itself sent.
func (c call) rejected(status int, said string) error {
	switch {
	case saysOtherIP.MatchString(said):
		return c.wrongKey("The provider rejected this key from Berth's IP address. Add that to the account's allow list")
	case status == http.StatusUnauthorized || saysWrongKey.MatchString(said):
		return c.wrongKey("The provider rejected this key")
	case status == http.StatusPaymentRequired || saysNoCredit.MatchString(said):
		return fail(Unavailable, "The account behind this key is out of credit or over its quota")
	case saysRegion.MatchString(said):
		return fail(Unavailable, "The provider does not serve the region where Berth runs")
	case c.target.Model != "" && saysUnknownModel.MatchString(said):
		return fail(ModelUnknown, "The provider does not know the model %q, or does not offer it to this account", c.target.Model)
	case status == http.StatusForbidden:
		return c.wrongKey("The provider rejected this key, because it lacks permission")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || saysNoRoute.MatchString(said):
		return c.wrongAddress("is not a route on that server")
	default:
		return fail(Unavailable, "The provider answered with an error that Berth does not recognize (HTTP %d)", status)
	}
}

func (c call) wrongKey(message string) error {
	if c.key == "" {
		return fail(KeyRejected, "This endpoint needs an API key")
	}
	return fail(KeyRejected, "%s", message)
}

func (c call) redirected(location string) error {
	to, err := c.url.Parse(location)
	if err == nil && c.url.Scheme == "http" && to.Scheme == "https" && to.Hostname() == c.url.Hostname() {
		return fail(AddressWrong, "%s redirects to HTTPS. Start the address with https://", c.shownURL())
	}
	return c.wrongAddress("answered with a redirect, which Berth does not follow")
}

func (c call) wrongAddress(finding string) error {
	return fail(AddressWrong, "%s %s. %s", c.shownURL(), finding, likelyFix(c.target))
}

// likelyFix advises on a resolved target whose address led to no API.
func likelyFix(t Target) string {
	switch t.Kind {
	case OpenAI, Anthropic:
		return fmt.Sprintf("Ask an administrator to check --%s-url", t.Kind)
	case Echo:
		return "Ask an administrator to check the address at which Berth reaches itself"
	default:
		return baseURLFix(t.BaseURL, t.API)
	}
}

func baseURLFix(baseURL string, api API) string {
	normalized, err := NormalizeBaseURL(baseURL, api)
	switch {
	case err != nil:
		return err.Error()
	case normalized != strings.TrimRight(baseURL, "/"):
		return "Try the base URL " + normalized
	case api != Messages && !strings.Contains(normalized, "/v1"):
		return "Try the base URL " + normalized + "/v1"
	case api == ChatCompletions:
		return "Check the port and path of the base URL: some servers have their API at /api/v1 or /openai/v1"
	default:
		return fmt.Sprintf("Check the base URL, and that the server offers the %s API", protocols[api].name)
	}
}
