"""Run a command line in this process, and check how it ended."""

import json
import shlex

from click.testing import CliRunner

from churnlab.cli.main import main


def invoke(line):
    """Run what would be typed after `churnlab`, and return Click's result."""
    return CliRunner().invoke(main, shlex.split(line))


def text_output(line):
    """What a command that succeeds prints on standard output."""
    result = invoke(line)
    assert result.exit_code == 0, (line, result.stderr)
    return result.stdout


def json_output(line):
    """The object that a command prints with --json."""
    return json.loads(text_output(f"{line} --json"))


def refusal(line):
    """The message of a command that is refused as the user's mistake, and so prints no result."""
    result = invoke(line)
    assert result.exit_code == 2, (line, result.output)
    assert result.stdout == "", line
    return result.stderr
