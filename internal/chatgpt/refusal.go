package chatgpt

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// refusedError is a reply other than success. Its text is only the status,
// since the rest may repeat what was sent.
type refusedError struct {
	status int
	code   string
}

func (e *refusedError) Error() string { return fmt.Sprintf("HTTP status %d", e.status) }

func (e *refusedError) mentions(word string) bool { return strings.Contains(e.code, word) }

func hasStatus(err error, status int) bool {
	refusal, refused := errors.AsType[*refusedError](err)
	return refused && refusal.status == status
}

// refusalOf finds the code in OAuth's form of an error or in OpenAI's.
func refusalOf(status int, body []byte) *refusedError {
	var reply struct {
		Error any `json:"error"`
	}
	_ = json.Unmarshal(body, &reply) // A proxy's page has no code.
	if details, nested := reply.Error.(map[string]any); nested {
		reply.Error = details["code"]
	}
	code, _ := reply.Error.(string)
	return &refusedError{status, strings.ToLower(code)}
}
