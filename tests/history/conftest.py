import pytest

from history.stored_chain import StoredChain


@pytest.fixture
def chain(tmp_path, clean_env):
    (tmp_path / "project").mkdir()
    return StoredChain(tmp_path / "home/.reverify/rollover", tmp_path / "project")


@pytest.fixture
def rollover(reverify, chain):
    """Runs `reverify rollover ARGS` in the chain's project, and expects success unless told otherwise."""
    return lambda *args, status=0, **more: reverify("rollover", *args, status=status, cwd=chain.project, **more)
