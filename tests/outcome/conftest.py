import pytest

SKILL = "learned-installing-packages"


@pytest.fixture
def applied(cli, days):
    """A new project skill, applied after three corrections."""
    days.corrected()
    [recommendation] = cli.learn()
    return cli.apply(recommendation)
