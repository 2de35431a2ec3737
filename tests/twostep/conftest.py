import pytest

from latticemt import TwoStep, train
from support import czech


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Trains on `support.czech`, and gives the folder."""

    def make(change=str, source=str, hierarchical=False, tune=False, **design):
        folder = tmp_path_factory.mktemp("czech")
        files = czech.write(folder, change, source)
        files |= {"tune": files["parallel"][0]} if tune else {}
        train(folder / "domain", "en", "cs", **files, hierarchical=hierarchical, two_step=TwoStep(**design))
        return folder / "domain"

    return make


@pytest.fixture(scope="session")
def two_steps(trained):
    return trained()
