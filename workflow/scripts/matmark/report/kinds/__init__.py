"""The kinds of figure. Each turns a selection of rows into a chart; a panel without marks is dropped later."""

from matmark.report.kinds.against import apis, gpu_cpu, ratios
from matmark.report.kinds.faults import error_maps, outcomes
from matmark.report.kinds.many_cases import layouts, roofline, scaling, shapes
from matmark.report.kinds.one_case import copy_share, error, ladder, sweep

KINDS = {
    kind.__name__: kind
    for kind in (
        *(ratios, ladder, copy_share, scaling, shapes, layouts, sweep),
        *(apis, error, roofline, gpu_cpu, outcomes, error_maps),
    )
}
