"""The command that opens the breeder."""

from pathlib import Path
from typing import Annotated

import typer

Kind = Annotated[
    str | None, typer.Argument(metavar="[pictures|robots]", help="Default: what --out or --from holds, or pictures.")
]
Port = Annotated[int | None, typer.Option(metavar="N", min=0, max=65_535, help="Default: 8642, or a free one.")]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A new folder, or one to go on in. Default: runs/breed-KIND.")
]
Source = Annotated[
    str | None, typer.Option("--from", metavar="POLICY", help="A policy, a run or a Picbreeder genome to start from.")
]
Seed = Annotated[int | None, typer.Option(metavar="N", min=0, help="For a new folder. Default: a random one.")]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the address.")]


def breed(
    kind: Kind = None, port: Port = None, out: Out = None, source: Source = None, seed: Seed = None,
    no_browser: NoBrowser = False,
) -> None:  # fmt: skip
    """Breed pictures or soft robots by eye, in a browser."""
    from phenogym.breeder.serving import serve

    serve(kind, port, out, source, seed, not no_browser)
