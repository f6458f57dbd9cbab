"""The command that the Refresh view offers reaches churnlab with the project's name unchanged."""

import subprocess

import pytest

from churnlab.ui.new_data.refresh_settings import _refresh_command


@pytest.mark.parametrize("name", ["Club", 'The "Gold" club', "US $HOME `id`", "Ann's", "-1 shop"])
def test_the_shell_hands_over_the_name_as_it_is(name):
    print_last_argument = 'churnlab() { printf %s "${@: -1}"; }; '
    command = ["bash", "-c", print_last_argument + _refresh_command(name)]
    assert subprocess.run(command, capture_output=True, text=True).stdout == name
