"""Voxroute's own protocol, for clients that cannot speak gRPC."""
