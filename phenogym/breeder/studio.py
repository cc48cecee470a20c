"""A sitting at the breeder: what each of the page's buttons does."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from phenogym.breeder import offspring
from phenogym.breeder.kinds import Kind, has_colour_switch
from phenogym.breeder.offspring import Controls
from phenogym.breeder.pictures import Pictures
from phenogym.breeder.robots import Robots
from phenogym.breeder.store import Generation, Origin, State, Store, split
from phenogym.errors import InputError, unknown
from phenogym.policies.evolved import EvolvedPolicy
from phenogym.policies.loading import load_policy
from phenogym.storage.files import PARTIAL_SUFFIX, check_vacant, locking

KINDS: dict[str, type[Kind]] = {"pictures": Pictures, "robots": Robots}
LOCK = ".lock"


class Studio:
    """Threads may share it. Those who change it hold `lock`."""

    def __init__(self, store: Store, kind: Kind, state: State) -> None:
        self.store, self.kind, self.state, self.lock = store, kind, state, threading.RLock()

    @property
    def shown(self) -> Generation:
        return self.store.generation(self.state.shown)

    def next_seed(self) -> int:
        return int(np.random.SeedSequence([self.state.seed, self.store.count]).generate_state(1)[0])

    def start_again(self) -> None:
        was_grey = self.state.shown and self.colour is False
        self.show(offspring.first_generation(self.kind, self.next_seed(), False if was_grey else None))

    def start_from(self, policy: EvolvedPolicy) -> None:
        """It is the first of a generation whose others are its children."""
        self._show_with_children(policy, None, Controls())

    def open_file(self, path: Path) -> None:
        """As `start_from`, for a policy's file or a Picbreeder genome."""
        found, policy = _adopted(str(path))
        if found != self.kind.name:
            raise InputError(f"{path} makes {found}, and this page breeds {self.kind.name}. Use phenogym breed --from.")
        self.start_from(policy)

    def breed(self, chosen: Sequence[str], controls: Controls, colour: bool | None = None) -> None:
        """With `colour`, the parents are first taken to be in colour, or grey."""
        parents, seed = [*map(self.store.member, chosen)], self.next_seed()
        if colour is not None:
            parents = [offspring.recoloured([parent], colour, seed)[0] for parent in parents]
        brood = offspring.children(self.kind, parents, controls, seed)
        families = [dict.fromkeys([chosen[child.first], chosen[child.second]]) for child in brood]
        self.show([child.policy for child in brood], chosen, [*map(list, families)])

    def redo(self, controls: Controls) -> None:
        """Other children of the same parents."""
        if chosen := self.shown.origin.chosen:
            self.breed(chosen, controls, self.colour)
        else:
            self.start_again()

    def keep_edit(self, member: str, weights: dict[int, float], controls: Controls) -> None:
        """The edited one stays as it was seen, so children that gain colour need a generation of their own."""
        gains_colour = offspring.gains_colour(policy := self.edited(member, weights), controls.aim)
        self._show_with_children(policy, member, Controls() if gains_colour else controls)
        if gains_colour:
            self.breed([f"{self.state.shown}-0"], controls)

    def set_colour(self, colour: bool) -> None:
        """This is a way to see a generation, so Forward still leads where it did."""
        origin = self.shown.origin
        if colour == self.colour:
            return
        later = range(self.state.shown + 1, self.store.count + 1)
        neighbours = [
            origin.previous,
            *(step for step in later if self.store.origin(step).previous == self.state.shown),
        ]
        if twin := next((step for step in neighbours if step and self._differs_only_in_colour(step)), None):
            self._update(shown=twin)  # so that its stars and names come back
            return
        members = offspring.recoloured(self.shown.members, colour, self.next_seed())
        origin = origin.model_copy(update={"previous": self.state.shown})
        self._update(shown=self.store.add(Generation(origin, members)))

    def _differs_only_in_colour(self, number: int) -> bool:
        pairs = zip(self.shown.members, self.store.generation(number).members, strict=False)
        return all(one.links == other.links and one.agent.settings != other.agent.settings for one, other in pairs)

    def undo(self) -> None:
        if previous := self.shown.origin.previous:
            self._update(shown=previous, undone=(*self.state.undone, self.state.shown))

    def forward(self) -> None:
        if undone := self.state.undone:
            self._update(shown=undone[-1], undone=undone[:-1])

    def reopen(self, number: int) -> None:
        self.store.member(f"{number}-0")
        self._update(shown=number, undone=())

    def set_favourite(self, member: str, name: str | None) -> None:
        """With None for a name, it has the one that it last had."""
        self.store.member(member)
        favourites, removed = self.state.favourites, dict(self.state.removed)
        last = removed.pop(member, favourites.get(member, ""))
        self._update(favourites=favourites | {member: last if name is None else name}, removed=removed)

    def remove_favourite(self, member: str) -> None:
        if member in (favourites := dict(self.state.favourites)):
            removed = self.state.removed | {member: favourites.pop(member)}
            self._update(favourites=favourites, removed=removed)

    @property
    def colour(self) -> bool | None:
        """None where there is no such choice."""
        first = self.shown.members[0]
        return first.agent.settings.colour if has_colour_switch(first) else None

    def edited(self, member: str, weights: dict[int, float]) -> EvolvedPolicy:
        """`weights` are by the place of their links."""
        policy = self.store.member(member)
        if not weights:
            return policy
        genes = policy.genes
        if max(weights) >= len(genes):
            raise InputError(f"Member {member} has only {len(genes)} links. Load the page again.")
        genes[list(weights)] = list(weights.values())
        return policy.with_genes(genes)

    def ancestors(self) -> list[dict[str, Any]]:
        """Every member that has been bred from, the oldest first, with its own parents."""
        origins = map(self.store.origin, range(1, self.store.count + 1))
        found, waiting = {}, [member for origin in origins for member in origin.chosen]
        while waiting:
            if (member := waiting.pop()) not in found:
                number, place = split(member)
                found[member] = self.store.origin(number).parents_of(place)
                waiting += found[member]
        return [{"id": member, "parents": found[member]} for member in sorted(found, key=split)]

    def history(self) -> list[dict[str, int]]:
        """Every step that has been shown, the latest first."""
        origins = ((number, self.store.origin(number)) for number in range(self.store.count, 0, -1))
        return [{"step": number, "generation": own.generation, "size": len(own.parents)} for number, own in origins]

    def show(
        self, members: Sequence[EvolvedPolicy], chosen: Sequence[str] = (), parents: Sequence[Sequence[str]] = (),
        *, generations: int = 1, previous: int | None = None,
    ) -> None:  # fmt: skip
        """`parents` has those of each member, the first one first."""
        before = max((self.store.origin(split(member)[0]).generation for member in chosen), default=0)
        origin = Origin(
            previous=self.state.shown if previous is None else previous, generation=before + generations,
            chosen=tuple(chosen), parents=tuple(own[0] for own in parents) or (None,) * len(members),
            mates={place: tuple(own[1:]) for place, own in enumerate(parents) if own[1:]},
        )  # fmt: skip
        self._add(Generation(origin, members))

    def _show_with_children(self, policy: EvolvedPolicy, parent: str | None, controls: Controls) -> None:
        brood, own = offspring.children(self.kind, [policy], controls, self.next_seed()), f"{self.store.count + 1}-0"
        generation = self.store.origin(split(parent)[0]).generation + 1 if parent else 1
        parents = (parent, *[own] * (len(brood) - 1))
        origin = Origin(previous=self.state.shown, generation=generation, chosen=(own,), parents=parents)
        first = EvolvedPolicy.of(brood[0].policy.blueprint, policy.genome)
        self._add(Generation(origin, [first, *(child.policy for child in brood[:-1])]))

    def _add(self, generation: Generation) -> None:
        self._update(shown=self.store.add(generation), undone=())

    def _update(self, **changes: Any) -> None:
        self.store.write_state(state := self.state.model_copy(update=changes))
        self.state = state


