package sso

import (
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/oauth2"

	"berth/internal/fault"
)

func (c *Client) away(cause error) error {
	return fault.New(fault.DependencyUnavailable, "%s is not answering. Try again in a moment, or sign in with a password", c.name).Because(cause)
}

func (c *Client) untrusted(cause error) error {
	return fault.New(fault.Forbidden, "The answer from %s could not be verified. Try again, and tell an administrator if it happens again", c.name).Because(cause)
}

func (c *Client) refused(cause error) error {
	return fault.New(fault.Forbidden, "%s did not complete the sign-in. Try again, and tell an administrator if it happens again", c.name).Because(cause)
}

// declined keeps the provider's own words for the log: they came in a URL, so
// anyone could have written them.
func (c *Client) declined(code, description string) error {
	cause := fmt.Errorf("authorization: %.60q: %.300q", code, description)
	if code == "access_denied" {
		return fault.New(fault.Forbidden, "The sign-in was canceled or not allowed at %s", c.name).Because(cause)
	}
	return c.refused(cause)
}

// notExchanged drops the reply's body, in which some providers repeat the code.
func (c *Client) notExchanged(err error) error {
	reply, answered := errors.AsType[*oauth2.RetrieveError](err)
	if !answered {
		return c.away(err)
	}
	cause := fmt.Errorf("token endpoint: status %d: %.60q", reply.Response.StatusCode, reply.ErrorCode)
	if reply.Response.StatusCode >= http.StatusInternalServerError {
		return c.away(cause)
	}
	return c.refused(cause)
}
