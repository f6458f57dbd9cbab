"""The `app` command, which starts the dashboard from any folder."""

import os
import socket

import click
import psutil

from churnlab import DASHBOARD
from churnlab.cli.options import cluster_option
from churnlab.models.training.cluster.connection import CLUSTER_VARIABLE

# The addresses that stand for every network interface, in IPv4 and in IPv6.
_ALL_INTERFACES = ("0.0.0.0", "::")


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The port. By default 8501, or the next free one."
)
@click.option(
    "--address",
    envvar="STREAMLIT_SERVER_ADDRESS",
    help=(
        "Listen here instead of on 127.0.0.1. "
        "There is no login: whoever can reach it sees your customers."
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
    # Importing Streamlit at the top would slow the start of every other command.
    from streamlit.web import cli

    options = []
    if port:
        options.append(f"--server.port={port}")
    if headless:
        options.append("--server.headless=true")
    if address:
        options += _address_options(address)
    if cluster:
        os.environ[CLUSTER_VARIABLE] = cluster
    script = str(DASHBOARD / "app.py")
    cli.main(["run", script, *options, *streamlit_options], prog_name="streamlit")


def _address_options(address: str) -> list[str]:
    """Streamlit's options for listening at an address that other computers may reach."""
    options = [f"--server.address={address}"]
    if address in _ALL_INTERFACES:
        # Streamlit's greeting would ask a service on the internet for this computer's address.
        options.append("--browser.serverAddress=localhost")
    if "STREAMLIT_SERVER_ALLOWED_HOSTS" not in os.environ:
        options += [f"--server.allowedHosts={name}" for name in _own_host_names(address)]
    return options


def _own_host_names(address: str) -> list[str]:
    """The names and addresses that colleagues may type to reach this computer.

    Allowing only these shuts out a web page that points a name of its own here (DNS rebinding).
    """
    full_name = socket.gethostname()
    short_name = full_name.partition(".")[0]
    names = {address, "localhost", "127.0.0.1", full_name, short_name, f"{short_name}.local"}
    for interface_addresses in psutil.net_if_addrs().values():
        for entry in interface_addresses:
            if entry.family in (socket.AF_INET, socket.AF_INET6):
                # An IPv6 address may end in its interface, as in fe80::1%eth0.
                names.add(entry.address.partition("%")[0])
    return sorted(names)
