"""Settings under which Piper says a text the same way every time."""


def make_piper_repeatable(patch):
    """Its noise cannot be seeded, and integers round by the CPU and the windows' sizes."""
    patch.setenv("VOXROUTE_PIPER_NOISE_SCALE", "0")
    patch.setenv("VOXROUTE_PIPER_NOISE_W_SCALE", "0")
    patch.setenv("VOXROUTE_PIPER_REWRITE_FRONT", "false")
    patch.setenv("VOXROUTE_PIPER_VOCODER_PRECISION", "fp32")
