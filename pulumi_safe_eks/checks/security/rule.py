"""Makes a security check from a function that finds faults."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ...topology import Cluster, Ref
from ..check import Check, Enforcement, Problem, Scope, unknown

Finder = Callable[[Scope, Cluster], Iterable[Problem]]


def security_check(
    name: str, summary: str, reason: str, fix: str, enforcement: Enforcement = "mandatory"
) -> Callable[[Finder], Check]:
    def make(find: Finder) -> Check:
        def with_fix(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
            for problem in find(scope, cluster):
                yield problem if problem.level == "unverified" else replace(problem, fix=problem.fix or fix)

        return Check(name, summary, reason, (), fix, with_fix, kind="security", enforcement=enforcement)

    return make


def require(holds: bool | None, resource: Ref, fault: str, subject: str) -> Iterator[Problem]:
    """Reports the fault if it is proven, and the subject if it is not known."""
    if holds is None:
        yield unknown(resource, subject)
    elif not holds:
        yield Problem(resource, fault)
