"""The fetch stage: puts recipes in the store."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.catalog import Catalog
from crossproof.config.recipe import Recipe
from crossproof.formats.results import Failure
from crossproof.store.installation import Installation
from crossproof.workspace.workspace import Workspace

Fetched = dict[str, Installation | Failure]


def fetch_recipes(workspace: Workspace, catalog: Catalog, names: Iterable[str]) -> Fetched:
    """One recipe's failure does not stop the others."""
    fetches = _fetches(workspace, catalog, names)
    return workspace.each("", lambda name: fetches[name](), fetches)


def fetching_ahead(
    workspace: Workspace, catalog: Catalog, names: Iterable[str]
) -> AbstractContextManager[None]:
    """Fetch during the block. The stage that needs a recipe asks again, and reports any failure."""
    fetches = _fetches(workspace, catalog, names)
    return workspace.beside(lambda: [fetch() for fetch in fetches.values()])


def _fetches(
    workspace: Workspace, catalog: Catalog, names: Iterable[str]
) -> dict[str, Callable[[], Installation | Failure]]:
    """Every recipe is read here, so that a bad one stops the run before any is fetched."""

    def fetch(name: str, recipe: Recipe) -> Installation | Failure:
        try:
            return workspace.store.ensure(name, recipe, catalog.owner_of(name))
        except EnvironmentFailure as error:
            return Failure.from_error(error)

    return {name: partial(fetch, name, catalog.recipes[name]) for name in names}


def installed(fetched: Fetched, names: Iterable[str]) -> list[Installation] | Failure:
    """The named installations, or the first failure among them."""
    installations = []
    for name in names:
        outcome = fetched[name]
        if isinstance(outcome, Failure):
            return outcome
        installations.append(outcome)
    return installations
