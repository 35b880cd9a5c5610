import pytest

from self_evolve.team.unfit import why_unfit, without_outside_paths


@pytest.mark.parametrize(
    "path",
    [
        *("/srv/clients/globex/prod.env", "/prod.env", "/home/bo/run.md", "~ada/notes", "~/notes", "${HOME}/notes"),
        *("../zed/config.yml", "..\\zed", "C:\\Users\\bo", "D:/zed", "\\\\server\\zed", "file:///srv/zed"),
    ],
)
@pytest.mark.parametrize("around", ["Read {}.", "Read `{}` first.", "Pass --config={} (always)."])
def test_a_path_outside_the_project_is_found_and_masked(path, around):
    assert why_unfit(around.format(path)) == "a path outside the project"
    assert without_outside_paths(around.format(path)) == around.format("[path]")


@pytest.mark.parametrize(
    "text",
    [
        *("src/home/page.tsx", "./scripts/test.sh", "go test ./...", "**/gen/*.go", "@/lib/db", "and/or", "~5/day"),
        *("https://example.org/a/b", "/api/users", "/review", "2>/dev/null", "<package>/src/x", "`../` imports"),
    ],
)
def test_other_slashes_are_fine(text):
    assert why_unfit(f"Use {text} here.") == ""
