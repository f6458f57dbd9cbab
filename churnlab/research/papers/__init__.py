"""The papers. Each module has one's published figures, and the design of its experiment."""

from churnlab.research.papers import (
    aoafs_hdlcp,
    csvw_deep_inferrer,
    cvlv,
    dbn_hbl_boa_drnn,
    pso_composite,
)

PAPERS = {
    module.PAPER.name: module.PAPER
    for module in (pso_composite, aoafs_hdlcp, dbn_hbl_boa_drnn, csvw_deep_inferrer, cvlv)
}
