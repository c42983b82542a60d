"""The command that shares the cache between CI jobs."""

import re
from argparse import ArgumentTypeError

from crossproof.cli.arguments import shared


def add_flags(commands: shared.Commands) -> None:
    cache = commands["cache"]
    cache.add_argument(
        "action", choices=["pull", "push"], help="pull before a job's work, and push after it"
    )
    cache.add_argument(
        "--name",
        type=_name,
        default="default",
        help="jobs with one name share their entries; default: %(default)s",
    )
    cache.add_argument(
        "--part",
        type=_name,
        default="1",
        help="sets this job apart from others of that name, whose pack it would replace; "
        "default: %(default)s",
    )
    cache.add_argument(
        "--strict", action="store_true", help="fail where it would only warn, or do nothing"
    )
    origin = cache.add_argument_group("outside GitHub Actions and GitLab")
    origin.add_argument("--repository", metavar="OWNER/NAME", help="what the job is testing")
    origin.add_argument("--branch", metavar="NAME", help="its branch, or a pull request's base")
    origin.add_argument("--pull-request", type=_number, metavar="NUMBER", help="its pull request")


def _number(text: str) -> str:
    """It may be empty, which is how CI passes a variable that a branch's run lacks."""
    if re.fullmatch(r"[0-9]*", text):
        return text
    raise ArgumentTypeError(f"'{text}' is not the number of a pull request")


def _name(text: str) -> str:
    if re.fullmatch(r"\w[\w.-]{0,199}", text, re.ASCII):
        return text
    raise ArgumentTypeError(f"'{text}' is not a name of letters, digits, _, . and -")
