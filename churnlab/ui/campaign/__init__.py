"""The Campaign page, with a module for each of its tabs. Start with `plan_tab.py`.

plan_tab       the "Plan" tab: whom to contact, and the button that makes the list
lists_tab      the "Lists and readouts" tab: a stored campaign, and whether it worked
uplift_tab     the "Whom it moves" tab: each customer's effect, learned from a test
ab_test_tab    the "Read out any test" tab, for a test that was run elsewhere
settings_form  the plan's budget, costs, filters, opt-outs and do-not-contact lists
offers_form    the plan's offers, and the test that its effects come from
reasons_form   what the firm can change, and the action for each reason
item_picker    the toolbar's choice among campaigns or tests
results        a list's downloads and a readout's figures, which two tabs each show
"""
