"""Who may use the dashboard, which follows from the address that it listens on."""

import os
from dataclasses import dataclass, field
from importlib.util import find_spec

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from tugtest.errors import InputError

PASSWORD_VARIABLE = "TUGTEST_PASSWORD"
# Any other address, or none, counts as open to other machines.
PRIVATE_HOSTS = ("127.0.0.1", "::1", "localhost")

_SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Access:
    """A room has a password or else Streamlit's sign-in. Without a room, only this machine is served."""

    room: bool = False
    password: str = field(default="", repr=False)


def decide_access(address: str | None, room: bool = False) -> Access:
    """Raises `InputError` for a room that would be open to everyone."""
    # Read first, since Streamlit copies its top-level secrets into the environment.
    sign_in = sign_in_is_configured()
    password = os.environ.get(PASSWORD_VARIABLE, "")
    if password:
        if len(password) < _SHORTEST_PASSWORD:
            raise InputError(f"The room's password needs at least {_SHORTEST_PASSWORD} characters.")
        return Access(True, password)
    if address in PRIVATE_HOSTS and not room:
        return Access()
    if not sign_in:
        raise InputError(
            f"Serving a room at {address or 'every address'} needs a password in {PASSWORD_VARIABLE}, or an "
            "[auth] section in Streamlit's secrets.toml."
        )
    if find_spec("authlib") is None:
        raise InputError("Streamlit's sign-in needs one more library: pip install 'streamlit[auth]'")
    return Access(True)


def sign_in_is_configured() -> bool:
    try:
        return bool(st.secrets.get("auth"))
    except StreamlitSecretNotFoundError:
        return False
