"""MkDocs' hooks. The site has the README as its first page, the reference, and the source files that pages link to."""

import json
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

from manual.reference import definitions, pages

ROOT = Path(__file__).parent.parent
FIELDS_TABLE = re.compile(r"<table>(?=\s*<thead>\s*<tr>\s*<th>(?:Name|Setting|Option|Argument|Flag|Key)</th>)")
SOURCE_LINK = re.compile(r"\]\(((?:\.\./)*)\.\./((?:phenogym|examples)/[^)#]+)\)")


def on_files(files: Files, config: Any) -> Files:
    texts = {name: _from_the_root(source) for name, source in (("index.md", "README.md"), ("CHANGELOG.md",) * 2)}
    texts |= {f"reference/{name}": text for name, text in pages().items()}
    texts["site.css"] = (ROOT / "manual/site.css").read_text(encoding="utf-8")
    for file in files.documentation_pages():
        texts |= {f"source/{path}.md": _listing(path) for _, path in SOURCE_LINK.findall(file.content_string)}
    for name, text in texts.items():
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return SOURCE_LINK.sub(r"](\1source/\2.md)", markdown)


def on_page_content(html: str, **_: Any) -> str:
    return FIELDS_TABLE.sub('<table class="fields">', html)


def on_post_build(config: Any) -> None:
    """The search finds a name's definition first, since that has an entry of its own, and no source file."""
    path = Path(config.site_dir, "search", "search_index.json")
    index = json.loads(path.read_bytes())
    index["docs"] = [entry for entry in index["docs"] if not entry["location"].startswith("source/")]
    index["docs"] += [{"title": name, "location": place, "text": text} for name, place, text in definitions()]
    path.write_text(json.dumps(index), encoding="utf-8")


def _from_the_root(name: str) -> str:
    return re.sub(r'(?<=[("])docs/', "", (ROOT / name).read_text(encoding="utf-8"))


def _listing(name: str) -> str:
    """A file, or all the files of a folder."""
    path = ROOT / name
    files = [path] if path.is_file() else sorted(file for file in path.iterdir() if file.is_file())
    blocks = (f"## {file.name}\n\n````\n{file.read_text(encoding='utf-8')}````" for file in files)
    return "\n\n".join([f"# {name}", *blocks])
