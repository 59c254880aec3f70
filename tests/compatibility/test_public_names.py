"""What a release made public stays. Each list beside this file has one line for each name.

Add a line for a new name, and never remove one: a failure prints the lines.
tests/capi/exported_symbols.txt does the same for C, and docs/ops.md for ops.
"""

import ast
import importlib
import inspect
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

import tailrace as tf
from project import BUILD, ROOT, tailrace

JAR = BUILD / "java/tailrace.jar"
# Which of these a class is given depends on Python's version.
GENERATED = ("__annotate__", "__annotate_func__", "__getnewargs__", "__replace__", "__repr__")


def is_ours(value):
    return (getattr(value, "__module__", None) or "").partition(".")[0] == "tailrace"


def parameters(value):
    """Without annotations, and with only those defaults that print the same everywhere."""

    class Other:
        def __repr__(self):
            return "..."

    def plain(p):
        is_simple = p.default is p.empty or isinstance(p.default, int | float | str | None)
        return p.replace(annotation=p.empty, default=p.default if is_simple else Other())

    value = inspect.unwrap(value) if inspect.isroutine(value) else value
    if not inspect.isfunction(value):
        return ""
    return str(inspect.Signature([plain(p) for p in inspect.signature(value).parameters.values()]))


def members(cls):
    """With the operators, and other special methods, that it defines."""
    for base in reversed([base for base in cls.__mro__ if is_ours(base)]):
        for name, value in vars(base).items():
            is_special = name.endswith("__") and inspect.isroutine(value) and name not in GENERATED
            if is_special or not name.startswith("_"):
                yield name, value


def exported(module):
    """Leaves out what the module imports only for its own use."""
    if hasattr(module, "__all__"):
        return module.__all__
    borrowed = {
        alias.asname or alias.name
        for statement in ast.walk(ast.parse(Path(module.__file__).read_text()))
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for alias in statement.names
        if alias.asname != alias.name
    }
    names = {*vars(module), *getattr(module, "_LAZY", ())} - borrowed
    return sorted(name for name in names if not name.startswith("_"))


def python_names():
    package = ROOT / "python/tailrace"
    files = [path.relative_to(package.parent).with_suffix("") for path in package.rglob("*.py")]
    dotted = (".".join(path.parts).removesuffix(".__init__") for path in files)
    classes = set()
    for module_name in sorted(name for name in dotted if "._" not in name):
        yield module_name
        module = importlib.import_module(module_name)
        for name in () if module is tf.raw_ops else exported(module):
            value = getattr(module, name)
            if inspect.ismodule(value) or type(value).__module__ in ("typing", "types"):
                continue
            yield f"{module_name}.{name}{parameters(value)}"
            if inspect.isclass(value) and value not in classes:
                classes.add(value)
                for member, item in dict(members(value)).items():
                    yield f"{module_name}.{name}.{member}{parameters(item)}"


def java_names():
    if not JAR.exists():
        pytest.skip("the jar is not built")
    with zipfile.ZipFile(JAR) as jar:
        classes = [n[:-6] for n in jar.namelist() if n.endswith(".class") and "/internal/" not in n]
    command = ["javap", "-J-XX:TieredStopAtLevel=1", "-protected", "-cp", JAR, *classes]
    owner = None
    for line in subprocess.check_output(command, text=True, timeout=120).splitlines():
        # Packages and locking are noise, except in the owner's name.
        short = re.sub(r"\b(?:[a-z]+\.)+(?=[A-Z])|(public|synchronized|native) | ?[{;]$", "", line)
        if line.endswith("{"):
            name = re.search(r"(?:class|interface) ([\w.$]+)", line)[1]
            owner = name if line.startswith(("public", "protected")) else None
        if owner and line != "}" and not line.startswith("Compiled"):
            yield f"{owner}: {short.strip()}"


def command_line(*command):
    text = tailrace(*command, "--help").stdout
    words = " ".join(["tailrace", *command])
    yield words
    for flags in re.findall(r"^  (-[-\w,]+|[A-Z_]+)\b", text, re.MULTILINE):
        yield from (f"{words} {flag}" for flag in flags.split(",") if flag not in ("-h", "--help"))
    for name in re.findall(r"^  (\w+)", text.partition("Subcommands:")[2], re.MULTILINE):
        yield from command_line(*command, name)


LISTS = {names.__name__: names for names in (python_names, java_names, command_line)}


@pytest.mark.parametrize("name", LISTS)
def test_exactly_the_pinned_names_are_public(name):
    path = Path(__file__).with_name(f"{name}.txt")
    pinned, present = set(path.read_text().splitlines()), set(LISTS[name]())
    gone, new = "\n".join(sorted(pinned - present)), "\n".join(sorted(present - pinned))
    assert not gone, f"users' code needs these:\n{gone}\nThese are new:\n{new}"
    assert not new, f"if these are to stay for ever, add them to {path}:\n{new}"
