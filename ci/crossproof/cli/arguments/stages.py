"""`test`, and the stages that lead up to it."""

from crossproof.cli.arguments import reports, shared


def add_flags(commands: shared.Commands) -> None:
    for name in ("test", "build", "package"):
        staged = commands[name]
        shared.add_model_flags(staged)
        shared.add_target_flags(staged)
        shared.add_case_flags(staged)
        shared.add_docker_flag(staged)
        if name != "build":
            shared.add_allow_empty_flag(staged)
        if name == "test":
            reports.add_profile_flag(staged)
            reports.add_report_flags(staged)
