package api

func (s *server) pluginRoutes() {}
