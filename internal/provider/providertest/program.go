package providertest

import "berth/internal/provider/internal/wire"

// Program asks Codex to run JavaScript. That is how its newer models find an MCP
// server's tools, in ALL_TOOLS, and call them. What it gives to text() is the
// next request's [Request.ToolOutput].
func Program(source string) Reply {
	return calling(wire.Call{Name: "exec", Custom: true, Arguments: source})
}
