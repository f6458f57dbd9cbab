"""The rules of a retention campaign: who may be contacted, who is chosen, and whether it worked.

Everything here is a pure function of arrays, frames and small records. Nothing reads or writes the
workspace: `workflows.campaigns` loads the inputs, calls these rules and stores the results.

Start with `status.py`, which is where a customer is barred from a list. In the order of their use:

opt_outs         finds the columns in which customers have refused contact
history          says who has left or opted out according to any of a dataset's files and readouts
do_not_contact   reads a do-not-contact list that the analyst uploads
suppression      finds the customers of do-not-contact lists and open campaigns in a file
status           gives each customer one status from all these facts
marks            marks who may be contacted, in tables that are no contact lists
filters          applies the analyst's own conditions, such as "Contract is Monthly"
eligibility      combines statuses and filters, and counts who is left off for which reason
plan             chooses contacts and controls within the budget, and forecasts the profit
backtest         says what the plan's rule would have earned on the model's test rows
list_tables      lays out a campaign's members and its lists
customer_tables  lays out any table of customers for download
readouts/        measures the effect afterwards
untreated        weights later rows, so that a model learns what happens without the campaigns
"""
