"""An edition `e` with one run, whose case `a` is read and corrected through the actions."""

from labbench.actions import amendments, editions, runs
from labbench.base.progress import Progress


def rule(name, field="", *, before=None, after=None):
    return amendments.RuleChange(field, name, before, after)


class Keys:
    def __init__(self, bench, run, cases, reply, **terms):
        bench.run("edition", "freeze", "e", "--family", bench.family("f", cases, **terms), status=0)
        run(lambda _: reply)
        self.lab = bench.lab()

    @property
    def edition(self):
        return editions.find_edition(self.lab, "e")

    @property
    def case(self):
        return runs.get_case(self.lab, "official-1", "a")[0]

    @property
    def rules(self):
        return [(one.field, one.name, one.value, one.holds) for one in self.case.rules]

    def amend(self, **corrections):
        """Apply it, and give what it changed in the key."""
        wanted = amendments.Corrections(**corrections)
        pending = amendments.preview_amendment(self.lab, self.edition, wanted, "A slip.", Progress())
        return [(one.field, one.before, one.after) for one in amendments.apply_amendment(self.lab, pending).changes]

    def change(self, *rules):
        return self.amend(rules={"a": rules})
