"""The `app` command, which starts the dashboard from any folder.

Streamlit is imported on use, as importing it at the top would slow the start of `--help`.
"""

import os
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import click

from churnlab import DASHBOARD
from churnlab.cli.options import cluster_option
from churnlab.models.training.cluster.connection import CLUSTER_VARIABLE

_SCRIPT = str(DASHBOARD / "app.py")
# The same script behind a guard that requires sign-in, named as an ASGI server expects it.
_SHARED_APP = "churnlab.ui.sharing.server:app"


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port. By default 8501, or the next free one."
)
@click.option(
    "--address",
    envvar="STREAMLIT_SERVER_ADDRESS",
    help=(
        "Listen here instead of on 127.0.0.1. "
        "An address that other computers can reach needs a sign-in: see docs/sharing.md."
    ),
)
@click.option("--headless", is_flag=True, help="Do not open a browser.")
@cluster_option
@click.argument("streamlit_options", nargs=-1, type=click.UNPROCESSED)
def app(
    port: int | None,
    address: str | None,
    headless: bool,
    cluster: str | None,
    streamlit_options: tuple[str, ...],
) -> None:
    """Start the dashboard. Further options go to `streamlit run`."""
    from streamlit import config
    from streamlit.web import cli

    options = []
    if port:
        options.append(f"--server.port={port}")
    if headless:
        options.append("--server.headless=true")
    if address:
        options.append(f"--server.address={address}")
    if cluster:
        os.environ[CLUSTER_VARIABLE] = cluster
    options += streamlit_options

    flags = _load_streamlit_settings(options)
    needs_sign_in = _needs_sign_in()
    # The settings are loaded again with more flags, which Streamlit would take for an edit.
    config._config_options = None
    if needs_sign_in:
        _run_shared(flags)
        return
    if address and "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        hosts = (address, "localhost", "127.0.0.1")
        options = [*(f"--server.allowedHosts={host}" for host in hosts), *options]
    cli.main(["run", _SCRIPT, *options], prog_name="streamlit")


def _load_streamlit_settings(options: list[str]) -> dict[str, Any]:
    """Load the settings as `streamlit run` would, and return those that were given as flags."""
    from streamlit import config
    from streamlit.web import bootstrap, cli

    flags = cli.main_run.make_context("streamlit run", [_SCRIPT, *options]).params
    del flags["target"]
    del flags["args"]
    # This makes Streamlit read the config file beside the script.
    config._main_script_path = _SCRIPT
    bootstrap.load_config_options(flags)
    return flags


def _needs_sign_in() -> bool:
    """Whether the server will listen beyond loopback, or there is a list of who may enter.

    This only chooses the server. One without sign-in checks each visit again, in `ui.sharing`.
    """
    import streamlit as st

    address = st.get_option("server.address") or ""
    try:
        is_loopback = ip_address(address).is_loopback
    except ValueError:
        is_loopback = address.lower() == "localhost"
    if not is_loopback:
        return True
    try:
        return "sharing" in st.secrets.to_dict()
    except (OSError, UnicodeError) as error:
        # A file that cannot be read may hold a list. The shared server reports the file.
        return getattr(error, "error_id", None) != "no-secrets-found"


def _run_shared(flags: dict[str, Any]) -> None:
    """Serve the dashboard behind its sign-in, or raise an error that says what is missing."""
    from streamlit.web import bootstrap

    shared_flags = {
        **flags,
        # The guard admits only the address in `redirect_uri`, which is stricter than a host list.
        "server_allowedHosts": ("*",),
        # Streamlit's greeting would name addresses at which nobody can sign in, and ask a service
        # on the internet for one of them.
        "logger_hideWelcomeMessage": True,
    }
    bootstrap.load_config_options(shared_flags)
    # The server passes Ctrl+C on once it has stopped, which is no failure.
    with suppress(KeyboardInterrupt):
        bootstrap.run_asgi_app(_SCRIPT, _SHARED_APP, [], shared_flags)
