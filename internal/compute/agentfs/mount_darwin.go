package agentfs

import "os"

// isBindMount is always false: on macOS every mount has its own device number.
func isBindMount(*os.File, string) bool { return false }
