"""The page at the router's `/`."""
