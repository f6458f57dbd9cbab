"""The dashboard's background jobs.

A page puts a request into `workspace.jobs`. A thread of the server, in `supervisor`, starts one
`worker` process for each job, and the two talk through the job's record. Start with `supervisor`.
"""
