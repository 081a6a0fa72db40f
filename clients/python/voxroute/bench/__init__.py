"""What `voxroute bench` measures and reports. Not part of the SDK."""
