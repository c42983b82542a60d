"""Whether a recipe could be had here, judged without contacting anything."""

from crossproof.base.ci_job import setting
from crossproof.config.recipe import Recipe
from crossproof.store import access, archives
from crossproof.store.xtensa import in_place


def obstacle(name: str, recipe: Recipe) -> str:
    """Why the recipe cannot even be tried, as a clause. Nothing if it can."""
    if in_place.find(recipe):
        return ""
    if recipe.xtensa and not recipe.sources:
        if core := in_place.core_name(recipe.xtensa):
            return f"no Xtensa tools here have the core {core}, and {name} lists no archives"
        no_store = "" if setting(access.STORE) else f"{access.STORE} is not set, and "
        return f"{no_store}the project names no core for {name}"
    if recipe.frozen_here and not archives.obstacle(recipe.frozen_here):
        return ""
    return next(filter(None, map(archives.obstacle, recipe.archives)), "")
