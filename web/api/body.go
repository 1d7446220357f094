package api

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/plaintext"
)

// These leave room for the largest document that an operation takes.
const (
	maxTokens = 2*jsondoc.MaxValues + 50_000
	maxDepth  = 2 * jsondoc.MaxDepth
)

// noFields is the schema of a route that takes no body. Such a route accepts {},
// which some clients always send.
var noFields = &huma.Schema{Type: huma.TypeObject}

// checkBody refuses a body that could be misread, and leaves a good one for huma
// to decode. huma's own check quotes the input, which may be a key, and takes
// "Name" for "name".
func (s *server) checkBody(c echo.Context, op *huma.Operation) error {
	r := c.Request()
	sent, err := io.ReadAll(r.Body)
	if err != nil {
		return echo.ErrBadRequest.WithInternal(err)
	}
	schema := noFields
	switch {
	case op.RequestBody != nil:
		schema = op.RequestBody.Content[echo.MIMEApplicationJSON].Schema
	case len(sent) == 0:
		return nil
	}
	if len(sent) > 0 && !isJSON(r.Header) {
		return fault.New(fault.UnsupportedMediaType, "Send the body as JSON in UTF-8, with the header Content-Type: application/json")
	}

	text := plaintext.Normalize(string(sent))
	value, err := parse(text)
	if err != nil {
		return err
	}
	r.Header.Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	r.Body = io.NopCloser(strings.NewReader(text))
	return checkShape(s.huma.OpenAPI().Components.Schemas, schema, value)
}

func isJSON(header http.Header) bool {
	mediaType, params, err := mime.ParseMediaType(header.Get(echo.HeaderContentType))
	charset, named := params["charset"]
	return err == nil && mediaType == echo.MIMEApplicationJSON && (!named || strings.EqualFold(charset, "utf-8"))
}

// parse is stricter than encoding/json alone, which keeps the last of two equal
// keys and replaces text that it cannot decode.
func parse(text string) (value any, err error) {
	switch {
	case strings.TrimSpace(text) == "":
		return nil, fault.Invalid("", "Send a JSON object as the body")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return nil, fault.Invalid("", "The body must be UTF-8 text. Save it as UTF-8 and send it again")
	}
	if err := checkBulk(text); err != nil {
		return nil, err
	}
	if err := new(jsontext.Value(text)).Format(); err != nil {
		return nil, syntaxFault(text, err)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// checkBulk refuses what is short as text but would be huge once decoded. It
// stops at a flaw in the syntax, which is reported next.
func checkBulk(text string) error {
	tokens := jsontext.NewDecoder(strings.NewReader(text))
	for count := 0; count <= maxTokens; {
		token, err := tokens.ReadToken()
		switch kind := token.Kind(); {
		case err != nil:
			return nil //nolint:nilerr // The end, or that flaw.
		case tokens.StackDepth() > maxDepth:
			return fault.Invalid("", "The body must be nested %d levels deep or fewer", maxDepth)
		case kind != '}' && kind != ']':
			count++
		}
	}
	return fault.New(fault.PayloadTooLarge, "The body must hold %d keys and values or fewer", maxTokens)
}

func syntaxFault(text string, err error) error {
	flaw, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	before := text[:min(int(flaw.ByteOffset), len(text))]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return fault.Invalid(string(flaw.JSONPointer), "The key at line %d, column %d appears more than once. Keep only one", line, column)
	}
	return fault.Invalid("", "The body stops being JSON at line %d, column %d. Use double quotes, and no comments or trailing commas", line, column)
}
