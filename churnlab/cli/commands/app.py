"""`churnlab app`: start the dashboard from any folder."""

import os
import socket

import click
import psutil

from churnlab import DASHBOARD
from churnlab.cli.options import cluster_option
from churnlab.models.training.cluster.connection import CLUSTER_VARIABLE

_ANY = ("0.0.0.0", "::")


def _own_names(address: str) -> list[str]:
    """What colleagues may type. A web page that points a name of its own at this computer stays shut out."""
    cards = [one for card in psutil.net_if_addrs().values() for one in card]
    numbers = [
        one.address.partition("%")[0]
        for one in cards
        if one.family in (socket.AF_INET, socket.AF_INET6)
    ]
    name = socket.gethostname().partition(".")[0]
    return sorted(
        {address, "localhost", "127.0.0.1", socket.gethostname(), name, f"{name}.local", *numbers}
    )


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port. By default 8501, or the next free one."
)
@click.option(
    "--address",
    envvar="STREAMLIT_SERVER_ADDRESS",
    help="Listen here instead of on 127.0.0.1. There is no login: whoever can reach it sees your customers.",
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
    from streamlit.web import cli

    options = [f"--server.port={port}"] * bool(port) + ["--server.headless=true"] * headless
    if address:
        options.append(f"--server.address={address}")
        # Streamlit's own greeting would ask a service on the internet for this computer's public address.
        options += ["--browser.serverAddress=localhost"] * (address in _ANY)
        if "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
            options += [f"--server.allowedHosts={name}" for name in _own_names(address)]
    if cluster:
        os.environ[CLUSTER_VARIABLE] = cluster
    cli.main(
        ["run", str(DASHBOARD / "app.py"), *options, *streamlit_options], prog_name="streamlit"
    )
