package console

import "github.com/labstack/echo/v4"

func (con *Console) mountRepositories(*echo.Group) {}
