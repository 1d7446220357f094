package configuration

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// MaxBindings is the most Secrets that one Configuration may bind.
const MaxBindings = 64

// ModelKeyName is the variable in which an Agent finds its model credential.
const ModelKeyName = "AGENT_MODEL_KEY"

const maxEnvName = 128

var envName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Berth sets these variables itself, or they decide which code a process
// loads, where it keeps its files and whom it trusts on the network.
var (
	reservedNames = []string{
		ModelKeyName, "PATH", "HOME", "USER", "LOGNAME", "PWD", "SHELL", "SHELLOPTS", "ENV", "IFS", "PS4", "ZDOTDIR",
		"TMPDIR", "TMP", "TEMP", "DO_NOT_TRACK", "GCONV_PATH", "GLIBC_TUNABLES",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "FTP_PROXY", "NO_PROXY", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE",
		"SSLKEYLOGFILE", "PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PERL5LIB", "PERL5OPT", "RUBYLIB", "RUBYOPT",
	}
	reservedPrefixes = []string{
		"BERTH_", "OPENCLAW_", "CODEX_", "NODE_", "NPM_CONFIG_", "LD_", "DYLD_", "BASH_", "GIT_", "XDG_", "SSL_CERT_", "OPENSSL_",
	}
)

// IsReserved reports whether a variable steers the Agent's process.
func IsReserved(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains(reservedNames, name) ||
		slices.ContainsFunc(reservedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func isEnvName(name string) bool { return len(name) <= maxEnvName && envName.MatchString(name) }

func checkBindingNames(names []string) error {
	if len(names) > MaxBindings {
		return fault.Invalid("/secretBindings", "A Configuration must have %d Secret bindings or fewer", MaxBindings)
	}
	var problems []error
	for _, name := range slices.Sorted(slices.Values(names)) {
		switch path := fault.Pointer("secretBindings", name); {
		case !isEnvName(name):
			problems = append(problems, fault.Invalid(path,
				"A binding's name must be 1 to %d letters, digits and underscores, and must not start with a digit", maxEnvName))
		case IsReserved(name):
			problems = append(problems, fault.Invalid(path, "%s is reserved for the Agent's process. Bind the Secret to another name", name))
		}
	}
	return fault.Join(problems...)
}

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	wordGap   = regexp.MustCompile(`[^A-Z0-9]+`)

	// structuralKeys say nothing about whose credential lies beneath them.
	structuralKeys = []string{"accounts", "channels", "config", "entries", "headers", "mcp", "models", "plugins", "providers", "servers", "skills"}
)

// upperSnake turns botToken or X-Api-Key into BOT_TOKEN or X_API_KEY.
func upperSnake(text string) string {
	text = strings.ToUpper(wordStart.ReplaceAllString(text, "${1}_${2}"))
	return strings.Trim(wordGap.ReplaceAllString(text, "_"), "_")
}

// EnvNameFor names the credential at path, such as SLACK_BOT_TOKEN for
// channels.slack.botToken. The name can be bound, and is not among taken.
func EnvNameFor(path jsondoc.Path, taken []string) string {
	words := slices.DeleteFunc(slices.Clone(path), func(key string) bool { return slices.Contains(structuralKeys, key) })
	if parent := parentKey(path); parent == "env" || parent == "vars" {
		words = path[len(path)-1:]
	}
	base := upperSnake(strings.Join(words, "_"))
	base = base[max(0, len(base)-maxEnvName/2):]
	if !isSecretID(base) || IsReserved(base+"_") || IsReserved(base) {
		base = "SECRET_" + base
	}
	name := base
	for n := 2; slices.Contains(taken, name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}
