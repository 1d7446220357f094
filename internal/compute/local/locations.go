package local

// Locations is the driver's [compute.Locator].
func Locations(agentID string) (present, trashed string, err error) {
	dir, err := storage{}.dirOf(agentID)
	return dir.path, dir.restorablePath(), err
}
