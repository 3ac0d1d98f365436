"""Which benchmarks and models enter the audit, and why the others do not."""

import numpy as np

from benchvalid.analyses.validity.item_screens import screen_outcomes, screen_reliability
from benchvalid.analyses.validity.panel import Panel
from benchvalid.analyses.validity.screening import Screening
from benchvalid.core.findings import Finding
from benchvalid.core.labels import BenchmarkLabel
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.scores import Grid, Scores
from benchvalid.core.tables import frame
from benchvalid.core.text import count, listing, name_key, number, resolve
from benchvalid.errors import InputError
from benchvalid.stats.arrays import Floats
from benchvalid.stats.ranks import spearman
from benchvalid.stats.redundancy import made_from

SMALLEST_GAP = 0.05


def oriented(values: Floats, labels: tuple[BenchmarkLabel, ...]) -> Floats:
    """Higher is more desirable."""
    return np.asarray(values * [1 if label.higher_is_better else -1 for label in labels])


def _with_ties_kept(scores: Scores) -> Floats:
    """Equal means of items stay tied, in whatever order they were summed. A score given as such is left as written."""
    size = 10 ** np.ceil(np.log10(np.nan_to_num(np.abs(scores.values)).max(0, initial=1e-300)))
    summed = [name in scores.items for name in scores.benchmarks]
    return np.where(summed, np.round(scores.values / size, 13) * size, scores.values)


def aligned(other: Scores, panel: Panel, option: str) -> tuple[Floats, list[int], list[Finding]]:
    """Another table's scores, oriented and laid out like the panel, with the columns it covers."""
    rows = {name_key(model.model): row for row, model in enumerate(panel.models)}
    columns = {name_key(name): column for column, name in enumerate(panel.names)}
    row_pairs = [(i, rows[name_key(name)]) for i, name in enumerate(other.models) if name_key(name) in rows]
    column_pairs = [(k, columns[name_key(n)]) for k, n in enumerate(other.benchmarks) if name_key(n) in columns]
    for what, pairs, names in (("model", row_pairs, other.models), ("benchmark", column_pairs, other.benchmarks)):
        if not pairs:
            raise InputError(
                f"{option} {listing(source.name for source in other.sources)}: no {what} in it ({listing(names)}) "
                "is in the audited scores. Spell the names alike in both."
            )
    values = np.full(panel.values.shape, np.nan)
    (their_rows, our_rows), (their_columns, our_columns) = zip(*row_pairs, strict=True), zip(*column_pairs, strict=True)
    values[np.ix_(our_rows, our_columns)] = other.values[np.ix_(their_rows, their_columns)]
    findings = [finding for finding in other.findings if finding.severity == "warning"]
    if unknown := [name for name in other.benchmarks if name_key(name) not in columns]:
        message = f"{option} has scores for {listing(unknown)}, which the audit does not hold."
        findings.append(Finding("unmatched-names", "warning", option, message, "Spell the names alike in both."))
    return oriented(values, panel.benchmarks), list(our_columns), findings


def screen(grid: Grid, options: ValidityOptions, reference: Scores | None) -> Screening:
    values = oriented(_with_ties_kept(grid.scores), grid.benchmarks)
    screening = _exclude(Panel(values, grid.benchmarks, grid.models, options))
    models = {model.model for model in screening.panel.models}
    screening.items = {name: matrix.of_models(models) for name, matrix in grid.scores.items.items()}
    screen_reliability(screening, screening.items)
    if grid.scores.replies is not None:
        screen_outcomes(screening, grid.scores.replies)
    for label, column in zip(grid.benchmarks, screening.panel.values.T, strict=True):
        _screen_spread(screening, label, column[~np.isnan(column)])
    if reference is not None:
        _screen_reference(screening, reference)
    _flag_redundant(screening)
    return screening


