"""The schema of the `ci` section, from which the GitHub Actions workflow is generated."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, model_validator

from crossproof.base.schema import Many, Name, Schema
from crossproof.config.metrics import growth_limit

_PINNED_ACTION = re.compile(r"[\w.-]+/[\w./-]+@[0-9a-f]{40}|\./[\w./-]*")
_WORKFLOWS_OWN = frozenset(
    {"CI_CONFIG", "CI_OUT", "CI_SAVES_CACHES", "CI_TARGET", "CI_TOOLCHAIN", "CROSSPROOF_HOME"}
)
_RUN_WITH_SECRETS = ("pull_request_target", "workflow_run", "issue_comment")


def _no_expression(text: str) -> str:
    if "${{" in text:
        raise ValueError(
            "GitHub would expand the ${{ }} in this as code. Pass the value through `env`"
        )
    return text


def _pinned(action: str) -> str:
    if not _PINNED_ACTION.fullmatch(action):
        raise ValueError(
            f"'{action}' is not pinned. Write OWNER/REPOSITORY@ and a commit's 40 digits"
        )
    return action


def _from_bare(key: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Text = Annotated[str, Field(min_length=1), AfterValidator(_no_expression)]
_Labels = Annotated[Many[Text], Field(min_length=1)]
_Variables = dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], str]


class CiStep(Schema):
    """A step of the user's own, with GitHub's keys."""

    name: Text | None = None
    """Its title."""
    condition: str | None = Field(default=None, alias="if")
    """When it runs."""
    uses: Annotated[str, AfterValidator(_pinned)] | None = None
    """An action, pinned to a commit."""
    inputs: dict[str, str] = Field(default_factory=dict, alias="with")
    """That action's inputs."""
    env: _Variables = Field(default_factory=dict)
    """Its variables."""
    working_directory: Text | None = Field(default=None, alias="working-directory")
    """Where `run` starts."""
    run: Text | None = None
    """A script, in place of `uses`."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.run is None) == (self.uses is None):
            raise ValueError("give either `run` or `uses`")
        if self.inputs if self.run else self.working_directory:
            raise ValueError("`with` goes with `uses`, and `working-directory` with `run`")
        return self


_Steps = Many[Annotated[CiStep, _from_bare("run")]]
_Filter = Literal[
    "types", "branches", "branches-ignore", "tags", "tags-ignore", "paths", "paths-ignore"
]
_Filters = dict[_Filter, _Labels] | None


class Schedule(Schema):
    cron: Annotated[str, Field(pattern=r"^[\w*/,-]+( +[\w*/,-]+){4}$")]
    """Five fields, in UTC."""


class Triggers(Schema):
    """The events that start the workflow, as in GitHub's `on`. One with no value counts too."""

    push: _Filters = None
    """Its filters, if any."""
    pull_request: _Filters = None
    """Its filters, if any."""
    merge_group: _Filters = None
    """Its filters, if any."""
    release: _Filters = None
    """Its filters, if any."""
    schedule: Annotated[Many[Annotated[Schedule, _from_bare("cron")]], Field(min_length=1)] = ()
    """Times to run at."""
    workflow_dispatch: _Filters = None
    """A start by hand."""

    @model_validator(mode="before")
    @classmethod
    def _from_names(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str) else value
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            value = dict.fromkeys(names)
        if not value:
            raise ValueError("name at least one event")
        for event in _RUN_WITH_SECRETS:
            if isinstance(value, dict) and event in value:
                raise ValueError(
                    f"{event} would let a fork start a job that has this repository's identity "
                    "and caches. Use pull_request"
                )
        return value


def _growth_limit(value: object) -> str:
    text = "off" if value is False else "".join(str(value).split())
    for each in text.split(","):
        growth_limit(each)
    return text


class Ci(Schema):
    """The settings of the generated [GitHub Actions workflow](github-actions.md)."""

    install: Text | None = None
    """Where jobs get crossproof: an https or ssh git URL, a wheel's URL, or a path. The workflow
    needs it.
    """
    constraints: Text | None = None
    """A pip constraints file for that install."""
    name: Name = "crossproof"
    """Of the file, check, artifacts and caches. Each project in a repository needs its own."""
    triggers: Triggers | None = None
    """As GitHub's `on`. By default pushes to `main` and `master`, pull requests, merge queues and a
    start by hand.
    """
    reusable: bool = False
    """Whether other workflows call this one."""
    runs_on: _Labels = ("ubuntu-24.04",)
    """Runner labels, for Debian or Ubuntu."""
    private_runs_on: _Labels | None = None
    """Those of the jobs that reach the private store."""
    container: Text | None = None
    """An image for every job. It needs bash, and git for submodules or a git URL."""
    python: Text | None = None
    """A version for `setup-python`, or `system`. By default 3.12, or `system` in a container."""
    submodules: Literal["true", "false", "recursive"] = "false"
    """As for `actions/checkout`."""
    lfs: bool = False
    """As for `actions/checkout`."""
    env: _Variables = Field(default_factory=dict)
    """Variables for every job. They may use expressions."""
    setup: _Steps = ()
    """Steps that start every job, before the checkout."""
    prepare: _Steps = ()
    """Steps before each build, in crossproof's virtual environment, with `CI_TARGET` and
    `CI_TOOLCHAIN` set. They may make models.
    """
    environment: Text | None = None
    """The deployment environment of the jobs that reach the private store."""
    shards: Annotated[int, Field(ge=1, le=256)] = 1
    """Test jobs for each target."""
    shared_cache: bool = False
    """Whether caches go [in the private store](shared-cache.md), in place of GitHub's."""
    max_growth: Many[Annotated[str, BeforeValidator(_growth_limit)]] = ()
    """As `--max-growth`, for a pull request. With none, growth is only shown."""
    build_only: Many[str] = ()
    """Targets that are built, but not run. A build error still fails the gate."""
    left_out: dict[str, Annotated[str, Field(min_length=1)]] = Field(default_factory=dict)
    """Targets that CI does not test, each with the reason."""
    timeout_minutes: PositiveInt = 60
    """For each job."""
    retention_days: Annotated[int, Field(ge=1, le=400)] = 14
    """For each artifact."""
    actions: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]] = Field(
        default_factory=dict
    )
    """Other commits for the workflow's actions, as in `{actions/checkout: COMMIT}`."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.reusable and self.triggers:
            raise ValueError("a reusable workflow has no `triggers`: its caller has them")
        if taken := sorted(self.env.keys() & _WORKFLOWS_OWN):
            raise ValueError(f"the workflow sets {taken[0]} itself, so `env` may not")
        return self

    @property
    def limits_growth(self) -> bool:
        limits = (growth_limit(part) for each in self.max_growth for part in each.split(","))
        return any(limit is not None for limit in dict(limits).values())
