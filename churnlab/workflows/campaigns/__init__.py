"""Make campaigns and read them out: load from the workspace, call `churnlab.campaigns`, and store.

Start with `contact_list.py`, which leads from scored customers to a list. The rule for who is
barred from a list is in `churnlab.campaigns.status`.

contact_list        plans a campaign, stores it, and hands out its lists
audience            gathers the scored customers with their value and segment
measured_selection  chooses contacts by the effects that a test has measured
list_reasons        finds a list's reasons and actions, and replaces them on request
do_not_contact      stores a do-not-contact list, and which columns record opt-outs
withdrawals         lists the contacts who have come off a stored list
campaign_files      opens the file that a stored list was drawn from
readouts            reads out a stored campaign from a later file
ab_tests            reads out a test that was run elsewhere
pooling             joins several campaigns into one test
uplift              learns from a test whom an offer moves, and stores the run
effects             gives each customer of a file their effect from such a run
"""
