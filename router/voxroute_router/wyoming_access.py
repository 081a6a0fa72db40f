"""Whether a router may serve Home Assistant's protocol, which has no keys."""

from voxroute import VoxrouteError
from voxroute_core.base.errors import StartupError
from voxroute_core.security.keyring import Keyring
from voxroute_core.settings.server import AccessSettings


def check_wyoming_access(access: AccessSettings, key_name: str) -> None:
    if access.authenticates and not (access.requires_keys and key_name):
        guard = "a client certificate" if access.client_ca else "an API key"
        remedy = "set" if access.requires_keys else "give the router api_keys and set"
        raise StartupError(
            f"router.wyoming_port would let anyone in without {guard}, since Wyoming has none; "
            f"if that is meant, {remedy} router.wyoming_key to the name of the key it counts as"
        )
    if key_name and not access.requires_keys:
        raise StartupError("router.wyoming_key is set, but this router has no API keys")
    try:
        if key_name:
            Keyring(access).named(key_name)
    except VoxrouteError:  # The value is not shown, since it may be the key itself.
        raise StartupError("router.wyoming_key must be the name of one of the API keys") from None
