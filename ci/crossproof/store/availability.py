"""Whether a recipe could be had here, judged without contacting anything."""

from crossproof.config.recipe import Recipe
from crossproof.store import archives
from crossproof.store.xtensa import in_place


def obstacle(name: str, recipe: Recipe) -> str:
    """Why the recipe cannot even be tried, as a clause. Nothing if it can."""
    if in_place.find(recipe):
        return ""
    if recipe.xtensa and not recipe.sources:
        if core := in_place.core_name(recipe.xtensa):
            return f"no Xtensa tools here have the core {core}, and {name} lists no archives"
        return f"Cadence's tools are not set up (the project names no core for {name})"
    if recipe.frozen_here and not archives.obstacle(recipe.frozen_here):
        return ""
    return next(filter(None, map(archives.obstacle, recipe.archives)), "")
