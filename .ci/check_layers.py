"""Checks that the core knows no files, flags or terminal, and that no imports form a circle.

Usage: python .ci/check_layers.py [SOURCE_FOLDER]

An import counts as one of the file that defines the item, whatever re-exports it. Tests are exempt.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CORE = {
    "geometry",
    "flow",
    "movie",
    "likelihood",
    "model",
    "policies",
    "episodes",
    "delimited",
    "pomdp",
    "explore",
    "monitor",
}
OUTER_MODULES = [
    "api",
    "arrays",
    "cli",
    "dumps",
    "formats",
    "inspect",
    "pipeline",
    "report",
    "search",
    "stages",
    "store",
]
OUTER_CRATES = ["clap", "clap_complete", "hdf5", "hdf5_sys", "indicatif"]
FORBIDDEN = [
    *(("crate", name) for name in OUTER_MODULES),
    *((name,) for name in OUTER_CRATES),
    *(("std", name) for name in ["env", "fs", "path", "process"]),
    *(("std", "io", name) for name in ["IsTerminal", "stderr", "stdin", "stdout"]),
]

Name = tuple[str, ...]
NOT_CODE = re.compile(r"""//[^\n]*|r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
USE = re.compile(r"(\bpub(?:\([^)]*\))?\s+)?\buse\s+([^;]+);")


@dataclass
class Module:
    file: Path
    children: set[str]
    imports: list[Name]
    # What each name that a `use` brings in stands for.
    aliases: dict[str, Name]
    prints: bool


def without_tests(code: str) -> str:
    while (start := code.find("#[cfg(test)]")) >= 0:
        depth, end = 0, len(code)
        for mark in re.compile(r"[{}\[\];]").finditer(code, start):
            depth += (mark[0] in "{[") - (mark[0] in "}]")
            if depth <= 0 and mark[0] in "};":
                end = mark.end() - (depth < 0)
                break
        code = code[:start] + code[end:]
    return code


def leaves(tree: str) -> Iterator[tuple[str, Name]]:
    """Each path in a `use`, with the name that it is given."""
    prefixes: list[Name] = [()]
    for text, mark in re.findall(r"([^{},]*)([{},]|$)", tree):
        path, _, alias = text.strip().partition(" as ")
        name = prefixes[-1] + tuple(re.findall(r"\w+", path))
        if mark == "{":
            prefixes.append(name)
        elif path:
            name = name[:-1] if name[-1] == "self" else name
            yield alias or name[-1], name
        if mark == "}":
            prefixes.pop()


def read_modules(file: Path, name: Name = ("crate",)) -> dict[Name, Module]:
    code = without_tests(NOT_CODE.sub("", file.read_text(encoding="utf-8")))
    module = Module(file, set(re.findall(r"\bmod (\w+);", code)), [], {}, "println!" in code)
    for public, tree in USE.findall(code):
        module.aliases.update(leaves(tree))
        if not public:
            module.imports += [path for _, path in leaves(tree)]
    for path in re.findall(r"(?<![\w:])\w+(?:::\w+)+", USE.sub("", code)):
        module.imports.append(tuple(path.split("::")))
    modules = {name: module}
    folder = file.parent if file.name in ("lib.rs", "mod.rs") else file.with_suffix("")
    for child in module.children:
        flat = folder / f"{child}.rs"
        modules |= read_modules(
            flat if flat.exists() else folder / child / "mod.rs", (*name, child)
        )
    return modules


def resolve(modules: dict[Name, Module], place: Name, path: Name) -> Name:
    """The module that defines what `path` names, or the path itself if it is another crate's."""
    for index, part in enumerate(path):
        module = modules[place]
        if part == "crate":
            place = ("crate",)
        elif part == "super":
            place = place[:-1]
        elif part in module.children:
            place = (*place, part)
        elif module.aliases.get(part, (part,))[0] != part:
            return resolve(modules, place, module.aliases[part] + path[index + 1 :])
        elif part != "self":
            return place if index else path
    return place


def circles(graph: dict[str, set[str]]) -> Iterator[str]:
    graph = {node: others - {node} for node, others in graph.items()}
    while True:
        try:
            return graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield f"a circle of imports: {' -> '.join(circle)}"
            graph[circle[0]].remove(circle[1])


def faults(source: Path) -> Iterator[str]:
    modules = read_modules(source / "lib.rs")
    files: dict[str, set[str]] = {}
    folders: dict[str, set[str]] = {}
    for name, module in sorted(modules.items()):
        in_core = len(name) > 1 and name[1] in CORE
        if in_core and module.prints:
            yield f"{module.file} is in the core, but prints"
        for target in sorted({resolve(modules, name, path) for path in module.imports}):
            if in_core and any(target[: len(start)] == start for start in FORBIDDEN):
                yield f"{module.file} is in the core, but imports {'::'.join(target)}"
            if target in modules:
                files.setdefault(str(module.file), set()).add(str(modules[target].file))
                folders.setdefault("::".join(name[:2]), set()).add("::".join(target[:2]))
    yield from circles(folders)
    yield from circles(files)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "src"))) or 0)
