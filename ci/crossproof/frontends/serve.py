"""The main loop that every front end shares."""

import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from crossproof.base.errors import CrossproofError, UsageError
from crossproof.base.files import replacing
from crossproof.base.schema import Schema
from crossproof.formats.jobs import ANSWER_FILE, JOB_FILE, Refusal

Job = TypeVar("Job", bound=Schema)


class Unsupported(CrossproofError):
    """The model is sound, but this front end cannot take it."""


def serve(job_type: type[Job], answer: Callable[[Job, Path], Schema], *, skip: int = 0) -> None:
    """Answer the job in each folder on the command line, after `skip` other arguments."""
    for folder in map(Path, sys.argv[1 + skip :]):
        job = job_type.model_validate_json((folder / JOB_FILE).read_bytes())
        try:
            reply = answer(job, folder)
        except UsageError as error:
            reply = Refusal(refused="bad-input", message=str(error))
        except Unsupported as error:
            reply = Refusal(refused="unsupported", message=str(error))
        except Exception:
            # With no answer the job is run again alone, and this becomes its log.
            traceback.print_exc()
            continue
        with replacing(folder / ANSWER_FILE) as file:
            file.write(reply.model_dump_json().encode())
