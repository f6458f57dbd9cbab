"""The Research page: the papers' published figures beside those of our reruns.

A "rerun" here is a `Replication` of a paper's experiment, and not a Streamlit rerun.

Start with `replication_picker`, which gives the one or two `ReplicationView`s that the page shows.
`summary` has the headline and `exhibit_tabs` the tabs, whose charts and `tables` are laid out by
`panels`. `sources_tab` says where the figures come from.
"""
