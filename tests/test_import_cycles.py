"""No files of the product import each other in a cycle, even inside a function or under TYPE_CHECKING."""

from graphlib import TopologicalSorter

import grimp


def test_no_files_form_an_import_cycle():
    graph = grimp.build_graph("self_evolve", cache_dir=None, exclude_type_checking_imports=False)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}

    assert "self_evolve.cli.run" in imports["self_evolve.cli.main"], "A late import must count."
    TopologicalSorter(imports).prepare()  # Raises CycleError, which names the files.
