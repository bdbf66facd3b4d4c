"""bashkit refuses an input of this size, so the measure is how our own time grows."""

import jq_groups
from row import OURS, Row

LINEAR = "ten times 2.7 MB"


def measure(subject: str) -> float:
    if subject == OURS:
        return jq_groups.measure(OURS, 10 * jq_groups.RECORDS_IN_2_7_MB)
    return 10 * jq_groups.measure(OURS, jq_groups.RECORDS_IN_2_7_MB)


ROW = Row("jq `group_by` on 27 MB", "seconds", measure, against=LINEAR, target=1.5, others=(LINEAR,))
