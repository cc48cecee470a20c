"""Numba's cache misses an edit to a callee in another file. This drops the kernels that such an edit makes stale."""

import ast
import hashlib
import json


def drop_stale(package, cache):
    """A file's kernels are stale once the code of any module that it imports, at any remove, has changed."""
    trees = {_name(path, package): (path, ast.parse(path.read_bytes())) for path in package.rglob("*.py")}
    imports = {name: trees.keys() & set(_imported(tree)) for name, (_, tree) in trees.items()}
    digests = {name: hashlib.sha256(_code(tree).encode()).hexdigest() for name, (_, tree) in trees.items()}
    record = cache / "digests.json"
    known = json.loads(record.read_bytes()) if record.exists() else {}
    stale = {name for name in trees if known.get(name) != digests[name]}
    while users := {name for name in trees.keys() - stale if imports[name] & stale}:
        stale |= users
    for path in (trees[name][0] for name in stale):
        for file in cache.glob(f"{path.parent.name}_*/{path.stem}.*"):
            file.unlink()
    cache.mkdir(exist_ok=True)
    record.write_text(json.dumps(digests))


def _name(path, package):
    return ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__")


def _imported(tree):
    for node in tree.body:
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def _code(tree):
    """Without comments and docstrings."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree)