@contextmanager
def opened(folder: Path | None, kind_name: str | None, source: str | None, seed: int | None) -> Iterator[Studio]:
    """The studio in a new folder, or in one that it has used before. Nobody else may open it meanwhile."""
    if kind_name not in (None, *KINDS):
        raise unknown("kind of thing to breed", kind_name, KINDS)
    found, policy = _adopted(source) if source else (None, None)
    if kind_name and found and kind_name != found:
        raise InputError(f"{source} makes {found}, not {kind_name}. Leave out the word {kind_name}.")
    folder = (folder or Path("runs", f"breed-{kind_name or found or 'pictures'}")).expanduser()
    if not Store(folder).read_state():
        check_vacant(folder, {LOCK, "breeder.json" + PARTIAL_SUFFIX})
    folder.mkdir(parents=True, exist_ok=True)
    with locking(folder / LOCK, f"Another breeder has {folder} open. Use its page, or give another --out."):
        store, wanted = Store(folder), kind_name or found
        fresh = {"kind": wanted or "pictures", "seed": secrets.randbits(32) if seed is None else seed}
        state = store.read_state() or State.parse(fresh | {"identity": secrets.token_hex(6)})
        if wanted not in (None, state.kind):
            raise InputError(f"{folder} holds {state.kind}, not {wanted}. Give another --out.")
        store.write_state(state)
        studio = Studio(store, KINDS[state.kind](), state)
        if policy and not _has_begun_from(studio, policy):
            studio.start_from(policy)
        elif not state.shown:
            studio.start_again()
        studio.kind.warm_up(studio.shown.members[0])
        offspring.children(studio.kind, studio.shown.members[:1], Controls(), 0)
        yield studio


def _adopted(source: str) -> tuple[str, EvolvedPolicy]:
    policy = load_policy(source)
    if policy.agent.scaling:
        raise InputError(f"{source} scales its inputs, which the breeder cannot show. Give one evolved without that.")
    for name, kind in KINDS.items():
        if adopted := kind().adopted(policy):
            return name, adopted
    raise InputError(
        f"{source} is a {policy.name} policy for {policy.env_id}. The breeder takes a CPPN for "
        f"{' or '.join(kind.env for kind in KINDS.values())}, or a Picbreeder genome."
    )


def _has_begun_from(studio: Studio, policy: EvolvedPolicy) -> bool:
    """So that the same command goes on where it stopped."""
    store = studio.store
    imports = (
        store.member(f"{number}-0")
        for number in range(1, store.count + 1)
        if store.origin(number).chosen == (f"{number}-0",) and not store.origin(number).parents[0]
    )
    return bool(studio.state.shown) and any(one.links == policy.links for one in imports)
