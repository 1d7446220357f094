package local

// Locations says where in a data directory an Agent's files are while it exists,
// and where they are while it can be restored from the trash.
func Locations(agentID string) (present, trashed string, err error) {
	dir, err := storage{}.dirOf(agentID)
	return dir.path, dir.restorablePath(), err
}
