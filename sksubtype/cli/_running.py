"""What every command does around its analysis."""

import re
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from .. import recipes
from ..datasets import load_breast_er
from ..io import load_cohort
from ..report import Report
from ..report._page import check_folder, count

#: A file that only discover, validate or benchmark writes.
_HALLMARKS = ("genes.csv", "tests.csv", "folds.csv")
_BUILT_IN = (
    "This is the built-in cohort GSE7390, with ER status as the subtype. Its 76 genes were chosen "
    "as prognostic in an earlier study."
)


@contextmanager
def running(out: Path, overwrite: bool, own_file: str) -> Iterator[list[str]]:
    """Check `out` before any work; collect warnings as notes; end a user's error in one line."""
    notes: list[str] = []
    seen = set()

    def note(message: Any, *_: Any) -> None:
        # Folds repeat a warning with other counts, and it need only be said once.
        if (gist := re.sub(r"\d+", "", str(message))) not in seen:
            seen.add(gist)
            notes.append(str(message))
            typer.echo(f"Note: {message}", err=True)

    try:
        if any((out / name).exists() for name in _HALLMARKS if name != own_file):
            raise FileExistsError(f"{out} holds another command's results. Choose another folder.")
        check_folder(out, ["report.html", own_file], overwrite)
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = note  # type: ignore[assignment]
            yield notes
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {_in_options(str(error))}", err=True)
        raise typer.Exit(1) from None


def _in_options(message: str) -> str:
    """`message` with the library's parameters spelled as this command's options."""
    for name in ("event_value", "genes_in", "probe_map", "min_coverage"):
        message = message.replace(name, "--" + name.replace("_", "-"))
    return message.replace("decimal=", "--decimal=")


def read_cohorts(paths: list[Path] | None, given: dict[str, Any]) -> dict[str, Any]:
    """Cohorts by name, from pairs of files or one that holds both. `given` has the options."""
    covariates = [name.strip() for part in given["covariates"] or () for name in part.split(",")]
    if not paths:
        warnings.warn(_BUILT_IN, stacklevel=1)
        X, y = load_breast_er(covariates=True)
        table = X.filter(regex="^(subtype|clinical__)").rename(
            columns=lambda name: name.removeprefix("clinical__")
        )
        pairs = {
            "breast_er": (
                X.filter(regex="_at$").rename(str),
                table.assign(time=y["time"], event=y["event"]).rename(str),
            )
        }
    elif len(paths) > 1 and len(paths) % 2:
        raise ValueError("Give an expression file and then a clinical file for each cohort.")
    else:
        clinical = paths[1::2] if len(paths) > 1 else [None]
        pairs = dict(zip(_names(paths[::2]), zip(paths[::2], clinical, strict=True), strict=True))
    cohorts = {}
    for name, pair in pairs.items():
        cohorts[name] = cohort = load_cohort(
            *pair,
            given["time"] or None,
            given["event"],
            event_value=given["event_value"] or None,
            subtype=None if given["subtype"].lower() == "none" else given["subtype"],
            covariates=covariates,
            min_subtype_size=2,
            genes_in=given["genes_in"],
            decimal=given["decimal"],
        )
        parts = (
            count(len(cohort.y), "patient"),
            count(cohort.y["event"].sum(), "event"),
            count(cohort.normals.shape[1], "gene"),
        )
        subtypes = (
            count(cohort.X["subtype"].nunique(), "subtype")
            if "subtype" in cohort.X
            else "no subtypes"
        )
        left_out = f"; {count(len(cohort.exclusions), 'exclusion')}" * bool(len(cohort.exclusions))
        typer.echo(f"{name}: {', '.join(parts)}, {subtypes}{left_out}")
    return cohorts


def _names(paths: list[Path]) -> list[str]:
    """Each file's own name, or its folder's where that says more; numbered if they clash."""
    stems = [path.resolve().name.split(".")[0] for path in paths]
    names = [
        path.resolve().parent.name if stem.lower() == "expression" else stem
        for path, stem in zip(paths, stems, strict=True)
    ]
    return [f"{name} {i}" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]


def build(method: str, max_genes: int) -> Any:
    return (
        recipes.recommended(max_genes or None)
        if method == "recommended"
        else getattr(recipes, method)()
    )


def command_line() -> str:
    return shlex.join(["sksubtype", *sys.argv[1:]])


def finish(report: Report, out: Path, overwrite: bool) -> None:
    names = report.write(out, overwrite)
    for question, answer in report.verdict.items():
        typer.echo(f"\n{question}\n  {answer}")
    typer.echo(f"\nWrote {', '.join(names)} to {out}")
