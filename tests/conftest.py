"""Fixtures that several test files share."""

import pytest


@pytest.fixture
def graftwood(tmp_path, monkeypatch, capfdbinary):
    """Runs a command in a folder that holds trees.csv."""
    from command_line import TABLE, Outcome

    from graftwood._cli.commands import run

    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("trees.csv")

    def graftwood(arguments):
        status = run(arguments.split())
        output, messages = capfdbinary.readouterr()
        return Outcome(status, output, messages.decode())

    return graftwood
