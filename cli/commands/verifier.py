import shlex
from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import DEFAULT_REPOSITORY, BuildReport, ImageStatusReport, quoted, usage_error
from ..command import command, new_app
from ..invocation import Invocation
from ..render.conformance import IMAGE_STATES
from ..terminal import Toned, say, say_fields, say_store

app = new_app()


def _render_build(report: BuildReport) -> None:
    if report.image_ref:
        say(report.image_ref)
    else:
        for each in report.commands:
            say(shlex.join(each))
    if report.contract_file:
        done = "Pinned" if report.image_ref else "# Then the image would be pinned"
        say(f"{done} in stage {report.stage_key} of {report.contract_file}")


def _render_status(report: ImageStatusReport) -> None:
    say_fields(
        {
            "image": report.image_ref,
            "state": report.state,
            "reason": report.state_reason,
            "runs as": report.runtime_digest,
            "registered": report.registered_at,
        }
    )
    for each in report.implementations:
        say(f"{each.conformance:7}  {each.verifier_implementation_id}  {each.contract_id}  {each.stage_key}")
    if meaning := IMAGE_STATES.get(report.state):
        say(Toned(meaning.format(report.image_ref), "faint"))
    say_store(report.store)


def _limits(text: str | None) -> dict[str, float]:
    try:
        pairs = [each.split("=") for each in text.split(",")] if text else []
        numbers = {name.strip(): float(value) for name, value in pairs}
        return {name: int(value) if value == int(value) else value for name, value in numbers.items()}
    except (ValueError, OverflowError):
        raise usage_error(f"{quoted(text)} sets no limits. Write memory_mb=512,vcpu=1,timeout_seconds=60.") from None


@command(app, _render_build)
def build(
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="CHECKER_DIR", help="The folder with the Dockerfile.")],
    repository: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"By default $DOCKER_REPOSITORY, or {DEFAULT_REPOSITORY}.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option("--tag", metavar="TAG", help="By default, the folder's name and the time.")
    ] = None,
    builder: Annotated[str | None, typer.Option(metavar="ACCOUNT/NAME", help="A Docker Build Cloud builder.")] = None,
    contract: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, the one beside the folder.")
    ] = None,
    stage: Annotated[str | None, typer.Option(metavar="KEY", help="The sandbox stage, if there are several.")] = None,
    limits: Annotated[str | None, typer.Option(metavar="NAME=N,...", help="memory_mb, vcpu, timeout_seconds.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the commands, and run none of them.")] = False,
) -> BuildReport:
    """Build and push an image, and pin it in the Contract."""
    return cli.registry(folder).verifier_build(
        folder,
        repository=repository,
        tag=tag,
        builder=builder,
        contract=contract,
        stage=stage,
        limits=_limits(limits),
        dry_run=dry_run,
    )


@command(app, _render_status)
def status(
    cli: Invocation, image: Annotated[str, typer.Argument(metavar="IMAGE", help="A reference, a digest or a runtime.")]
) -> ImageStatusReport:
    """Give an image's state, and its Implementations' conformance."""
    return cli.registry().verifier_status(image)
