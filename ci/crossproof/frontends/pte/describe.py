"""A `prepare` command for any runner of .pte files: it reads the signature and no more."""

from pathlib import Path

from crossproof.formats.jobs import Prepared, PrepareJob
from crossproof.frontends.pte.method import read_method
from crossproof.frontends.pte.signature import signature_of
from crossproof.frontends.serve import serve


def describe(job: PrepareJob, folder: Path) -> Prepared:
    return Prepared(signature=signature_of(read_method(Path(job.path))))


if __name__ == "__main__":
    serve(PrepareJob, describe)
