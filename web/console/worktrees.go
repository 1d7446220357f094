package console

import "github.com/labstack/echo/v4"

func (con *Console) mountWorktrees(*echo.Group) {}
