package api

func (s *server) presetRoutes() {}
