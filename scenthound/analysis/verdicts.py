"""What the figures of a complete breadth-first crawl say about the paper's three conjectures."""

from itertools import takewhile

from scenthound.analysis.curves import CRITICAL_LIKELIHOOD
from scenthound.analysis.fits import SIGNIFICANCE
from scenthound.analysis.results import Analysis, Verdict
from scenthound.analysis.wording import p_value

#: Without labels, a depth is worth crawling while its similarity is this many times the noise level.
ABOVE_NOISE = 2.0


def verdicts(analysis: Analysis) -> list[Verdict]:
    weak = _weak_link_cluster(analysis)
    found = [_link_content(analysis), weak, _general_link_cluster(analysis, weak)]
    if analysis.relevance and analysis.relevance.estimate:
        for verdict in found[1:]:
            verdict.reason += "; an estimate, made without labels"
    return found


def _link_content(analysis: Analysis) -> Verdict:
    claim = "Similarity falls as link distance grows"
    correlation = analysis.correlation
    if correlation is None:
        return Verdict(1, claim, "undecided", "the points give no correlation")
    reason = f"r = {correlation.r:.2f}, {p_value(correlation.p)}"
    if len({point.source for point in analysis.points}) < 2:
        # Its sets of pages lie inside each other, so they are no independent samples.
        return Verdict(1, claim, "undecided", f"r = {correlation.r:.2f}, but from one source alone")
    if correlation.p >= SIGNIFICANCE:
        return Verdict(1, claim, "undecided", f"{reason}, which chance can explain")
    return Verdict(1, claim, "supported" if correlation.r < 0 else "not supported", reason)


def _likelihood_at(analysis: Analysis, depth: int) -> float | None:
    return next((level.likelihood for level in analysis.levels if level.depth == depth), None)


def _weak_link_cluster(analysis: Analysis) -> Verdict:
    claim = "A page one link away is relevant more often than chance"
    likelihood = _likelihood_at(analysis, 1)
    if analysis.relevance is None or likelihood is None:
        return Verdict(2, claim, "undecided", "there is no lambda")
    reason = f"lambda at one link is {likelihood:,.2f}"
    if likelihood <= 1:
        return Verdict(2, claim, "not supported", reason)
    p = analysis.relevance.p_above_chance
    if p >= SIGNIFICANCE:
        return Verdict(2, claim, "undecided", f"{reason}, {p_value(p)}, which chance can explain")
    return Verdict(2, claim, "supported", f"{reason}, {p_value(p)}")


def _general_link_cluster(analysis: Analysis, weak: Verdict) -> Verdict:
    claim = "Relevance stays far above chance beyond one link"
    first, second = _likelihood_at(analysis, 1), _likelihood_at(analysis, 2)
    if analysis.relevance is None or first is None:
        return Verdict(3, claim, "undecided", "there is no lambda")
    if first < CRITICAL_LIKELIHOOD:
        return Verdict(3, claim, "not supported", f"lambda is below {CRITICAL_LIKELIHOOD:g} even at one link")
    if weak.finding != "supported":
        return Verdict(3, claim, "undecided", "chance can explain lambda at one link")
    if second is None:
        return Verdict(3, claim, "undecided", "there is no lambda beyond one link")
    critical = analysis.relevance.critical_distance
    if critical is not None:
        curve = "the weighted fit" if analysis.relevance.weighted_fit else "the fit"
        reason = f"{curve} for lambda falls to {CRITICAL_LIKELIHOOD:g} at {critical:.1f} links"
        if critical > analysis.levels[-1].depth:
            reason += ", beyond the depths measured"
        return Verdict(3, claim, "supported" if critical > 1 else "not supported", reason)
    reason = f"lambda within two links is {second:,.2f}, and there is no fitted critical distance"
    return Verdict(3, claim, "supported" if second >= CRITICAL_LIKELIHOOD else "undecided", reason)


def suggest_depth(analysis: Analysis) -> tuple[int | None, str]:
    """The greatest measured depth up to which the topic survives, and why. It is never extrapolated."""
    by_likelihood = analysis.relevance and not (analysis.relevance.estimate and analysis.noise)
    if by_likelihood:
        measure = f"relevant at least {CRITICAL_LIKELIHOOD:g} times as often as chance"
        holds = [(level.likelihood or 0) >= CRITICAL_LIKELIHOOD for level in analysis.levels]
    elif analysis.noise is not None:
        measure = f"at least {ABOVE_NOISE:g} times as similar to their source as unrelated pages"
        holds = [level.sigma > ABOVE_NOISE * analysis.noise for level in analysis.levels]
    else:
        return None, "No depth is suggested: that takes lambda or a noise level."
    lasting = len(list(takewhile(bool, holds)))
    if not lasting:
        return 1, f"Not even the nearest pages are {measure}."
    depth = analysis.levels[lasting - 1].depth
    reason = f"Pages up to depth {depth} are {measure}"
    if lasting < len(holds):
        return depth, f"{reason}; at depth {analysis.levels[lasting].depth} that ends."
    return depth, f"{reason}, and nothing deeper was measured."