def _exclude(panel: Panel) -> Screening:
    benchmark_names = [{label.benchmark, label.concept or label.benchmark} for label in panel.benchmarks]
    model_names = [{label.model, label.family} for label in panel.models]
    known = sorted(set().union(*benchmark_names, *model_names))
    what = "benchmark, model, family or concept"
    unwanted = {resolve(name, known, option="--exclude", what=what) for name in panel.options.exclude}
    # A name that is a benchmark's or a model's own never takes its namesake concept or family with it.
    groups = unwanted - set(panel.names) - {label.model for label in panel.models}
    wanted = np.array([model.model not in unwanted and model.family not in groups for model in panel.models])
    if not wanted.any():
        raise InputError("--exclude leaves no model. Exclude fewer.")
    out = [label.benchmark for label in panel.benchmarks if label.benchmark in unwanted or label.concept in groups]
    scored = ~np.isnan(panel.values).all(1)
    return Screening(
        panel=panel.of_models(wanted & scored if (wanted & scored).any() else wanted),
        reasons=dict.fromkeys(out, "is named in --exclude"),
        excluded_models=[model.model for model, stays in zip(panel.models, wanted, strict=True) if not stays],
    )


def _screen_spread(screening: Screening, label: BenchmarkLabel, scores: Floats) -> None:
    name, options = label.benchmark, screening.panel.options
    gap = _gap(scores, label)
    measures = screening.measures.setdefault(name, {})
    measures |= {"models": len(scores), "gap": gap}
    if name in screening.reasons:
        return
    if len(scores) < options.min_shared:
        problem = f"has scores for only {count(len(scores), 'model')}"
        screening.fail("too-few-models", name, problem, f"Correlations need {options.min_shared}.", drop=True)
    elif np.ptp(scores) == 0:
        screening.fail("constant", name, "gives every model the same score", "It cannot rank models.", drop=True)
    elif gap < SMALLEST_GAP:
        problem = f"looks saturated: the best model leads the median by only {gap:.1%} of the scale"
        remedy = "Its ranking may be mostly noise; item rows would show that."
        if "reliability" in measures:
            remedy = f"The reliability of its ranking is {number(measures['reliability'])}."
        screening.fail("saturated", name, problem, remedy, drop=options.paper)


def _gap(scores: Floats, label: BenchmarkLabel) -> float:
    if not len(scores):
        return np.nan
    written = scores if label.higher_is_better else -scores
    if label.min is not None and label.max is not None:
        scale = label.max - label.min
    elif written.min() >= 0 and written.max() <= 1:
        scale = 1
    elif written.min() >= 0 and 10 < written.max() <= 100:
        scale = 100
    else:
        scale = float(np.ptp(written))
    return round(float(scores.max() - np.median(scores)) / scale, 12) if scale else 0.0


def _screen_reference(screening: Screening, reference: Scores) -> None:
    panel = screening.panel
    values, columns, findings = aligned(reference, panel, "--reference")
    screening.findings += findings
    rows, thin = [], []
    for column in columns:
        name, ours, theirs = panel.names[column], panel.values[:, column], values[:, column]
        shared = ~np.isnan(ours) & ~np.isnan(theirs)
        if shared.sum() < 3:
            thin.append(name)
            continue
        rho, rmse = spearman(ours, theirs), np.sqrt(np.mean((ours - theirs)[shared] ** 2))
        rows.append({"benchmark": name, "models": shared.sum(), "spearman": rho, "rmse": rmse})
        if rho < panel.options.min_reference - 1e-9 and name not in screening.reasons:
            problem = f"orders {shared.sum()} models unlike the reference (Spearman {number(rho)}, RMSE {rmse:.3g})"
            remedy = "Read some replies: the score may track the answer format."
            screening.fail("reference-disagrees", name, problem, remedy, drop=panel.options.paper)
    if thin:
        message = f"The reference shares under 3 models on {listing(thin)}, which went unchecked."
        screening.findings.append(Finding("not-run", "info", "reference", message, "Add reference scores."))
    screening.tables["reference"] = frame(rows, benchmark=str, models=int, spearman=float, rmse=float)


def _flag_redundant(screening: Screening) -> None:
    panel, copies = screening.kept(), set()
    for column, name in enumerate(panel.names):
        parts = made_from(panel.values, column)
        if not parts or frozenset([column, *parts]) in copies:
            continue
        copies.add(frozenset([column, *parts]))
        code, verb = ("duplicate-column", "duplicates") if len(parts) == 1 else ("average-column", "is an average of")
        problem = f"{verb} {listing(panel.names[part] for part in parts)}, which inflates their agreement"
        screening.fail(code, name, problem, "Count each measurement once.", drop=False)
