"""The Research page: the papers' published figures beside those of our reruns.

Start with `replication_picker`, which gives the one or two `ReplicationView`s that the page shows.
`summary` has the headline and `exhibit_tabs` the tabs, whose charts and `tables` are laid out by
`panels`. `sources_tab` says where the figures come from.
"""
