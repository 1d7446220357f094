package openclaw

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	schemaURL = "urn:openclaw:config"
	// matchTimeout bounds the backtracking that a crafted value can cause.
	matchTimeout = 250 * time.Millisecond
)

// schema compiles the installed schema on first use. A failure is not kept, so
// that an install made later is found.
func (h *Harness) schema() (*jsonschema.Schema, error) {
	h.compiling.Lock()
	defer h.compiling.Unlock()
	if h.compiled != nil {
		return h.compiled, nil
	}
	installed, err := h.installation()
	if err != nil {
		return nil, err
	}
	if h.compiled, err = compileSchema(filepath.Join(installed.dir, schemaFile)); err != nil {
		return nil, fmt.Errorf("compile OpenClaw's schema: %w", err)
	}
	return h.compiled, nil
}

func compileSchema(path string) (*jsonschema.Schema, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	document, err := jsonschema.UnmarshalJSON(file)
	if err != nil {
		return nil, err
	}
	repair(document)
	shareRepeats(document)

	compiler := jsonschema.NewCompiler()
	compiler.UseRegexpEngine(patternEngine())
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(schemaURL)
}

// patternEngine compiles ECMAScript patterns, whose lookahead Go's own engine
// lacks. The schema repeats a few patterns hundreds of times; they are shared.
func patternEngine() jsonschema.RegexpEngine {
	known := map[string]pattern{}
	return func(source string) (jsonschema.Regexp, error) {
		if compiled, ok := known[source]; ok {
			return compiled, nil
		}
		compiled, err := regexp2.Compile(source, regexp2.ECMAScript)
		if err != nil {
			return nil, err
		}
		compiled.MatchTimeout = matchTimeout
		known[source] = pattern{compiled}
		return known[source], nil
	}
}

type pattern struct{ *regexp2.Regexp }

// MatchString counts a match that timed out as a mismatch.
func (p pattern) MatchString(s string) bool {
	matched, err := p.Regexp.MatchString(s)
	return err == nil && matched
}
