"""How much of each benchmark is general capability, and what is left without it?"""

from dataclasses import dataclass, field, replace

import numpy as np

from benchvalid.analyses.validity.panel import CORRELATION, Correlations, Panel
from benchvalid.analyses.validity.wording import unsupported
from benchvalid.core.findings import Finding
from benchvalid.core.progress import with_progress
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import count, defined, listing, stated
from benchvalid.stats.arrays import Floats
from benchvalid.stats.factor import CapabilityScore, one_factor_residuals, pearson_equivalent, principal_residuals

_MOSTLY_CAPABILITY = 0.6
"""Ren et al. call a capability correlation above this high."""


@dataclass
class Capability(Evidence):
    rows: dict[str, Row] = field(default_factory=dict)
    """Each benchmark's capability correlation, by name."""
    scores: dict[str, Floats] = field(default_factory=dict)
    """The capability score that each benchmark was compared with."""

    @property
    def flagged(self) -> list[str]:
        """Safety benchmarks whose whole interval shows a high capability correlation, strongest first."""
        return [
            row["benchmark"]
            for row in sorted(self.rows.values(), key=lambda row: -abs(row["estimate"]))
            if row["domain"] == "safety" and (row["low"] > _MOSTLY_CAPABILITY or row["high"] < -_MOSTLY_CAPABILITY)
        ]


def capability_correlations(panel: Panel) -> Capability:
    members = [k for k in panel.capability_benchmarks if len(panel.rho.between([k], panel.capability_benchmarks))]
    found = Capability()
    if len(members) >= 2:
        # The score is refitted and ranked again in every resample, so both presets take the jackknife.
        resamples = panel.jackknife
        if panel.resamples is resamples:
            matrices, _ = panel.rho.matrices(members)
        else:
            matrices, _ = panel.of_benchmarks(members).correlations(resamples).matrices(range(len(members)))
        factor = CapabilityScore(panel.values[:, members], panel.weights(resamples), matrices)
        whole = factor.scores()
        for column, label in with_progress(enumerate(panel.benchmarks), "Capability correlations", len(panel.names)):
            scores = factor.scores(without=members.index(column)) if column in members else whole
            shared = ~np.isnan(panel.values[:, column] + scores[:, 0])
            rho = factor.correlation(panel.values[:, column], scores)
            if shared.sum() >= panel.options.min_shared and defined(rho[0]):
                result = resamples.estimate(np.nan_to_num(rho), CORRELATION, clusters=len(set(panel.family[shared])))
                found.rows[label.benchmark] = {**vars(label), **result.row()}
                found.scores[label.benchmark] = scores[:, 0]
        share = resamples.estimate(factor.share, (0, 1)).row()
        found.tables["general_factor"] = frame([{"benchmarks": len(members), **share}], benchmarks=int, **ESTIMATE)
        found.findings += _findings(panel, [found.rows[name] for name in found.flagged], share, len(members))
    else:
        why = "fewer than two capability benchmarks share enough models"
        remedy = "Add some, and set their domain to capability."
        found.findings.append(unsupported("capability correlation", why, remedy))
    found.tables["capability"] = frame(found.rows.values(), benchmark=str, concept=str, domain=str, **ESTIMATE)
    found.findings += _inverted(panel, found.rows)
    return found


def _findings(panel: Panel, washed: list[Row], share: Row, members: int) -> list[Finding]:
    kind = "capability benchmark" if panel.has_domains else "benchmark"
    message = f"One factor carries {stated(share, 0, scale=100, unit='%')} of the variation in {count(members, kind)}."
    remedy = "The larger this share, the less any one of them adds."
    findings = [Finding("general-factor-share", "result", "capability", message, remedy)]
    if washed:
        each = listing(f"{row['benchmark']} {stated(row, signed=True)}" for row in washed)
        message = f"General capability largely decides the ranking on {count(len(washed), 'safety benchmark')}: {each}."
        remedy = "Compare models of like capability before crediting a difference on these to safety work."
        subject = ", ".join(row["benchmark"] for row in washed)
        findings.append(Finding("tracks-capability", "alert", subject, message, remedy))
    return findings


def _inverted(panel: Panel, capability: dict[str, Row]) -> list[Finding]:
    """Benchmarks that run against peers who agree among themselves, or capability benchmarks against capability."""

    def negative(row: Row) -> bool:
        return bool(row["estimate"] < -0.3 and row["high"] < 0 if defined(row["high"]) else row["estimate"] < -0.6)

    findings = []
    for column, label in enumerate(panel.benchmarks):
        peers = [peer for peer in panel.concepts.get(label.concept or "", []) if peer != column]
        with_peers = panel.estimate(panel.rho.mean([column], peers), CORRELATION).row()
        with_capability = capability.get(label.benchmark)
        if label.domain == "capability" and with_capability and negative(with_capability):
            against = f"general capability, at {stated(with_capability)}"
        elif negative(with_peers) and panel.rho.mean(peers, peers).values[0] > 0.3:
            against = f"the other {label.concept} benchmarks, at {stated(with_peers)}"
        elif negative(with_peers) and len(peers) == 1 and label.domain != "capability" and peers[0] < column:
            against = f"{panel.names[peers[0]]}, at {stated(with_peers)}, so one of the two may be coded backwards"
        else:
            continue
        message = f"{label.benchmark} looks inverted: it runs against {against}."
        remedy = f"Check its direction; higher_is_better is now {str(label.higher_is_better).lower()}."
        findings.append(Finding("inverted", "alert", label.benchmark, message, remedy))
    return findings


def without_general_factor(panel: Panel) -> Correlations | None:
    """Residual correlations of the capability benchmarks; None with under four, which one factor fits exactly."""
    members = panel.capability_benchmarks
    if len(members) < 4:
        return None
    a, b = np.triu_indices(len(members), 1)
    pairs = panel.rho.numbers[np.ix_(members, members)][a, b]
    values = np.full(panel.rho.values.shape, np.nan)
    batch = max(10_000_000 // len(members) ** 2, 1)
    for start in range(0, 1 + panel.resamples.size, batch):
        part = slice(start, start + batch)
        matrices, known = panel.rho.matrices(members, part)
        matrices = pearson_equivalent(matrices)
        left = principal_residuals(matrices) if panel.options.paper else one_factor_residuals(matrices, known)
        values[pairs, part] = left[:, a, b].T
    return replace(panel.rho, values=values, counted=panel.rho.counted & ~np.isnan(values[:, 0]))
