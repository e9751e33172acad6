"""How a workspace is doing: `status` and `doctor`."""
