"""The fetch stage: puts recipes in the store."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from crossproof.base.errors import EnvironmentFailure
from crossproof.config.catalog import Catalog
from crossproof.formats.results import Failure
from crossproof.store.installation import Installation
from crossproof.workspace.workspace import Workspace

Fetched = dict[str, Installation | Failure]


def fetch_recipes(workspace: Workspace, catalog: Catalog, names: Iterable[str]) -> Fetched:
    """One recipe's failure does not stop the others."""
    recipes = {name: catalog.recipes[name] for name in names}

    def fetch(name: str) -> Installation | Failure:
        try:
            return workspace.store.ensure(name, recipes[name], catalog.owner_of(name))
        except EnvironmentFailure as error:
            return Failure.from_error(error)

    return workspace.each("", fetch, recipes)


@contextmanager
def fetching_ahead(workspace: Workspace, catalog: Catalog, names: Iterable[str]) -> Iterator[None]:
    """Fetch during the block. The stage that needs a recipe asks again, and reports any failure."""
    recipes = {name: catalog.recipes[name] for name in names}

    def fetch() -> None:
        for name, recipe in recipes.items():
            with suppress(EnvironmentFailure):
                workspace.store.ensure(name, recipe, catalog.owner_of(name))

    with workspace.beside(fetch):
        yield


def installed(fetched: Fetched, names: Iterable[str]) -> list[Installation] | Failure:
    """The named installations, or the first failure among them."""
    installations = []
    for name in names:
        outcome = fetched[name]
        if isinstance(outcome, Failure):
            return outcome
        installations.append(outcome)
    return installations
