"""The five papers. Each module has one paper's published figures, and the design of its experiment.

`pso_composite` is the simplest to start with. A new paper is listed in PAPERS, and has its results
in assets/research.
"""

from churnlab.research.papers import (
    aoafs_hdlcp,
    csvw_deep_inferrer,
    cvlv,
    dbn_hbl_boa_drnn,
    pso_composite,
)

PAPERS = {
    paper.name: paper
    for paper in (
        pso_composite.PAPER,
        aoafs_hdlcp.PAPER,
        dbn_hbl_boa_drnn.PAPER,
        csvw_deep_inferrer.PAPER,
        cvlv.PAPER,
    )
}
