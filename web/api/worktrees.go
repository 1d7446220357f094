package api

func (s *server) worktreeRoutes() {}
