"""Fails if a file of `src` imports from a higher layer, or if files import each other in a circle.

An import counts for the file that defines the name, whatever re-exports it on the way.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. The operations share a layer, and may build on each other.
LAYERS = [
    ["error", "names", "option", "alphabet"],
    ["engine"],
    ["count", "find", "runs", "align", "paint", "sudoku"],
    ["io"],
    ["formats"],
    ["files"],
    ["cli"],
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
# Formats use the operations' types, such as an alignment, but bytes have nothing to do with them.
APART = {"io": LAYERS[2]}

Module = tuple[str, ...]
USE = re.compile(r"\b(pub(?:\([^)]*\))? )?use ([^;]+);")


def code(file: Path) -> str:
    """Without its comments, its strings and its tests."""
    text = re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", file.read_text())[0]
    return re.sub(r"""'\\?"'|//.*|"(?:\\[\s\S]|[^"\\])*"|\(in [\w:]+\)""", "", text)


def paths(tree: str) -> Iterator[tuple[str, list[str]]]:
    """Each name that a `use` brings in, and its path."""
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        items = (group[1] + item.strip() for item in group[2].split(",") if item.strip())
        tree = tree.replace(group[0], ",".join(items))
    for item in tree.split(","):
        path, _, alias = item.removesuffix("::self").partition(" as ")
        yield alias or path.split("::")[-1], path.split("::")


FILES = {
    tuple(part for part in file.with_suffix("").parts[1:] if part not in ("mod", "lib")): file
    for file in Path("src").rglob("*.rs")
    if not re.search(r"tests|testing|main", str(file))
}
CODE = {module: code(file) for module, file in FILES.items()}
NAMES = {
    module: dict(path for _, tree in USE.findall(text) for path in paths(tree))
    for module, text in CODE.items()
}


def home(module: Module, path: list[str]) -> Module | None:
    """The module that defines what a path leads to, or `None` for another crate's."""
    for step, name in enumerate(path):
        if name in ("crate", "super", "self"):
            module = {"crate": (), "super": module[:-1], "self": module}[name]
        elif (*module, name) in FILES:
            module = (*module, name)
        elif NAMES[module].get(name, [name])[0] != name:
            return home(module, NAMES[module][name] + path[step + 1 :])
        else:
            return module if step > 0 else None
    return module


def imports(module: Module) -> set[Module]:
    """Neither a re-export nor the name of a module is a use of anything."""
    body = USE.sub("", CODE[module])
    used = [path.split("::") for path in re.findall(r"(?<![\w:.])\w+(?:::\w+)*", body)]
    used = [path for path in used if (*module, *path) not in FILES]
    # A trait is used without being named.
    private = (tree for is_public, tree in USE.findall(CODE[module]) if not is_public)
    used += [path for tree in private for name, path in paths(tree) if not name.islower()]
    used = [path for path in used if len(path) > 1 or not path[0].islower()] + [
        [name] for name in NAMES[module] if re.search(rf"(?<![\w:.]){name}!?\(", body)
    ]
    return {found for path in used if (found := home(module, path)) and found != module}


def brought_in(module: Module) -> set[Module]:
    """Whatever its `use` lines name, re-exports too."""
    return {found for path in NAMES[module].values() if (found := home(module, path))}


graph = {module: imports(module) for module in FILES if module}
faults = [
    f"{FILES[module]} may not import {FILES[other]}"
    for module, others in graph.items()
    for other in others | brought_in(module)
    if HEIGHT[other[0]] > HEIGHT[module[0]] or other[0] in APART.get(module[0], [])
]
try:
    graphlib.TopologicalSorter(graph).prepare()
except graphlib.CycleError as error:
    faults.append("a circle: " + " <- ".join(str(FILES[module]) for module in error.args[1]))
sys.exit("\n".join(sorted(faults)) or None)
