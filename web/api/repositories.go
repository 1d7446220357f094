package api

func (s *server) repositoryRoutes() {}
