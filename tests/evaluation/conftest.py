import pytest

from support import T5, memory
from support.graphs import moses
from support.servers import config, serving

SCRIPT = "<script>document.title = 'run'</script>"


def graph(number, reference, scale=1.0):
    """Some rivals of a word only the lattice knows to be wrong, and others only the model."""
    rivals = {
        "Branch": ("Zweig", -0.9),
        "Hook": ("Haken", -0.9),
        "nicht": ("nichts", 0.1),
        "Sie": ("Sein", 0.1),
    }
    slots = [
        [word, *((text, score * scale) for text, score in [rivals.get(word, ("und", -1.1))])]
        for word in reference.split()
    ]
    return moses(*slots, number=number)


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """A folder with `en`, `de`, a second reference `de2`, and lattices."""
    folder = tmp_path_factory.mktemp("set")
    pairs = [pair for pair in memory.HELD_OUT if pair[0].startswith(("Cannot", "You"))][:18]
    sources, references = map(list, zip(*pairs, strict=True))
    for name, scale in (("graphs", 1), ("times20", 20), ("times0.05", 0.05)):
        (folder / name).write_bytes(b"".join(graph(*each, scale) for each in enumerate(references)))
    sources[0] += " " + SCRIPT
    others = [each.replace("gerade", "jetzt").replace("binnen", "innerhalb von") for each in references]
    for name, lines in (("en", sources), ("de", references), ("de2", others)):
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder


@pytest.fixture(scope="session")
def address(domain):
    with serving(config(f"t5={T5}", domains={"git": str(domain)})) as server:
        yield server.address
