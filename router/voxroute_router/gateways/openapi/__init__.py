"""The OpenAPI document of the HTTP port."""
