from functools import partial

from jq_groups import RECORDS_IN_2_7_MB, measure
from row import Row

ROW = Row(
    "jq `group_by` on 2.7 MB",
    "seconds",
    partial(measure, count=RECORDS_IN_2_7_MB),
    against="bashkit",
    target=0.6,
    others=("bashkit",),
)
