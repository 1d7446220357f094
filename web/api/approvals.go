package api

func (s *server) approvalRoutes() {}
