package api

func (s *server) directoryRoutes() {}
