import pytest

SKILL = "learned-installing-packages"


@pytest.fixture
def applied(cli, days):
    """A new project skill, applied after three corrections."""
    days.corrected()
    [recommendation] = cli.learn_as_skills()
    return cli.apply(recommendation)
