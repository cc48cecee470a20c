"""Fitting a search to what an agent's settings ask for."""

from phenogym.errors import InputError
from phenogym.search.base import BaseSearch, PlainSearch, Search
from phenogym.search.novelty import NoveltySearch
from phenogym.search.settings import SearchSettings


def with_novelty(settings: SearchSettings, search: BaseSearch) -> BaseSearch:
    if settings.novelty is not True:
        return search
    return NoveltySearch(search, settings.novelty_neighbours, settings.novelty_threshold)


def completed(settings: SearchSettings, search: Search) -> BaseSearch:
    """Whatever an agent's `search` method returned, with all that a population may ask of it."""
    if isinstance(search, BaseSearch):
        return search
    if settings.is_on("aging"):
        raise InputError("This agent has a search of its own, which aging evolution would replace. Set aging=false.")
    if settings.map_elites is True:
        raise InputError("This agent has a search of its own, which MAP-Elites would replace. Set map_elites=false.")
    return with_novelty(settings, PlainSearch(search))
