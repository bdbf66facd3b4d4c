from functools import partial

from jq_groups import RECORDS_IN_2_7_MB, measure
from row import Row

ROW = Row(
    "jq `group_by` on 27 MB",
    "seconds",
    partial(measure, count=10 * RECORDS_IN_2_7_MB),
    against="bashkit",
    target=0.6,
    others=("bashkit",),
)
