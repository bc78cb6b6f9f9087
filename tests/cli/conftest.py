import pytest

from w2v.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder, and give its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return main(arguments), *capsys.readouterr()

    return run
